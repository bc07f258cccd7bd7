// What an administrator does.

#include "controller/api/openshift.h"
#include "reconcilers/migration.h"
#include "tests/e2e/migration/fixture.h"

namespace ccmigrate::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

TEST_F(Migration, StepsNeedNoOperator) {
  EXPECT_THAT(run({"start", "--step"}, 2).err, HasSubstr("cannot be turned off again"));
  start("--step");
  run({"step"}, 2);
  EXPECT_FALSE(cluster.gateIsOn());

  run({"step", "--yes"});
  EXPECT_TRUE(cluster.gateIsOn());
  EXPECT_THAT(cluster.pausedPools(), ElementsAre("master", "worker"));
  EXPECT_THAT(cluster.record().rebooted, IsEmpty());

  EXPECT_THAT(run({"step", "--node=master-0"}, 1).out, HasSubstr("the control plane goes last"));
  run({"step", "--node=worker-1"});
  EXPECT_THAT(cluster.record().returned, ElementsAre("worker-1"));
  run({"step"});
  EXPECT_THAT(run({"step"}).out, HasSubstr("3 of 3 switched"));
  expectCompletion({"worker-1", "worker-0", "master-0"});
  for (const auto& step : history(Kind::StepStarted)) EXPECT_THAT(step.by, Not(IsEmpty()));
}

TEST_F(Migration, AHoldNamesItsCauseAndHasWaysOut) {
  breakConsoleAfterWorker0();
  start();
  startOperator({});
  ASSERT_TRUE(holdsFor("route console fails"));
  EXPECT_THAT(run({"status"}, 1).out,
              AllOf(HasSubstr("HELD"), HasSubstr("EOF"), HasSubstr("step --force --node")));
  EXPECT_TRUE(counts("ccmigrate_migration_held", {}));
  EXPECT_TRUE(onlyRebooted({"worker-0"}));

  run({"step", "--force", "--node=worker-1"}, 2);
  run({"step", "--force", "--node=worker-1", "--yes"}, 1);
  ASSERT_TRUE(eventually([&] { return cluster.record().returned.size() == 2; }));
  EXPECT_TRUE(onlyRebooted({"worker-0", "worker-1"}));

  cluster.routes().heal();
  expectCompletion();
  ASSERT_EQ(history(Kind::Forced).size(), 1U);
  EXPECT_THAT(history(Kind::Forced)[0].message, HasSubstr("despite: route console"));
}

TEST_F(Migration, AMistypedProbeIsRemovedAsTheHoldSays) {
  const Scratch files;
  const std::string ca = files.write("ca.pem", "a secret beside it\n" + cluster.ingressCa());
  const std::string wrong = Routes::urlOf("shpo");
  cluster.routes().set("shop");
  start("--step");
  run({"start", "--probe", wrong + "?token=t", "--selector=tier=web"});
  const Outcome held = run({"step", "--yes"}, 1);
  EXPECT_THAT(held.out, HasSubstr("ccmigrate start --remove-probe " + wrong + "\n"));
  EXPECT_THAT(held.err, Not(HasSubstr("a probe failed")));
  EXPECT_FALSE(cluster.gateIsOn());

  EXPECT_THAT(run({"start", "--remove-probe=shop"}, 2).err, HasSubstr("has no probe shop"));
  run({"start", "--remove-probe", wrong, "--selector", ""});
  EXPECT_THAT(migration().spec.health.probes, IsEmpty());
  EXPECT_THAT(migration().spec.health.selector.requirements, IsEmpty());
  run({"start", "--probe", Routes::urlOf("shop"), "--probe-ca", ca});
  EXPECT_EQ(migration().spec.health.probes.at(0).caBundle, cluster.ingressCa());
  run({"step", "--yes"});

  EXPECT_THAT(run({"accept", "node-ip-unpined"}, 2).err, HasSubstr("\"node-ip-unpinned\"?"));
  EXPECT_THAT(run({"accept", "node-stuck"}, 2).err, HasSubstr("node-stuck:NAME"));
  EXPECT_THAT(run({"accept", "route:console"}, 2).err, HasSubstr("cannot be accepted"));
  EXPECT_THAT(run({"start", "--driver=Kubernetes"}, 2).err, HasSubstr("leave --driver out"));
  EXPECT_THAT(run({"status"}).out, HasSubstr("healthy when last probed"));
}

TEST_F(Migration, AGateTurnedOnByHandIsAdopted) {
  const runtime::Write crd = reconcilers::createMigrationCrd();
  cluster.admin().create(crd.target, Json::parse(crd.body));
  startOperator();
  ASSERT_TRUE(counts("ccmigrate_cache_state",
                     {{"resource", api::kFeatureGates.fullName()}, {"state", "Synced"}}));
  // The real operators take seconds and minutes, which a busy machine must not make a race.
  cluster.change(
      [](OpenShiftModel& model) { model.faults = {.handoverStuck = true, .renderStuck = true}; });
  cluster.turnGateOn();
  ASSERT_TRUE(reaches(Phase::Handover));
  EXPECT_THAT(cluster.pausedPools(), ElementsAre("master", "worker"));

  cluster.change([](OpenShiftModel& model) { model.faults = {}; });
  hurry();
  expectCompletion();
  EXPECT_THAT(history(Kind::StepStarted).at(0).message, HasSubstr("found done"));
}

// With worker-0 in its reboot.
class HalfWay : public Migration {
 protected:
  void SetUp() override {
    cluster.change([](OpenShiftModel& model) { model.faults.stuckNodes = {"worker-0"}; });
    start();
    startOperator();
    ASSERT_TRUE(eventually([&] { return !cluster.record().rebooted.empty(); }));
  }

  void expectFrozen() {
    cluster.change([](OpenShiftModel& model) { model.faults.stuckNodes = {}; });
    ASSERT_TRUE(eventually([&] { return !cluster.record().returned.empty(); }));
    EXPECT_TRUE(onlyRebooted({"worker-0"}));
    EXPECT_THAT(cluster.pausedPools(), ElementsAre("master", "worker"));
  }
};

TEST_F(HalfWay, AbortFreezesAndStartTakesItUpAgain) {
  EXPECT_THAT(run({"abort"}).out, AllOf(HasSubstr("frozen half-way"), HasSubstr("Still paused")));
  expectFrozen();
  EXPECT_THAT(run({"step"}, 1).out, HasSubstr("ccmigrate start"));

  run({"start"});
  expectCompletion();
}

TEST_F(HalfWay, DeletingTheObjectReleasesNothingAndTellsOfThePause) {
  const WallTime baseline = migration().status.baselineTaken;
  cluster.admin().remove(path());
  ASSERT_TRUE(eventually([&] { return !cluster.admin().find(path()); }));
  expectFrozen();
  EXPECT_THAT(run({"status"}, 1).out, HasSubstr("oc patch mcp master worker"));
  EXPECT_TRUE(eventually([&] {
    return !cluster.admin().list("/api/v1/events?fieldSelector=reason%3DPoolPaused").empty();
  }));
  EXPECT_TRUE(running->metric("ccmigrate_pool_paused_seconds", {{"pool", "worker"}}));

  start();
  expectCompletion();
  EXPECT_EQ(migration().status.baselineTaken, baseline);
}

}  // namespace
}  // namespace ccmigrate::testing
