#include <filesystem>

#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include "controller/base/error.h"
#include "controller/cli/kubeconfig/diagnosis.h"
#include "controller/cli/kubeconfig/draft.h"
#include "controller/cli/kubeconfig/replace_file.h"
#include "controller/policy/bootstrap_ca.h"
#include "tests/support/pki.h"
#include "tests/support/scratch.h"

namespace ccmigrate::cli::kubeconfig {
namespace {

using testing::Authority;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using State = policy::BootstrapCaVerdict::State;

const WallTime kNow = std::chrono::system_clock::now();

constexpr std::string_view kFile = R"(# Written by the installer.
current-context: b
clusters:
- name: other
  cluster: {server: "https://old", certificate-authority-data: b2xk}
- name: own
  cluster:
    server: https://old   # the load balancer
    certificate-authority-data: b2xk
users:
- name: kubelet
  user: {client-certificate: a.crt, client-key: a.key, as: ann}
contexts:
- {name: b, context: {cluster: own, user: kubelet}}
preferences: {colors: true}
)";

TEST(Draft, ReplacesAValueInPlaceAndOnlyInTheCurrentContext) {
  Draft draft("f", std::string(kFile));
  draft.setCa("new");
  draft.setServer("https://new");
  std::string expected(kFile);
  expected.replace(expected.rfind("b2xk"), 4, "bmV3");
  expected.replace(expected.rfind("//old"), 5, "//new");
  EXPECT_EQ(draft.text(), expected);
}

TEST(Draft, ATokenDisplacesTheOldCredentialAndNothingElse) {
  Json expected = config::KubeconfigFile::parse("f", std::string(kFile)).root;
  const std::string asJson = expected.pretty();
  expected.child("users").item(0).set("user",
                                      Json::object({{"as", "ann"}, {"token", "123456.1e5"}}));
  for (const auto& text : {std::string(kFile), asJson}) {
    Draft draft("f", text);
    draft.setToken("123456.1e5");
    EXPECT_TRUE(config::KubeconfigFile::parse("f", draft.text()).root == expected) << draft.text();
    EXPECT_EQ(draft.text().starts_with('{'), text.starts_with('{'));
  }
}

TEST(ReplaceFile, KeepsOwnerModeAndLinkAndLeavesOnlyABackup) {
  const testing::Scratch scratch;
  const std::string path = scratch.write("real", "old");
  const uid_t owner = getuid() == 0 ? 1234 : getuid();
  ASSERT_EQ(chown(path.c_str(), owner, getgid()), 0);
  ASSERT_EQ(chmod(path.c_str(), 0440), 0);
  std::filesystem::create_symlink(path, scratch.path("link"));

  EXPECT_THROW(replaceFile(path, "what it held earlier", "lost"), Error);
  const std::string backup = replaceFile(scratch.path("link"), "old", "new");

  EXPECT_EQ(scratch.read("real"), "new");
  EXPECT_EQ(scratch.read("real.ccmigrate.bak"), "old");
  EXPECT_TRUE(std::filesystem::is_symlink(scratch.path("link")));
  for (const auto& each : {path, backup}) {
    struct stat file{};
    ASSERT_EQ(stat(each.c_str(), &file), 0);
    EXPECT_EQ(file.st_uid, owner);
    EXPECT_EQ(file.st_mode & ALLPERMS, 0440U);
  }
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.folder()), {}), 3);
}

TEST(Inspect, FindsWhatTheFileShowsByItself) {
  const Authority ca;
  const std::string expiredCa = Authority("old", {-48h, -1h}).certificate();
  const auto holding = [&](testing::Validity validity) {
    const auto pair = ca.issue({.commonName = "node"}, validity);
    return config::User{.certificate = {.data = pair.certificate}, .key = {.data = pair.key}};
  };
  const config::User token{.token = {.data = "abcdef.0123456789abcdef"}};
  struct Case {
    std::string ca;
    config::User user;
    std::string said;
  };
  for (const Case& each : std::vector<Case>{
           {expiredCa + ca.certificate(), token, "sound"},
           {expiredCa, token, "ca: its CA expired"},
           {"text", token, "ca: its CA bundle holds no"},
           {ca.certificate(), {}, "credential: it has no credential"},
           {ca.certificate(), {.token = {.file = "/missing"}}, "credential: cannot read /missing"},
           {ca.certificate(),
            {.token = {.data = "a.eyJleHAiOjF9.c"}},
            "credential: its token expired at 1970"},
           {ca.certificate(), holding({-48h, -1h}), "credential: its client certificate expired"},
           {ca.certificate(), holding({-48h, 48h}), "sound its client certificate expires in"}}) {
    const Diagnosis found = inspect(
        {.server = config::Url::parse("https://h"), .ca = {.data = each.ca}, .user = each.user},
        kNow);
    EXPECT_THAT(found.sound() ? "sound " + join(found.warnings)
                              : fmt::format("{}: {}", nameOf(found.problems[0].part),
                                            found.problems[0].cause),
                HasSubstr(each.said));
  }
}

TEST(BootstrapCa, IsJudgedByTheBestEvidenceThereIs) {
  const Authority present("kubernetes");
  const std::string& now = present.certificate();
  const std::string old = Authority("kubernetes").certificate();
  const std::string next = Authority("next").certificate();
  const std::string expired = Authority("expired", {-48h, -1h}).certificate();
  const std::string served = present.issueForLoopback().certificate;
  const std::string frontDoor = Authority("public").issueForLoopback().certificate;
  struct Case {
    std::string published;
    std::string chain;
    std::string root;
    std::string openShiftSigners;
    State forClusterInfo;
    State forSecret;
  };
  const auto fill = [](api::Table<api::PublishedCa>& table, const std::string& bundle) {
    table.availability = api::Availability::Synced;
    if (!bundle.empty()) table.objects["one"].bundle = bundle;
  };
  int row = 0;
  for (const Case& each :
       std::vector<Case>{{now, served, "", "", State::Current, State::Current},
                         {old + now, served, now, now + expired, State::Current, State::Current},
                         {old, served, "", "", State::Stale, State::Stale},
                         {old, served, old + now, "", State::Stale, State::Stale},
                         {now, served, now, now + next, State::Current, State::Stale},
                         {now, frontDoor, now, now, State::Current, State::Current},
                         {old, frontDoor, now, "", State::Stale, State::Stale},
                         {old, "", now, "", State::Stale, State::Stale},
                         {old, "", "", "", State::Unknown, State::Unknown},
                         {expired, "", "", "", State::Stale, State::Stale},
                         {"text", served, now, now, State::Stale, State::Stale}}) {
    api::BootstrapTrust trust{.servingChain = each.chain};
    fill(trust.clusterInfo, each.published);
    fill(trust.openShiftSecret, each.published);
    fill(trust.rootCa, each.root);
    fill(trust.openShiftServerCa, each.openShiftSigners);
    const auto verdicts = policy::judgeBootstrapCas(trust, kNow);
    EXPECT_THAT((std::vector{verdicts.at(0).state, verdicts.at(1).state}),
                ElementsAre(each.forClusterInfo, each.forSecret))
        << "row " << row;
    ++row;
  }

  api::BootstrapTrust partial;
  fill(partial.clusterInfo, "");
  partial.openShiftSecret.availability = api::Availability::Forbidden;
  const auto verdicts = policy::judgeBootstrapCas(partial, kNow);
  ASSERT_EQ(verdicts.size(), 1U);
  EXPECT_EQ(verdicts[0].state, State::Unknown);
}

}  // namespace
}  // namespace ccmigrate::cli::kubeconfig
