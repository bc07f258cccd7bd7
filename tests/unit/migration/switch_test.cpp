// The state machine up to the end of the soak, and its ways out.

#include <gmock/gmock.h>

#include "controller/policy/migration/pools.h"
#include "tests/unit/migration/world.h"

namespace ccmigrate::testing {
namespace {

using api::Availability;
using api::MachineConfigPool;
using api::Phase;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Kind = api::HistoryEntry::Kind;

struct Case {
  const char* name;
  std::function<void(World&)> arrange;
  // Empty when it only waits.
  const char* hold;
};

api::FeatureGate& gateOf(World& world) { return world.snapshot.featureGate.objects.at("cluster"); }

TEST(Switch, NothingIsChangedPastAnObstacle) {
  const std::vector<Case> cases{
      {"blocker", [](World& w) { w.blockers = {{"rule:node/a", "a is wrong"}}; }, "a is wrong"},
      {"no consent", [](World& w) { w.spec.accept = {}; }, "accept gate-forfeits-upgrades"},
      {"dead route", [](World& w) { w.route = World::Route::Failing; }, "console"},
      {"silent route", [](World& w) { w.route = World::Route::Hanging; }, ""},
      {"nothing to probe", [](World& w) { w.discovery.routes = {}; }, "--probe URL"},
      {"routes unread", [](World& w) { w.discovery.pending = true; }, "routes have not been read"},
      {"wrong spec", [](World& w) { w.migration.specProblem = "spec.soak: no"; }, "spec.soak"},
      {"paused", [](World& w) { w.spec.paused = true; }, ""},
      {"not allowed", [](World& w) { w.spec.mode = api::Mode::Step; }, ""},
      {"missing right", [](World& w) { w.snapshot.pools.availability = Availability::Forbidden; },
       "list and watch machineconfigpools"},
      {"broken watch", [](World& w) { w.snapshot.services.availability = Availability::Unsynced; },
       "services"},
      {"useless gate",
       [](World& w) { w.snapshot.infrastructure.objects.at("cluster").platform = "None"; },
       "switches nothing"},
  };
  for (const Case& each : cases) {
    SCOPED_TRACE(each.name);
    World world;
    each.arrange(world);
    world.pass(2min);
    EXPECT_FALSE(world.gateOn());
    EXPECT_THAT(world.pausedPools(), IsEmpty());
    EXPECT_THAT(world.hold(), HasSubstr(each.hold));
    EXPECT_EQ(world.status().held(), *each.hold != '\0');
  }
}

TEST(Switch, ABlockerThatAppearsWhileItWaitsIsStillFound) {
  World world;
  world.pass(5s);
  ASSERT_EQ(world.status().phase, Phase::Baseline);
  world.blockers = {{"rule:node/a", "a is wrong"}};
  world.pass(1min);
  EXPECT_FALSE(world.gateOn());

  world.spec.accept.emplace_back("rule");
  world.pass(9s);
  EXPECT_TRUE(world.status().held());
  world.pass(3s);
  EXPECT_TRUE(world.gateOn());
  EXPECT_EQ(world.history(Kind::Accepted).back().by, "bob");
}

TEST(Switch, TheGateWaitsUntilThePauseHasBeenSeen) {
  World world;
  world.poolsSeePause = false;
  world.pass(1min);
  EXPECT_THAT(world.pausedPools(), ElementsAre("master", "worker"));
  EXPECT_FALSE(world.gateOn());
  for (auto& [name, pool] : world.snapshot.pools.objects) pool.observedGeneration = 1;
  world.pass(1s);
  EXPECT_TRUE(world.gateOn());
}

TEST(Handover, NoNodeGoesUntilTheCcmReallyRuns) {
  const std::vector<Case> cases{
      {"KCM owns", [](World& w) { w.snapshot.kubeControllerManager.objects.clear(); },
       "not given up"},
      {"not taken over",
       [](World& w) { w.snapshot.clusterOperators.objects.erase("cloud-controller-manager"); },
       "not taken them over"},
      {"no pod",
       [](World& w) { w.snapshot.openShiftCcmDeployments.objects.begin()->second.available = 0; },
       "no available pod"},
      {"one of two",
       [](World& w) { w.snapshot.openShiftCcmDeployments.objects.begin()->second.available = 1; },
       "not rolled out"},
      {"node manager",
       [](World& w) { w.daemonSets.objects["a"] = {.meta = {"azure"}, .desired = 3}; },
       "DaemonSet azure"},
      {"stale Lease", [](World& w) { w.ccmRenewsLease = false; }, "Lease"},
      {"not rendered",
       [](World& w) { w.changePool("master", [](auto& pool) { pool.target = pool.current; }); },
       "pool-unchanged:master"},
  };
  for (const Case& each : cases) {
    SCOPED_TRACE(each.name);
    World world;
    world.spec.deadline = 2min;
    world.pass(12s);
    world.handOver();
    each.arrange(world);
    world.pass(100s);
    EXPECT_EQ(world.hold(), "");
    world.pass(30s);
    EXPECT_THAT(world.hold(), HasSubstr(each.hold));
    EXPECT_EQ(world.status().phase, Phase::Handover);
    EXPECT_THAT(world.released, IsEmpty());
  }
}

TEST(Soak, OneFailedProbeOrARestartStartsItAgain) {
  for (const bool restart : {false, true}) {
    World world;
    world.pass(12s);
    world.handOver();
    world.pass(50s);
    if (restart) world.restart();
    world.route = restart ? World::Route::Healthy : World::Route::Failing;
    world.pass(1s);
    world.route = World::Route::Healthy;
    world.pass(55s);
    EXPECT_THAT(world.released, IsEmpty());
    EXPECT_THAT(world.history(Kind::Held), IsEmpty());
    world.pass(7s);
    EXPECT_THAT(world.released, ElementsAre("worker-0"));
  }
}

TEST(Soak, ARouteThatFlapsBelowTheThresholdIsNamed) {
  World world;
  world.pass(12s);
  world.handOver();
  for (int flap = 0; flap < 5; ++flap) {
    world.route = World::Route::Failing;
    world.pass(1s);
    world.route = World::Route::Healthy;
    world.pass(30s);
  }
  EXPECT_EQ(world.hold(), "");
  EXPECT_THAT(world.released, IsEmpty());
  EXPECT_EQ(findCondition(world.status().conditions, api::kProgressing)->message,
            "waiting for route console to stay healthy for 1m after it failed (EOF)");
}

TEST(Soak, NothingIsWrittenWhileNothingChanges) {
  for (const auto route : {World::Route::Healthy, World::Route::Failing}) {
    World world;
    world.pass(12s);
    world.handOver();
    world.route = route;
    world.pass(5s);
    const int writes = world.statusWrites;
    world.pass(50s);
    EXPECT_EQ(world.statusWrites, writes);
  }
}

TEST(Baseline, ALostOneHoldsUntilTheLossIsAccepted) {
  World world;
  world.switchAndSoak();
  world.baseline.objects.clear();
  world.runToEnd();
  ASSERT_THAT(world.hold(), HasSubstr("ccmigrate-baseline is gone"));
  EXPECT_EQ(world.released.size(), 1U);
  world.spec.accept.push_back(world.status().holds.front().id);
  world.runToEnd();
  EXPECT_EQ(world.status().phase, Phase::Completed);
}

TEST(Abort, BeforeTheGateItGivesThePoolsBack) {
  World world;
  world.poolsSeePause = false;
  world.changePool("master", [](MachineConfigPool& pool) { pool.paused = true; });
  world.pass(20s);
  world.spec.abort = true;
  world.pass(1s);
  EXPECT_EQ(world.status().phase, Phase::Aborted);
  EXPECT_THAT(world.pausedPools(), ElementsAre("master"));
  EXPECT_THAT(world.migration.finalizers, IsEmpty());
  EXPECT_FALSE(world.baseline.one()->open());
}

TEST(Abort, WithdrawnAsTheBaselineIsClosedItStartsAfresh) {
  World world;
  world.poolsSeePause = false;
  world.pass(20s);
  world.spec.abort = true;
  world.afterEachDecision = [&] { world.spec.abort &= world.baseline.one()->open(); };
  world.pass(1min);
  EXPECT_FALSE(world.spec.abort);
  EXPECT_EQ(world.hold(), "");
  EXPECT_NE(policy::baselineInUse(world.status(), world.baseline), nullptr);
}

TEST(Abort, AfterTheGateItFreezesAndSaysSo) {
  for (const bool deleted : {false, true}) {
    World world;
    world.switchAndSoak();
    (deleted ? world.migration.meta.deleting : world.spec.abort) = true;
    world.pass(1s);
    world.finishReboot("worker-0");
    world.pass(2min);
    EXPECT_EQ(world.status().phase, Phase::Aborted);
    EXPECT_THAT(world.released, ElementsAre("worker-0"));
    EXPECT_THAT(world.pausedPools(), ElementsAre("master", "worker"));
    EXPECT_THAT(findCondition(world.status().conditions, api::kProgressing)->message,
                HasSubstr("MachineConfigPool master, worker"));
    EXPECT_THAT(world.migration.finalizers, IsEmpty());
  }
}

TEST(Abort, TakenUpAgainItStillComparesWithTheFirstBaseline) {
  for (const bool deleted : {false, true}) {
    World world;
    world.switchAndSoak();
    world.spec.abort = true;
    world.pass(1s);
    world.finishReboot("worker-0");
    world.changeNode("worker-0", [](api::Node& node) { node.addresses[0].value = "10.9.9.9"; });
    world.spec.abort = false;
    if (deleted) world.migration.status = {};
    world.restart();
    world.pass(2min);
    EXPECT_THAT(world.hold(), HasSubstr("node-address:worker-0:10.9.9.9"));
    world.spec.accept.emplace_back("node-address:worker-0");
    world.runToEnd();
    EXPECT_EQ(world.status().phase, Phase::Completed);
    EXPECT_EQ(world.released.size(), 6U);
    EXPECT_EQ(world.baseline.one()->after->nodes.at("worker-0").address, "10.9.9.9");
  }
}

TEST(Adoption, AGateTurnedOnDuringAHoldIsProtectedAtOnce) {
  World world;
  world.spec.accept = {};
  world.blockers = {{"rule:node/a", "a is wrong"}};
  world.pass(5s);
  gateOf(world).featureSet = "TechPreviewNoUpgrade";
  world.pass(1s);
  EXPECT_THAT(world.pausedPools(), ElementsAre("master", "worker"));
  EXPECT_NE(policy::baselineInUse(world.status(), world.baseline), nullptr);
  world.handOver();
  world.pass(3min);
  EXPECT_THAT(world.released, IsEmpty());
  world.blockers = {};
  world.runToEnd();
  EXPECT_EQ(world.status().phase, Phase::Completed);
}

TEST(Adoption, ATargetThatLeavesTheKubeletInTreeIsNotTakenForTheSwitch) {
  World world;
  gateOf(world).featureSet = "TechPreviewNoUpgrade";
  world.handOver();
  world.changePool("worker", [](MachineConfigPool& pool) { pool.target = pool.current; });
  auto& configs = world.snapshot.machineConfigs.objects;
  configs["worker-old"].kubeletCloudProvider = "openstack";
  configs["worker-new"].kubeletCloudProvider = "external";
  world.pass(5min);
  EXPECT_EQ(world.status().phase, Phase::Handover);
  EXPECT_EQ(world.status().nodes.switched, 0);

  world.changePool("worker", [](MachineConfigPool& pool) { pool.target = "worker-new"; });
  world.runToEnd();
  EXPECT_EQ(world.released.size(), 6U);
}

TEST(Adoption, OnlyASpecThatSwitchesThisClusterCounts) {
  const api::FeatureGate off;
  const api::FeatureGate on{.featureSet = "CustomNoUpgrade", .custom = {{"ExternalCloudProvider"}}};
  const api::FeatureGate other{.featureSet = "CustomNoUpgrade", .custom = {{"Other"}}};
  const api::FeatureGate byUpgrade{.inForce = {{"4.11.58", on.custom}}};
  const std::vector<std::tuple<api::FeatureGate, api::FeatureGate, const char*, bool>> cases{
      {off, on, "OpenStack", true},  {other, on, "OpenStack", true},
      {on, on, "OpenStack", false},  {off, other, "OpenStack", false},
      {off, on, "BareMetal", false}, {off, byUpgrade, "OpenStack", false}};
  for (const auto& [before, after, platform, adopted] : cases) {
    World world;
    gateOf(world) = after;
    world.snapshot.infrastructure.objects.at("cluster").platform = platform;
    EXPECT_EQ(policy::gateWasTurnedOn(before, world.snapshot), adopted) << platform;
  }
}

TEST(Adoption, TheMarkOnAPoolCarriesItAcrossACrash) {
  World world;
  auto migrations = api::migrationTable();
  migrations.availability = Availability::Synced;
  const auto tend = [&] { return policy::tendPools(world.snapshot, migrations, false, {}); };
  EXPECT_THAT(tend(), IsEmpty());

  MachineConfigPool& master = world.snapshot.pools.objects.at("master");
  master.paused = true;
  master.ownAnnotations[std::string(api::kPausedByAnnotation)] = policy::kPausedForAdoption;
  ASSERT_EQ(tend().size(), 2U);
  EXPECT_EQ(std::get<policy::PausePool>(tend()[0]).pool.name, "worker");
  EXPECT_TRUE(std::holds_alternative<policy::OpenMigration>(tend()[1]));

  master.ownAnnotations.begin()->second = policy::kPausedForMigration;
  EXPECT_THAT(tend(), IsEmpty());
  master.paused = false;
  EXPECT_EQ(std::get<policy::ResumePool>(tend().at(0)).pool.name, "master");
}

}  // namespace
}  // namespace ccmigrate::testing
