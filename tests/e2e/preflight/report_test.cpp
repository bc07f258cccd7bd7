#include <gmock/gmock.h>
#include <re2/re2.h>
#include <unistd.h>

#include "controller/api/meta.h"
#include "controller/base/file.h"
#include "tests/support/openshift/cluster.h"

namespace ccmigrate::testing {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr const char* kSample = "tests/samples/migration.yaml";
constexpr const char* kMarkup = "<img src=x onerror=document.write(1)>|*a*[b](c)";

// The sample, with the console route and a node named like markup.
std::string withMarkup(const Scratch& scratch) {
  std::string text = readFile(kSample, 1 << 20);
  RE2::GlobalReplace(&text, "(name|subject): console", fmt::format("\\1: '{}'", kMarkup));
  RE2::GlobalReplace(&text, "worker-1", kMarkup);
  return scratch.write("migration.yaml", text);
}

// The body as Chromium has built it, followed by what `script` says of the layout.
std::string inBrowser(const std::string& page, const std::string& script) {
  const Scratch scratch;
  const std::string probe =
      "<script>onload = () => document.body.append('[' + " + script + " + ']')</script>";
  // Ahead of the page's own policy, which lets no script run.
  std::string probed = page;
  probed.insert(probed.find("<head>") + 6, probe);
  Strings arguments{"chromium",
                    "--headless",
                    "--disable-gpu",
                    "--disable-quic",
                    "--no-first-run",
                    "--disable-background-networking",
                    "--disable-component-update",
                    "--disable-sync",
                    "--host-resolver-rules=MAP * ~NOTFOUND",
                    "--user-data-dir=" + scratch.path("profile"),
                    "--dump-dom",
                    "file://" + scratch.write("page.html", probed)};
  if (geteuid() == 0) arguments.insert(arguments.begin() + 1, "--no-sandbox");
  const Outcome outcome = runProgram({arguments});
  EXPECT_EQ(outcome.exit, 0) << outcome.err;
  return outcome.out.substr(std::min(outcome.out.find("<body>"), outcome.out.size()));
}

TEST(Report, PairsWhatBeganWithWhatEnded) {
  const Json report = Ccmigrate{}.run({"report", "--from", kSample, "-o", "json"}).json();
  EXPECT_THAT(api::fieldOfEach(report["steps"], "took"), ElementsAre("20m", "5m", "4m30s", "6m"));
  EXPECT_THAT(api::fieldOfEach(report["steps"], "by"), Each("system:admin"));
  EXPECT_THAT(api::fieldOfEach(report["holds"], "took"), ElementsAre("8m45s"));
  EXPECT_THAT(api::fieldOfEach(report["outages"], "took"), ElementsAre("8m", "7m20s"));
  EXPECT_THAT(api::fieldOfEach(report["addresses"]["nodes"], "after"),
              ElementsAre("192.0.2.10", "192.0.2.11", "192.0.2.12"));
  EXPECT_THAT(api::fieldOfEach(report["addresses"]["loadBalancers"], "after"),
              ElementsAre("203.0.113.20"));
}

TEST(Report, KeepsMarkupAsTextInMarkdown) {
  const Scratch scratch;
  const Outcome outcome = Ccmigrate{}.run({"report", "--from", withMarkup(scratch)});
  EXPECT_THAT(
      outcome.out,
      HasSubstr(
          R"(| &lt;img src=x onerror=document.write(1)&gt;\|\*a\*\[b\](c) | 192.0.2.12 | 192.0.2.12 |)"));
  EXPECT_THAT(outcome.out, HasSubstr("| 203.0.113.10 | **203.0.113.20** |"));
  EXPECT_THAT(outcome.out, Not(HasSubstr("<img")));
}

TEST(Report, DrawsTheOutageUnderItsStepInABrowser) {
  const Scratch scratch;
  const std::string page =
      Ccmigrate{}.run({"report", "--from", withMarkup(scratch), "-o", "html"}).out;
  EXPECT_FALSE(RE2::PartialMatch(page, R"(<script|<link|<img|url\(|@import)"));
  const std::string body = inBrowser(page, R"(['.span.note', '.span.bad'].map(selector => {
    const span = document.querySelector(selector), box = span.getBoundingClientRect();
    const track = span.parentNode.getBoundingClientRect();
    return [box.left, box.right].map(x => Math.round(40 * (x - track.left) / track.width)).join('-');
  }) + ' images ' + document.images.length)");
  // In minutes: step 1, and the console's outage.
  EXPECT_THAT(body, HasSubstr("[2-22,8-16 images 0]"));
  EXPECT_THAT(body, HasSubstr("<div>&lt;img src=x"));
}

TEST(Report, SharesItsLookAndItsEscapingWithCheck) {
  const Scratch scratch;
  const std::string dump =
      scratch.write("node.yaml", fmt::format("{{kind: Node, metadata: {{name: '{}'}}}}", kMarkup));
  const std::string body = inBrowser(Ccmigrate{}.run({"check", "--from", dump, "-o", "html"}).out,
                                     "getComputedStyle(document.querySelector('.verdict'))."
                                     "borderLeftWidth + ' images ' + document.images.length");
  EXPECT_THAT(body, HasSubstr("[4px images 0]"));
  EXPECT_THAT(body, HasSubstr("node/&lt;img src=x"));
}

TEST(Report, FollowsAMigrationThroughAHoldToItsEnd) {
  OpenShift cluster({.pools = {{"master", 1}, {"worker", 1}}});
  const Ccmigrate ccmigrate = cluster.ccmigrate();
  cluster.change([&](OpenShiftModel& model) {
    model.hooks.onCcmStart = [&] { cluster.routes().set("console", RouteFault::Eof); };
  });
  ASSERT_EQ(ccmigrate.run({"start", "--yes", "--soak", "2s", "--settle", "1s"}).exit, 0);
  const auto running = ccmigrate.startOperator();
  Json report;
  const auto reportSays = [&](const char* key, const Json& value) {
    return eventually([&] {
      report = ccmigrate.run({"report", "-o", "json"}).json();
      return report[key] == value && report["outages"].size() > 0;
    });
  };

  ASSERT_TRUE(reportSays("held", true)) << report.pretty() << running->log();
  EXPECT_FALSE(report["outages"].at(0)["until"].exists());
  EXPECT_EQ(report["addresses"]["nodes"].size(), 2);

  cluster.routes().set("console", RouteFault::None);
  ASSERT_TRUE(reportSays("phase", "Completed")) << report.pretty() << running->log();
  EXPECT_THAT(api::fieldOfEach(report["steps"], "step"), ElementsAre("1", "2", "3"));
  EXPECT_THAT(api::fieldOfEach(report["steps"], "by"), Each(Not(IsEmpty())));
  EXPECT_THAT(api::fieldOfEach(report["holds"], "message"), Contains(HasSubstr("console")));
  EXPECT_THAT(api::fieldOfEach(report["holds"], "until"), Each(Not(IsEmpty())));
  EXPECT_THAT(api::fieldOfEach(report["addresses"]["nodes"], "after"),
              ElementsAre(Not(IsEmpty()), Not(IsEmpty())));
}

TEST(Report, SaysWhenThereIsNoMigration) {
  const Outcome outcome = ControlPlane::shared().ccmigrate().run({"report"});
  EXPECT_EQ(outcome.exit, 2);
  EXPECT_THAT(outcome.err, HasSubstr("ccmigrate start"));
  EXPECT_THAT(outcome.out, IsEmpty());
}

}  // namespace
}  // namespace ccmigrate::testing
