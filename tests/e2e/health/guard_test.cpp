#include <csignal>

#include <gmock/gmock.h>

#include "controller/api/core.h"
#include "controller/api/openshift.h"
#include "tests/e2e/health/guarding.h"
#include "tests/support/openshift/cluster.h"
#include "tests/support/plain_cloud.h"

namespace ccmigrate::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

struct Guard : ::testing::Test {
  [[nodiscard]] Strings shop() const {
    return {"--probe", Routes::urlOf("shop"), "--probe-ca", cloud.caFile()};
  }
  static Strings upgradeTo(const char* tag) { return Strings{"--"} + PlainCloud::setImage(tag); }
  static Strings rollBack() {
    return {"--undo", join(PlainCloud::setImage(PlainCloud::kInstalled), " ")};
  }
  Outcome run(const Strings& arguments) { return cloud.ccmigrate().run(arguments); }

  PlainCloud cloud;
};

TEST_F(Guard, WaitsForAHarmlessUpgradeAndPasses) {
  const Outcome outcome = run(guard() + shop() + rollBack() + upgradeTo(PlainCloud::kHarmless));
  EXPECT_EQ(outcome.exit, 0) << outcome.text();
  EXPECT_EQ(cloud.running(), PlainCloud::kHarmless);
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("image updated"), HasSubstr("ccm:v1 -> registry.test/ccm:v1.1"),
                    HasSubstr("Passed")));
  EXPECT_THAT(outcome.err, HasSubstr("baseline: 3 nodes, 1 load balancer, 1 probe"));
}

TEST_F(Guard, CatchesAndUndoesAnUpgradeThatReordersAddresses) {
  const Outcome outcome = run(guard(kEndlessSoak) + shop() + rollBack() + Strings{"-o", "json"} +
                              upgradeTo(PlainCloud::kReordering));
  ASSERT_EQ(outcome.exit, 1) << outcome.text();
  const Json report = outcome.json();
  EXPECT_EQ(report["result"].text(), "Regressed");
  EXPECT_THAT(report["regressions"].dump(), HasSubstr("node-address:worker-0"));
  const auto addresses = numberedHost("worker-0", 10, 2).addresses;
  const Json moved = Json::object({{"object", "node/worker-0"},
                                   {"aspect", "first InternalIP"},
                                   {"before", addresses[0].second},
                                   {"after", addresses[1].second}});
  EXPECT_THAT(report["differences"].dump(), HasSubstr(moved.dump()));
  EXPECT_EQ(report["undo"]["recovered"].boolean(), true) << outcome.text();
  EXPECT_EQ(cloud.running(), PlainCloud::kInstalled);
}

TEST_F(Guard, FailsARolloutThatGetsNoFurther) {
  const Outcome outcome =
      run(guard(kEndlessSoak) + Strings{"--deadline", "2s", "--undo", "exit 3"} +
          upgradeTo(PlainCloud::kCrashing));
  EXPECT_EQ(outcome.exit, 1);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("got no further in 2s"),
                                 HasSubstr("The undo failed with exit status 3")));
}

TEST_F(Guard, WithNothingToProbeGuardsTheRestAndNeedsNoRightToWrite) {
  Json role = Json::parse(R"({"metadata": {"name": "watcher"},
      "rules": [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["list", "watch"]}]})");
  cloud.admin().ensure("/apis/rbac.authorization.k8s.io/v1/clusterroles", role);
  cloud.plane().grant("pipeline", "watcher");
  const Ccmigrate product{cloud.plane().kubeconfigFor({"pipeline"})};

  PausedGuard guarded(product, guard(kEndlessSoak));
  cloud.admin().patchStatus(
      api::kServices.path("default", "shop"),
      Json::parse(R"({"loadBalancer": {"ingress": [{"ip": "203.0.113.9"}]}})"));
  addCsr(*cloud.plane().as(nodeUser("worker-1")),
         csrObject("csr-1", certificateRequest(servingSubject(numberedHost("worker-1", 11)))));
  ASSERT_TRUE(says(guarded.process(), "waiting for the command to end"));
  const Outcome outcome = guarded.finish();
  EXPECT_EQ(outcome.exit, 1);
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("203.0.113.80 -> 203.0.113.9"), HasSubstr("nothing to probe"),
                    HasSubstr("--accept load-balancer:default/shop:203.0.113.9"),
                    HasSubstr("Nothing was undone")));
}

TEST_F(Guard, DoesNotPassWhileAServingCsrIsPending) {
  PausedGuard guarded(cloud.ccmigrate(), guard());
  addCsr(*cloud.plane().as(nodeUser("worker-1")),
         csrObject("csr-1", certificateRequest(servingSubject(numberedHost("worker-1", 11)))));
  const Outcome outcome = guarded.finish();
  EXPECT_EQ(outcome.exit, 1);
  EXPECT_THAT(outcome.out, HasSubstr("serving CSR csr-1 of node worker-1"));
}

TEST_F(Guard, PassesWhatIsAccepted) {
  const Outcome outcome =
      run(guard() + Strings{"--accept", "node-address"} + upgradeTo(PlainCloud::kReordering));
  EXPECT_EQ(outcome.exit, 0) << outcome.text();
  EXPECT_THAT(outcome.out, HasSubstr("node/worker-2 first InternalIP"));
}

TEST_F(Guard, RunsNothingOnAClusterThatIsNotHealthy) {
  cloud.routes().set("shop", RouteFault::Unavailable);
  const Outcome outcome =
      run(guard() + shop() + Strings{"--undo", "echo undone", "--", "echo", "changed"});
  EXPECT_EQ(outcome.exit, 1);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("status 503"), HasSubstr("was not run"),
                                 Not(HasSubstr("changed")), Not(HasSubstr("undone"))));
}

TEST_F(Guard, RunsNothingThatItCannotWatch) {
  const Ccmigrate blind{cloud.plane().kubeconfigFor({"nobody"})};
  const Outcome outcome = blind.run(guard() + Strings{"--", "echo", "changed"});
  EXPECT_EQ(outcome.exit, 2);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, HasSubstr("the command was not run"));
}

TEST_F(Guard, PassesTheCommandsFailureThroughAndUndoesOnlyHarm) {
  const Strings undo{"--undo", "echo the-undo-ran"};
  const Outcome harmless = run(guard() + undo + Strings{"--", "sh", "-c", "exit 7"});
  EXPECT_EQ(harmless.exit, 7);
  EXPECT_THAT(harmless.out, Not(HasSubstr("the-undo-ran")));
  EXPECT_EQ(run(guard() + Strings{"--", "sh", "-c", "kill -KILL $$"}).exit, 128 + SIGKILL);

  PausedGuard guarded(cloud.ccmigrate(), guard() + shop() + undo, 7);
  cloud.routes().set("shop", RouteFault::Eof);
  ASSERT_TRUE(says(guarded.process(), "waiting for the command to end"));
  const Outcome harmful = guarded.finish();
  EXPECT_EQ(harmful.exit, 7);
  EXPECT_THAT(harmful.out, AllOf(HasSubstr("the-undo-ran"), HasSubstr("has not recovered")));
}

TEST_F(Guard, GivesTheCommandItsWordsItsInputAndNoSocket) {
  Launch launch = cloud.ccmigrate().launch(
      guard() + Strings{"--", "sh", "-c", R"(cat; printf '<%s>' "$@"; ls -l /proc/$$/fd)", "sh",
                        "--soak", "a b", "", "$(id)", "-o", "--"});
  launch.input = "piped";
  const Outcome outcome = runProgram(launch);
  EXPECT_EQ(outcome.exit, 0) << outcome.text();
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("piped<--soak><a b><><$(id)><-o><-->"), Not(HasSubstr("socket:"))));
  EXPECT_THAT(outcome.text(), HasSubstr("started no rollout"));
}

TEST_F(Guard, ForwardsASignalAndWaitsForTheCommand) {
  const std::string script =
      "trap 'sleep 0.5; echo cleaned-up; exit 1' TERM; echo trapped >&2; "
      "while :; do sleep 0.1; done";
  const auto process = cloud.ccmigrate().start(
      guard() + Strings{"--undo", "echo the-undo-ran", "--", "sh", "-c", script});
  ASSERT_TRUE(says(*process, "trapped"));
  const Outcome outcome = process->stop();
  EXPECT_EQ(outcome.exit, 128 + SIGTERM);
  EXPECT_THAT(outcome.out, AllOf(::testing::StartsWith("cleaned-up"), HasSubstr("Interrupted"),
                                 Not(HasSubstr("the-undo-ran"))));
}

TEST_F(Guard, UndoesEvenWhenNobodyReadsItsOutput) {
  const Strings quietly{"--undo", "echo the-undo-ran >&2", "--", "sh", "-c", R"("$0" "$@" >&2)"};
  Launch launch = cloud.ccmigrate().launch(guard(kEndlessSoak) + quietly +
                                           PlainCloud::setImage(PlainCloud::kReordering));
  launch.arguments = Strings{"sh", "-c", R"("$0" "$@" | true)"} + launch.arguments;
  EXPECT_THAT(runProgram(launch).err, HasSubstr("the-undo-ran"));
}

TEST_F(Guard, ASignalEndsTheSoak) {
  const auto process =
      cloud.ccmigrate().start(guard(kEndlessSoak) + Strings{"-o", "json", "--", "true"});
  ASSERT_TRUE(says(*process, "a soak of 1h"));
  const Outcome outcome = process->stop();
  EXPECT_EQ(outcome.exit, 128 + SIGTERM);
  EXPECT_EQ(outcome.json()["result"].text(), "Interrupted");
}

TEST(GuardUsage, IsRefusedBeforeAnythingRuns) {
  const std::vector<std::pair<Strings, std::string>> cases{
      {{}, "needs a command"},
      {{"--", "no-such-program"}, "not on PATH"},
      {{"--", "helm upgrade --set password=secret"}, "without quotes"},
      {{"--", "helm upgrade ./chart --set password=secret"}, "without quotes"},
      {{"--probe", "shop.test", "--", "true"}, "is not a URL"},
      {{"--selector", "a b", "--", "true"}, "label selector"},
      {{"--prometheus-query", "up", "--", "true"}, "go together"},
  };
  for (const auto& [arguments, message] : cases) {
    const Outcome outcome = Ccmigrate{}.run(Strings{"guard"} + arguments);
    EXPECT_EQ(outcome.exit, 2);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr(message), Not(HasSubstr("secret"))));
  }
}

// Plays the cluster-version operator; the model's machine-config operator reboots the nodes.
struct GuardedUpgrade : ::testing::Test {
  void report(std::string_view state) {
    const Json release = Json::object({{"version", "4.12.60"}, {"state", state}});
    cluster.admin().patchStatus(
        path, Json::object({{"desired", release}, {"history", Json::array({release})}}));
  }
  void begin(PausedGuard& guarded) {
    cluster.admin().patch(path,
                          Json::parse(R"({"spec": {"desiredUpdate": {"version": "4.12.60"}}})"));
    guarded.endCommand();
    ASSERT_TRUE(says(guarded.process(), "the upgrade to 4.12.60 has not begun"));
    report("Partial");
    ASSERT_TRUE(says(guarded.process(), "upgrading to 4.12.60"));
  }

  std::string path = api::kClusterVersions.path({}, "version");
  // A reboot lasts longer than any fault that is tolerated.
  OpenShift cluster{{.pools = {{"master", 1}, {"worker", 2}}, .reboot = 2s}};
};

TEST_F(GuardedUpgrade, IsFollowedThroughEveryReboot) {
  PausedGuard guarded(cluster.ccmigrate(), guard() + Strings{"--accept", "serving-csr"});
  begin(guarded);
  cluster.change([](OpenShiftModel& model) {
    model.changeConfig("master");
    model.changeConfig("worker");
  });
  ASSERT_TRUE(eventually([&] { return contains(cluster.record().returned, "master-0"); }));
  report("Completed");

  const Outcome outcome = guarded.finish();
  EXPECT_EQ(outcome.exit, 0) << outcome.text();
  EXPECT_EQ(cluster.record().returned.size(), 3);
  EXPECT_THAT(outcome.out, HasSubstr("4.11.58 -> 4.12.60"));
  EXPECT_THAT(outcome.err, HasSubstr("3 probes"));
}

TEST_F(GuardedUpgrade, FailsWhenTheLoginRouteDies) {
  PausedGuard guarded(cluster.ccmigrate(), guard());
  begin(guarded);
  cluster.routes().set("oauth-openshift", RouteFault::Eof);
  const Outcome outcome = guarded.finish();
  EXPECT_EQ(outcome.exit, 1);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("route oauth-openshift fails"), HasSubstr("EOF")));
}

}  // namespace
}  // namespace ccmigrate::testing
