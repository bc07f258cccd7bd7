// The state machine from the first batch on.

#include <gmock/gmock.h>

#include "controller/policy/migration/pools.h"
#include "tests/unit/migration/world.h"

namespace ccmigrate::testing {
namespace {

using api::MachineConfigPool;
using api::Phase;
using api::Truth;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Kind = api::HistoryEntry::Kind;

void allow(World& world, int64_t step, const std::string& node = "", bool force = false) {
  world.spec.allow = {step, node, force};
  world.pass(1s);
}

TEST(Batches, WorkersGoInBatchesAndTheControlPlaneLastAndSingly) {
  const std::vector<std::tuple<const char*, int, std::vector<size_t>>> cases{
      {"1", 2, {1, 1, 1, 1, 1}},
      {"2", 3, {2, 1, 1, 1, 1}},
      {"50%", 7, {5, 2, 1, 1, 1}},
      {"1%", 1, {1, 1, 1, 1}},
      {"100%", 40, {40, 1, 1, 1}}};
  for (const auto& [size, workers, expected] : cases) {
    SCOPED_TRACE(size);
    World world(workers);
    world.spec.batchSize = *api::CountOrPercent::parse(size);
    world.switchAndSoak();
    std::vector<size_t> sizes;
    for (size_t seen = 0; seen < world.released.size(); world.pass(12s)) {
      sizes.push_back(world.released.size() - seen);
      for (; seen < world.released.size(); ++seen) world.finishReboot(world.released[seen]);
    }
    EXPECT_EQ(sizes, expected);
    EXPECT_THAT(Strings(world.released.end() - 3, world.released.end()),
                ElementsAre("master-0", "master-1", "master-2"));
    EXPECT_EQ(world.status().phase, Phase::Completed);
    EXPECT_EQ(world.status().passedStep, std::ssize(expected) + 1);
    EXPECT_THAT(world.pausedPools(), IsEmpty());
    EXPECT_THAT(world.migration.finalizers, IsEmpty());
  }
}

TEST(Batches, TheNextNeedsEveryGateGreenAfterThisOne) {
  const auto node = [](const char* name, std::function<void(api::Node&)> change) {
    return [=](World& world) { world.changeNode(name, change); };
  };
  const std::vector<std::tuple<const char*, std::function<void(World&)>, const char*>> cases{
      {"dead route", [](World& w) { w.route = World::Route::Failing; }, "route console fails"},
      {"silent route", [](World& w) { w.route = World::Route::Hanging; }, ""},
      {"paused", [](World& w) { w.spec.paused = true; }, ""},
      {"not Ready again", node("worker-0", [](auto& n) { n.ready = Truth::False; }),
       "worker-0 is rebooting, and not Ready, past the deadline of 5m"},
      {"daemon failed", node("worker-0", [](auto& n) { n.config.state = "Degraded"; }),
       "node-stuck:worker-0"},
      {"another is down", node("worker-2", [](auto& n) { n.ready = Truth::Unknown; }),
       "worker-2 has become NotReady"},
      {"deleted", [](World& w) { w.removeNode("worker-0"); }, "worker-0 is gone"},
      {"operator down",
       [](World& w) { w.snapshot.clusterOperators.objects.at("etcd").conditions = {}; },
       "etcd is unavailable"},
      {"CCM died", [](World& w) { w.snapshot.openShiftCcmDeployments.objects.clear(); },
       "ccm-down"},
      {"nodes unknown",
       [](World& w) { w.snapshot.nodes.availability = api::Availability::Unsynced; },
       "nodes has not been read"},
  };
  for (const auto& [name, arrange, hold] : cases) {
    SCOPED_TRACE(name);
    World world;
    world.spec.deadline = 5min;
    world.switchAndSoak();
    world.finishReboot("worker-0");
    arrange(world);
    world.pass(6min);
    EXPECT_THAT(world.released, ElementsAre("worker-0"));
    EXPECT_THAT(world.hold(), HasSubstr(hold));
    EXPECT_EQ(world.status().held(), *hold != '\0');
    EXPECT_EQ(world.status().phase, Phase::Nodes);
  }
}

TEST(Batches, AHoldEndsOnceItsCauseHasBeenGoneForSettle) {
  World world;
  world.switchAndSoak();
  world.finishReboot("worker-0");
  world.route = World::Route::Failing;
  world.pass(2s);
  EXPECT_FALSE(world.status().held());
  world.pass(1s);
  EXPECT_TRUE(world.status().held());
  world.restart();
  world.pass(30s);
  world.route = World::Route::Healthy;
  world.pass(10s);
  EXPECT_THAT(world.hold(), HasSubstr("console"));
  world.pass(1s);
  EXPECT_THAT(world.released, ElementsAre("worker-0", "worker-1"));
  for (const Kind kind : {Kind::Held, Kind::HoldEnded, Kind::RouteFailed, Kind::RouteRecovered}) {
    EXPECT_EQ(world.history(kind).size(), 1U) << nameOf(kind);
  }
}

TEST(Batches, ARecordedBatchIsNotReleasedAfterACrashUnlessTheGatesAreGreenAgain) {
  World world;
  world.switchAndSoak();
  world.finishReboot("worker-0");
  world.writesLand = false;
  world.pass(12s);
  ASSERT_THAT(world.status().batch, ElementsAre("worker-1"));
  world.restart();
  world.writesLand = true;
  world.route = World::Route::Failing;
  world.pass(1min);
  EXPECT_THAT(world.released, ElementsAre("worker-0"));
  world.route = World::Route::Healthy;
  world.pass(12s);
  EXPECT_THAT(world.released, ElementsAre("worker-0", "worker-1"));
}

TEST(Batches, AStuckNodeCanBeLeftOutButNeverForASecondOfTheControlPlane) {
  World world(1);
  world.switchAndSoak();
  world.spec.accept.emplace_back("node-stuck:worker-0");
  world.pass(12s);
  EXPECT_THAT(world.released, ElementsAre("worker-0", "master-0"));
  allow(world, world.status().step + 1, "master-1", true);
  world.spec.allow = {};
  world.spec.accept.emplace_back("node-stuck:master-0");
  world.pass(1min);
  EXPECT_THAT(world.released, ElementsAre("worker-0", "master-0"));
  EXPECT_THAT(world.hold(), HasSubstr("master-1 cannot go while master-0 is down"));
}

TEST(Batches, TheControlPlaneWaitsForAMemberThatIsDownEvenIfThatIsAccepted) {
  World world(1);
  world.spec.accept.emplace_back("node-down");
  world.switchAndSoak();
  world.changeNode("master-2", [](api::Node& node) { node.ready = Truth::False; });
  world.runToEnd();
  EXPECT_THAT(world.released, ElementsAre("worker-0"));
  EXPECT_THAT(world.hold(), HasSubstr("master-0 cannot go while master-2 is down"));
}

TEST(Batches, AcceptingEveryStuckNodeDoesNotHandThePoolsBack) {
  World world;
  world.switchAndSoak();
  world.spec.accept.emplace_back("node-stuck");
  world.pass(5min);
  EXPECT_THAT(world.released, ElementsAre("worker-0"));
  EXPECT_THAT(world.pausedPools(), ElementsAre("master", "worker"));
  EXPECT_THAT(world.hold(), HasSubstr("node-stuck:NAME"));
}

TEST(Batches, AnAcceptanceThatIsWithdrawnHoldsAgain) {
  World world;
  world.switchAndSoak();
  world.spec.accept.emplace_back("node-address");
  world.changeNode("worker-2", [](api::Node& node) { node.addresses[0].value = "10.9.9.9"; });
  world.pass(5s);
  EXPECT_EQ(world.hold(), "");
  world.spec.accept.pop_back();
  world.pass(1s);
  EXPECT_THAT(world.hold(), HasSubstr("node-address:worker-2:10.9.9.9"));
}

TEST(Batches, EtcdMayBeDegradedWhileItsNodeReboots) {
  World world(0);
  world.switchAndSoak();
  auto& conditions = world.snapshot.clusterOperators.objects.at("etcd").conditions;
  conditions.push_back({"Degraded", Truth::True});
  world.pass(1min);
  world.finishReboot("master-0");
  world.pass(2min);
  EXPECT_THAT(world.released, ElementsAre("master-0"));
  EXPECT_EQ(world.hold(), "");
  conditions.pop_back();
  world.pass(12s);
  EXPECT_THAT(world.released, ElementsAre("master-0", "master-1"));
}

TEST(Pools, NewTargetsAndMembersAreFollowed) {
  World world(2);
  world.switchAndSoak();
  world.changePool("worker", [](MachineConfigPool& pool) { pool.target = "worker-newer"; });
  world.addNode("worker-9", "worker");
  world.changeNode("worker-1",
                   [](api::Node& node) { node.taints = {{"ToBeDeletedByClusterAutoscaler"}}; });
  world.removeNode("worker-1");
  world.pass(1s);
  world.restart();
  world.runToEnd();
  EXPECT_THAT(world.released,
              ElementsAre("worker-0", "worker-0", "worker-9", "master-0", "master-1", "master-2"));
  EXPECT_EQ(world.status().phase, Phase::Completed);
  EXPECT_THAT(world.history(Kind::Held), IsEmpty());
}

TEST(Pools, OneThatIsResumedIsPausedAgainAndItsNodeWaitedFor) {
  World world;
  world.switchAndSoak();
  world.finishReboot("worker-0");
  world.changePool("worker", [](MachineConfigPool& pool) { pool.paused = false; });
  world.changeNode("worker-2", [](api::Node& node) {
    node.config.desired = "worker-new";
    node.ready = Truth::False;
  });
  world.pass(1min);
  EXPECT_THAT(world.pausedPools(), ElementsAre("master", "worker"));
  EXPECT_THAT(world.released, ElementsAre("worker-0"));
  EXPECT_EQ(world.hold(), "");
  world.finishReboot("worker-2");
  world.pass(12s);
  EXPECT_THAT(world.released, ElementsAre("worker-0", "worker-1"));
}

TEST(Pools, APauseThatIsNotOursStays) {
  World world;
  world.changePool("worker", [](MachineConfigPool& pool) { pool.paused = true; });
  world.switchAndSoak();
  world.runToEnd();
  EXPECT_EQ(world.status().phase, Phase::Completed);
  EXPECT_THAT(world.pausedPools(), ElementsAre("worker"));
}

TEST(Pools, MasterBeatsACustomPoolWhichBeatsWorker) {
  World world;
  for (const std::string name : {"infra", "gpu"}) {
    world.snapshot.pools.objects[name] = {
        .meta = {name},
        .nodeSelector = {
            {{"node-role.kubernetes.io/" + name, api::LabelSelector::Operator::Exists}}}};
  }
  world.snapshot.pools.objects["empty"] = {.meta = {"empty"}};
  const std::vector<std::pair<Strings, std::string>> cases{{{"worker"}, "worker"},
                                                           {{"worker", "infra"}, "infra"},
                                                           {{"infra", "master"}, "master"},
                                                           {{"worker", "infra", "gpu"}, ""},
                                                           {{}, ""}};
  for (const auto& [roles, expected] : cases) {
    api::Node node{.config = {.current = "some"}};
    for (const std::string& role : roles) node.labels["node-role.kubernetes.io/" + role] = "";
    const MachineConfigPool* pool = policy::poolOf(world.snapshot, node);
    EXPECT_EQ(pool == nullptr ? "" : pool->meta.name, expected);
  }
}

TEST(Steps, EachNeedsItsOwnPermissionAndTheLastCompletes) {
  World world(1);
  world.spec.mode = api::Mode::Step;
  allow(world, 1);
  world.switchAndSoak();
  for (size_t step = 2; step <= 5; ++step) {
    world.pass(1min);
    EXPECT_EQ(world.released.size(), step - 2);
    EXPECT_EQ(world.status().passedStep, step - 1);
    allow(world, static_cast<int64_t>(step));
    world.finishReboot(world.released.at(step - 2));
  }
  world.pass(12s);
  EXPECT_EQ(world.status().phase, Phase::Completed);
  for (const auto& entry : world.history(Kind::StepStarted)) EXPECT_EQ(entry.by, "alice");
}

TEST(Steps, APickMustBeWaitingAndInItsTurn) {
  const std::vector<std::tuple<const char*, Strings, const char*>> cases{
      {"worker-2", {"worker-2"}, ""},
      {"master-0", {}, "the control plane goes last"},
      {"nobody", {}, "is not waiting"}};
  for (const auto& [pick, released, hold] : cases) {
    World world;
    world.spec.mode = api::Mode::Step;
    allow(world, 1);
    world.switchAndSoak();
    allow(world, 2, pick);
    EXPECT_EQ(world.released, released);
    EXPECT_THAT(world.hold(), HasSubstr(hold));
  }
}

TEST(Steps, ForceReleasesOneNodeOnceAndIsRecorded) {
  World world;
  world.pass(12s);
  world.handOver();
  world.route = World::Route::Failing;
  world.pass(10s);
  allow(world, 2, "worker-1", true);
  world.finishReboot("worker-1");
  world.changePool("worker", [](MachineConfigPool& pool) { pool.target = "worker-newer"; });
  world.pass(3min);
  EXPECT_THAT(world.released, ElementsAre("worker-1"));
  EXPECT_EQ(world.status().phase, Phase::Soak);
  ASSERT_EQ(world.history(Kind::Forced).size(), 1U);
  EXPECT_THAT(world.history(Kind::Forced)[0].message, HasSubstr("despite: route console"));
  EXPECT_EQ(world.history(Kind::Forced)[0].by, "alice");
}

}  // namespace
}  // namespace ccmigrate::testing
