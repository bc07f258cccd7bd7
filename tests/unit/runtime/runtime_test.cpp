#include <gmock/gmock.h>

#include "controller/api/node.h"
#include "controller/api/openshift.h"
#include "controller/runtime/election.h"
#include "controller/runtime/events.h"
#include "controller/runtime/work_queue.h"
#include "tests/support/fake_clock.h"
#include "tests/support/memory/replica.h"

namespace ccmigrate::runtime {
namespace {

using api::Availability;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Fate = testing::MemoryTransport::Fate;

Json named(std::string_view name) {
  return Json::object({{"metadata", Json::object({{"name", name}})}});
}

// Runs `background`, and each step when its time has come.
class Runtime : public ::testing::Test {
 protected:
  using Steps = std::vector<std::pair<Duration, std::function<void()>>>;

  void play(Steps steps) {
    background.spawn(replica.caches.run());
    background.spawn(perform(std::move(steps)));
    clock.run(background.run());
  }

  Task<void> perform(Steps steps) {
    for (const auto& [time, step] : steps) {
      co_await clock.sleep(time - clock.elapsed());
      step();
    }
    background.stop();
  }

  Subscription watchNodes() {
    return replica.caches.watch(nodes, [this](const api::Node* before, const api::Node* after) {
      const char* what = before == nullptr ? "+" : after == nullptr ? "-" : "~";
      seen.push_back(what + (after != nullptr ? after : before)->meta.name);
    });
  }

  void addNode(std::string_view name) { server.create(api::kNodes.path(), named(name)); }
  void failWith(Fate fate) {
    replica.transport.fate = [fate](const http::Request&) { return fate; };
  }
  [[nodiscard]] auto requestsWith(std::string_view text) const {
    return std::ranges::count_if(replica.transport.requests, [&](const std::string& request) {
      return request.find(text) != std::string::npos;
    });
  }

  testing::FakeClock clock;
  testing::SeededRandom random;
  testing::MemoryServer server{clock};
  testing::Replica replica{server, clock, random};
  api::Table<api::Node> nodes{{api::kNodes}};
  TaskGroup background;
  Strings seen;
};

TEST_F(Runtime, ACacheTakesEveryPageAndWakesNobodyForNothing) {
  for (int i = 0; i < 1200; ++i) addNode("n" + std::to_string(i));
  const Subscription watch = watchNodes();
  const std::string path = api::kNodes.path({}, "n7");
  play({{1s,
         [&] {
           EXPECT_EQ(std::exchange(seen, {}).size(), 1200);
           server.patchStatus(path, Json::object({{"images", Json::array({"ignored"})}}));
           server.patch(path, Json::parse(R"({"spec":{"unschedulable":true}})"));
           server.remove(api::kNodes.path({}, "n8"));
         }},
        {1h, [] {}}});
  EXPECT_THAT(seen, ElementsAre("~n7", "-n8"));
  EXPECT_EQ(requestsWith("limit="), 3);
}

TEST_F(Runtime, ARelistFindsWhatWasMissed) {
  for (const char* name : {"gone", "kept", "reborn"}) addNode(name);
  const Subscription watch = watchNodes();
  play({{1s,
         [&] {
           seen.clear();
           failWith(Fate::Unreachable);
           replica.transport.cutWatches();
         }},
        {2s,
         [&] {
           EXPECT_FALSE(replica.caches.synced());
           server.remove(api::kNodes.path({}, "gone"));
           server.remove(api::kNodes.path({}, "reborn"));
           addNode("reborn");
           server.compactedTo = server.history().size();
         }},
        {5min, [&] { failWith(Fate::Delivered); }},
        {5min + 3s, [] {}}});
  EXPECT_EQ(nodes.availability, Availability::Synced);
  EXPECT_THAT(seen, ElementsAre("-gone", "-reborn", "+reborn"));
}

TEST_F(Runtime, ATableIsNotBelievedUntilItHasWhatAnOutageHid) {
  addNode("gone");
  std::vector<size_t> sizesWhenBelieved;
  const Subscription watch = replica.caches.watch(nodes, {}, [&] {
    if (nodes.complete()) sizesWhenBelieved.push_back(nodes.objects.size());
  });
  play({{1min, [&] { replica.transport.cutWatches(); }},
        {2min,
         [&] {
           EXPECT_EQ(requestsWith("limit="), 1) << "a watch that is back at once needs no list";
           failWith(Fate::Unreachable);
           replica.transport.cutWatches();
         }},
        {2min + 1s, [&] { server.remove(api::kNodes.path({}, "gone")); }},
        {3min, [&] { failWith(Fate::Delivered); }},
        {3min + 3s, [] {}}});
  EXPECT_THAT(sizesWhenBelieved, ElementsAre(1, 1, 0));
}

TEST_F(Runtime, AMissingKindIsAwaitedWithoutPolling) {
  api::Table<api::MachineConfigPool> pools({api::kMachineConfigPools});
  const std::string resource = api::kMachineConfigPools.fullName();
  server.refusals[resource] = 404;
  const Subscription watch = replica.caches.watch(pools);
  play({{4min,
         [&] {
           EXPECT_EQ(pools.availability, Availability::Absent);
           EXPECT_LE(requestsWith("machineconfigpools?limit="), 3);
           server.refusals.clear();
           server.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
                         named(resource));
         }},
        {4min + 1s, [] {}}});
  EXPECT_EQ(pools.availability, Availability::Synced);
}

TEST_F(Runtime, ARefusedListIsNotAnEmptyOne) {
  server.refusals["nodes"] = 403;
  const Subscription watch = watchNodes();
  play({{1min,
         [&] {
           EXPECT_EQ(nodes.availability, Availability::Forbidden);
           EXPECT_FALSE(nodes.complete());
           EXPECT_THAT(replica.metrics.render(),
                       HasSubstr(R"({resource="nodes",state="Forbidden"} 1)"));
           server.refusals.clear();
         }},
        {1min + 7s, [] {}}});
  EXPECT_EQ(nodes.availability, Availability::Synced);
}

TEST_F(Runtime, OneMalformedObjectDoesNotStopItsCache) {
  api::Table<api::MachineConfigPool> pools({api::kMachineConfigPools});
  const std::string path = api::kMachineConfigPools.path();
  Json bad = named("bad");
  bad.set("spec", Json::parse(R"({"nodeSelector":{"matchExpressions":[{"operator":"Near"}]}})"));
  server.create(path, bad);
  const Subscription watch = replica.caches.watch(pools);
  play({{1s, [&] { server.create(path, named("good")); }},
        {2s,
         [&] {
           EXPECT_EQ(pools.availability, Availability::Damaged);
           EXPECT_THAT(pools.problem, HasSubstr("bad: "));
           EXPECT_NE(pools.find("good"), nullptr);
           server.remove(path + "/bad");
         }},
        {3s, [] {}}});
  EXPECT_EQ(pools.availability, Availability::Synced);
}

TEST_F(Runtime, AWatchEndsWithItsLastSubscription) {
  addNode("a");
  Subscription first = watchNodes();
  Subscription second;
  play({{1s, [&] { second = watchNodes(); }},
        {2s, [&] { first.reset(); }},
        {3s,
         [&] {
           EXPECT_EQ(nodes.objects.size(), 1);
           second.reset();
           addNode("b");
         }},
        {1h, [] {}}});
  EXPECT_THAT(seen, ElementsAre("+a", "+a"));
  EXPECT_TRUE(nodes.objects.empty());
  EXPECT_EQ(replica.transport.requests.size(), 2);
}

Task<Next> slowReconcile(Clock& clock, Strings& seen, std::string key) {
  seen.push_back(key);
  co_await clock.sleep(1s);
  if (key == "failing") throw Error("no");
  co_return Next::done();
}

TEST_F(Runtime, AKeyNeverRunsTwiceAtOnceAndTheEarlierDelayWins) {
  WorkQueue queue("test", clock, replica.metrics);
  background.spawn(queue.run(4, [&](std::string key) { return slowReconcile(clock, seen, key); }));
  queue.add("a");
  queue.addAfter("late", 1h);
  queue.addAfter("late", 5s);
  queue.addAfter("late", 2h);
  play({{100ms,
         [&] {
           queue.add("a");
           queue.add("a");
         }},
        {900ms, [&] { EXPECT_THAT(seen, ElementsAre("a")); }},
        {6s, [&] { EXPECT_THAT(seen, ElementsAre("a", "a", "late")); }},
        {3h, [] {}}});
  EXPECT_EQ(seen.size(), 3);
}

TEST_F(Runtime, AFailingKeyIsRetriedEverMoreSlowly) {
  WorkQueue queue("test", clock, replica.metrics);
  background.spawn(queue.run(1, [&](std::string key) { return slowReconcile(clock, seen, key); }));
  queue.add("failing");
  play({{5s, [&] { EXPECT_EQ(seen.size(), 5); }},
        {1min, [&] { seen.clear(); }},
        {1min + 61200ms, [] {}}});
  EXPECT_EQ(seen.size(), 10);
}

Task<void> keepResult(Task<WriteResult> write, std::vector<WriteResult::Outcome>& outcomes) {
  outcomes.push_back((co_await std::move(write)).outcome);
}

TEST_F(Runtime, AWriteIsSentAgainOnlyWhenTheServerTurnedItAway) {
  using enum WriteResult::Outcome;
  std::deque<Fate> fates{Fate::Unreachable, Fate::ReplyLost, Fate::Throttled, Fate::Delivered,
                         Fate::Delivered};
  replica.transport.fate = [&](const http::Request&) {
    const Fate next = fates.at(0);
    fates.pop_front();
    return next;
  };
  Writer writer(replica.client, {});
  Writer dry(replica.client, {.dryRun = true});
  Writer fenced(replica.client, {.mayWrite = [] { return false; }});
  std::vector<WriteResult::Outcome> outcomes;
  for (Writer* each : {&dry, &writer, &writer, &writer, &fenced}) {
    clock.run(keepResult(each->write(Write::create(api::kNodes.path(), named("a"))), outcomes));
  }
  EXPECT_THAT(outcomes, ElementsAre(DryRun, NotSent, Unknown, Conflict, NotSent));
  EXPECT_EQ(server.history().size(), 1);
}

TEST_F(Runtime, AnEventWithAKeyIsStoredOnce) {
  Writer writer(replica.client, {});
  EventRecorder events(writer, clock, random, "test");
  for (const char* key : {"waiting", "waiting", "", ""}) {
    events.record({.resource = api::kNodes, .regarding = {.name = "a"}, .onceKey = key});
  }
  background.spawn(events.run());
  play({{1min, [] {}}});
  EXPECT_EQ(server.objects("events.events.k8s.io").size(), 3);
}

class Elections : public Runtime {
 protected:
  Elections() {
    background.spawn(firstRuns.run());
    firstRuns.spawn(first.run([this] { return term("first"); }));
    background.spawn(other.caches.run());
    other.transport.delay = [](const http::Request&) { return 20ms; };
    background.spawn(second.run([this] { return term("second"); }));
    server.onChange = [this](const auto&) { EXPECT_FALSE(first.mayWrite() && second.mayWrite()); };
  }

  Task<void> term(std::string name) {
    seen.push_back(name);
    return forever();
  }

  testing::Replica other{server, clock, random};
  Election first{replica.client, replica.caches, clock, replica.metrics, {}, "first"};
  Election second{other.client, other.caches, clock, other.metrics, {}, "second"};
  TaskGroup firstRuns;
};

TEST_F(Elections, ALeaderThatIsCutOffStopsBeforeAnotherStarts) {
  play({{10min, [&] { failWith(Fate::Silent); }},
        {10min + 10s, [&] { EXPECT_FALSE(first.mayWrite() || second.mayWrite()); }},
        {10min + 16s, [] {}}});
  EXPECT_THAT(seen, ElementsAre("first", "second"));
  EXPECT_EQ(server.get(api::kLeases.path("kube-system", "ccmigrate"))["spec"]["leaseTransitions"]
                .integer(),
            1);
}

TEST_F(Elections, LostRepliesDoNotCostTheLease) {
  int count = 0;
  play({{1min,
         [&] {
           replica.transport.fate = [&](const http::Request&) {
             return ++count % 4 == 0 ? Fate::ReplyLost : Fate::Delivered;
           };
         }},
        {10min, [] {}}});
  EXPECT_THAT(seen, ElementsAre("first"));
}

TEST_F(Elections, AReleasedLeaseIsTakenAtOnce) {
  play({{61s, [&] { firstRuns.stop(); }},
        {62s, [&] { background.spawn(first.release()); }},
        {62s + 200ms, [] {}}});
  EXPECT_THAT(seen, ElementsAre("first", "second"));
}

}  // namespace
}  // namespace ccmigrate::runtime
