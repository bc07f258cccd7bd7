#include "config/kubeconfig.h"

#include <filesystem>

#include <gmock/gmock.h>

#include "controller/api/bootstrap.h"
#include "controller/base/file.h"
#include "tests/support/control_plane.h"
#include "tests/support/loopback.h"
#include "tests/support/objects.h"

namespace ccmigrate::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kDeadToken = "abcdef.0123456789abcdef";
constexpr const char* kMcoNamespace = "openshift-machine-config-operator";

std::string contentOf(const std::string& path) {
  return readFile(path, config::kMostKubeconfigBytes);
}

Json caOf(const std::string& pem) {
  return Json::object({{"certificate-authority-data", encodeBase64(pem)}});
}

class Bootstrap : public ::testing::Test {
 protected:
  [[nodiscard]] std::string fileWith(const std::string& token,
                                     const Json& cluster = Json::object()) const {
    return plane.kubeconfigWith(Json::object({{"token", token}}), cluster);
  }

  // "1 stale ca": the exit status, the state, and the parts that are wrong or were changed.
  [[nodiscard]] std::string run(Strings arguments) const {
    arguments.insert(arguments.begin(), "kubeconfig");
    arguments.insert(arguments.end(), {"-o", "json"});
    const Outcome outcome = plane.ccmigrate().run(arguments);
    const Json report = outcome.json()["files"].at(0);
    Strings words{std::to_string(outcome.exit), report["state"].string()};
    for (const char* list : {"problems", "changes"}) {
      for (const JsonView each : report[list].items()) words.push_back(each["part"].string());
    }
    return join(words, " ");
  }

  std::vector<Json> tokens() { return plane.admin().list(api::kSecrets.path("kube-system")); }

  void publishClusterInfo(const std::string& pem, const std::string& server) {
    Json cluster = caOf(pem);
    cluster.set("server", server);
    const Json file =
        Json::object({{"clusters", Json::array({Json::object({{"cluster", cluster}})})}});
    plane.admin().ensureNamespace("kube-public");
    plane.admin().remove(api::kConfigMaps.path("kube-public", "cluster-info"));
    add(plane.admin(), api::kConfigMaps, "kube-public", "cluster-info",
        Json::object({{"data", Json::object({{"kubeconfig", file.dump()}})}}));
  }

  void publishOpenShiftSecret(const std::string& pem, const std::string& token) {
    plane.admin().ensureNamespace(kMcoNamespace);
    add(plane.admin(), api::kSecrets, kMcoNamespace, "node-bootstrapper-token",
        Json::object({{"stringData", Json::object({{"ca.crt", pem}, {"token", token}})}}));
  }

  ControlPlane& plane = ControlPlane::shared(machineApiCrds());
  std::string otherCa = Authority("server-ca").certificate();
  Json deadServer = Json::object({{"server", fmt::format("https://127.0.0.1:{}", freePort())}});
};

TEST_F(Bootstrap, CheckNamesWhatWouldStopANode) {
  const std::string token = plane.bootstrapToken();
  const KeyPair expired = plane.clientCa().issue({.commonName = "node"}, {-48h, -1h});
  const Json expiredUser =
      Json::object({{"client-certificate-data", encodeBase64(expired.certificate)},
                    {"client-key-data", encodeBase64(expired.key)}});
  EXPECT_EQ(run({"check", fileWith(token)}), "0 sound");
  EXPECT_EQ(run({"check", fileWith(token, deadServer)}), "1 stale server");
  EXPECT_EQ(run({"check", fileWith(token, caOf(otherCa))}), "1 stale ca");
  EXPECT_EQ(run({"check", fileWith(kDeadToken)}), "1 stale credential");
  EXPECT_EQ(run({"check", plane.kubeconfigWith(expiredUser, caOf(otherCa))}),
            "1 stale ca credential");

  const Outcome several =
      Ccmigrate{}.run({"kubeconfig", "check", "/missing", fileWith(kDeadToken)});
  EXPECT_EQ(several.exit, 2);
  EXPECT_THAT(several.text(),
              AllOf(HasSubstr("/missing"), HasSubstr("401"), Not(HasSubstr(kDeadToken))));
}

TEST_F(Bootstrap, ASoundFileIsNotTouched) {
  const std::string file = fileWith(plane.bootstrapToken());
  const auto written = std::filesystem::last_write_time(file);
  EXPECT_EQ(run({"refresh", file}), "0 sound");
  EXPECT_EQ(std::filesystem::last_write_time(file), written);
  EXPECT_FALSE(std::filesystem::exists(file + ".ccmigrate.bak"));
}

TEST_F(Bootstrap, ADeadCredentialGivesWayToATokenWithALifetime) {
  const std::string file = fileWith(kDeadToken, caOf(otherCa));
  const std::string before = contentOf(file);
  EXPECT_EQ(run({"refresh", file, "--dry-run"}), "0 mendable ca credential");
  EXPECT_EQ(contentOf(file), before);
  EXPECT_TRUE(tokens().empty());

  EXPECT_EQ(run({"refresh", file, "--token-ttl", "2h"}), "0 mended ca credential");

  EXPECT_EQ(contentOf(file + ".ccmigrate.bak"), before);
  EXPECT_EQ(run({"refresh", file}), "0 sound");
  EXPECT_EQ(connect(file)->call({.path = "/api/v1/secrets"}).status, 403);
  ASSERT_EQ(tokens().size(), 1U);
  const auto expiry = parseTime(decodeBase64(tokens()[0]["data"]["expiration"].text()).value());
  EXPECT_NEAR(toSeconds(expiry.value() - std::chrono::system_clock::now()), 7200, 600);
}

TEST_F(Bootstrap, OpenShiftsOwnTokenIsUsedWhereThereIsOne) {
  const std::string token = plane.serviceAccountToken(kMcoNamespace, "node-bootstrapper");
  publishOpenShiftSecret(otherCa, token);
  const std::string file = fileWith(kDeadToken);
  EXPECT_EQ(run({"refresh", file}), "0 mended credential");
  EXPECT_EQ(config::findCluster(file, {}).user.token.data, token);
  EXPECT_TRUE(tokens().empty());
}

TEST_F(Bootstrap, AServerIsReplacedOnlyByOneOfTheSameCluster) {
  const std::string token = plane.bootstrapToken();
  Json foreign = deadServer;
  merge(foreign, caOf(otherCa));
  publishClusterInfo(plane.serverCa().certificate(), deadServer["server"].string());
  EXPECT_EQ(run({"refresh", fileWith(token, deadServer)}), "1 stale server");

  publishClusterInfo(plane.serverCa().certificate(), plane.url());
  EXPECT_EQ(run({"refresh", fileWith(token, deadServer)}), "0 mended server");
  EXPECT_EQ(run({"refresh", fileWith(token, foreign)}), "1 stale server");
  EXPECT_EQ(run({"refresh", fileWith(token, foreign), "--server", plane.url()}),
            "0 mended server ca");
  merge(foreign, caOf("no certificate"));
  EXPECT_EQ(run({"refresh", fileWith(token, foreign), "--server", plane.url()}),
            "0 mended server ca");
}

TEST_F(Bootstrap, NothingIsTakenFromOrGivenToAnUnverifiedServer) {
  const Json insecure =
      Json::object({{"certificate-authority-data", nullptr}, {"insecure-skip-tls-verify", true}});
  EXPECT_EQ(run({"refresh", fileWith(kDeadToken, insecure)}), "1 stale credential");
  EXPECT_EQ(run({"refresh", fileWith(kDeadToken), "--kubeconfig",
                 fileWith(ControlPlane::kAdminToken, insecure)}),
            "2 error");
  EXPECT_TRUE(tokens().empty());
}

TEST_F(Bootstrap, ContentThatDoesNotWorkIsNotWrittenAndLeavesNoToken) {
  // Impersonation, which refresh keeps, is what no bootstrap token may do.
  const std::string file =
      plane.kubeconfigWith(Json::object({{"token", kDeadToken}, {"as", "ann"}}));
  const std::string before = contentOf(file);
  EXPECT_EQ(run({"refresh", file}), "1 stale credential right");
  EXPECT_EQ(contentOf(file), before);
  EXPECT_TRUE(tokens().empty());
}

TEST_F(Bootstrap, ARotationOfTheCaIsFollowedFlaggedAndMended) {
  const Scratch scratch;
  const std::string retired = plane.serverCa().certificate();
  const std::string file = fileWith(plane.bootstrapToken());
  publishClusterInfo(retired, plane.url());
  publishOpenShiftSecret(retired, "token");
  const Json caOnDisk = Json::object({{"certificate-authority-data", nullptr},
                                      {"certificate-authority", scratch.write("ca.crt", retired)}});
  const auto running = Ccmigrate{fileWith(ControlPlane::kAdminToken, caOnDisk)}.startOperator();
  const auto flags = [&](const char* source, double value) {
    return eventually([&] {
      return running->metric("ccmigrate_bootstrap_ca_stale", {{"source", source}}) == value;
    });
  };
  ASSERT_TRUE(flags("cluster-info", 0) && flags("node-bootstrapper-token", 0)) << running->log();

  plane.rotateServerCa();
  scratch.write("ca.crt", retired + plane.serverCa().certificate());

  EXPECT_TRUE(flags("cluster-info", 1) && flags("node-bootstrapper-token", 1)) << running->log();
  Strings flagged;
  const Json preflight = plane.ccmigrate().run({"check", "-o", "json"}).json();
  for (const JsonView finding : preflight["findings"].items()) {
    if (finding["rule"].text() == "bootstrap-ca-stale")
      flagged.push_back(finding["object"].string());
  }
  EXPECT_THAT(flagged,
              ElementsAre(HasSubstr("cluster-info"), HasSubstr("node-bootstrapper-token")));
  EXPECT_EQ(run({"check", file}), "1 stale ca");
  EXPECT_EQ(run({"refresh", file}), "0 mended ca");
  EXPECT_EQ(connect(file)->call({.path = "/api"}).status, 200);

  publishClusterInfo(plane.serverCa().certificate(), plane.url());
  EXPECT_TRUE(flags("cluster-info", 0)) << running->log();
}

}  // namespace
}  // namespace ccmigrate::testing
