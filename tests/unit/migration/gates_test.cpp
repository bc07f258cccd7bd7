// The cluster's gates, and what is stored of a migration.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "controller/api/feed.h"
#include "controller/policy/migration/journal.h"
#include "tests/unit/migration/world.h"

namespace ccmigrate::testing {
namespace {

using api::Csr;
using api::Truth;
using ::testing::HasSubstr;
using Kind = api::HistoryEntry::Kind;

// Node "a" has a Machine, "b" has none, and "sick" was NotReady all along.
struct Watched {
  Watched() {
    for (const auto* table : policy::gateTables(s)) {
      const_cast<api::TableState*>(table)->availability = api::Availability::Synced;
    }
    put(s.nodes, readyNode("a", "10.0.0.1"));
    put(s.nodes, readyNode("b", "10.0.0.2"));
    put(s.nodes, api::Node{.meta = {"sick"}});
    put(s.openShiftMachines, api::Machine{.meta = {"m"}, .nodeName = "a"});
    balance({"192.0.2.1", "192.0.2.2"});
    csr("old", "sick", Csr::State::Pending, 0s);
    s.clusterOperators.objects["console"].conditions = {{"Available", Truth::True}};
    s.clusterOperators.objects["network"].conditions = {{"Degraded", Truth::True}};
    s.clusterOperators.objects["samples"].conditions = {{"Available", Truth::True}};
    gates.setBaseline(policy::takeBaseline(s));
  }

  template <class T>
  void put(api::Table<T>& table, T object) {
    const T* found = table.find(object.meta.key());
    const std::optional<T> before = found != nullptr ? std::optional(*found) : std::nullopt;
    gates.note(before ? &*before : nullptr, &(table.objects[object.meta.key()] = object));
  }
  template <class T>
  void erase(api::Table<T>& table, const std::string& key) {
    gates.note(&table.objects.extract(key).mapped(), nullptr);
  }
  void node(const std::string& name, const std::function<void(api::Node&)>& change) {
    api::Node changed = *s.nodes.find(name);
    change(changed);
    put(s.nodes, changed);
  }
  void balance(Strings addresses) {
    put(s.services,
        api::Service{
            .meta = {"web", "shop"}, .type = "LoadBalancer", .loadBalancer = std::move(addresses)});
  }
  void csr(const std::string& name, const std::string& of, Csr::State state, Duration at) {
    Csr request;
    request.meta = {.name = name, .created = WallTime(at)};
    request.username = "system:node:" + of;
    request.state = state;
    put(s.servingCsrs, request);
  }

  api::Snapshot s;
  policy::ClusterGates gates;
  policy::Disturbance expected;
};

void down(api::Node& node) { node.ready = Truth::False; }

TEST(Gates, JudgeEachChangeAgainstTheBaseline) {
  struct Case {
    const char* name;
    std::function<void(Watched&)> change;
    // Whether it stops a step at once, and the id that holds an hour later.
    bool stops;
    std::string id;
  };
  const std::vector<Case> cases{
      {"nothing", [](Watched&) {}, false, ""},
      {"NotReady", [](Watched& w) { w.node("a", down); }, true, "node-down:a"},
      {"NotReady in the baseline, then Ready, then NotReady",
       [](Watched& w) {
         w.node("sick", [](auto& n) { n.ready = Truth::True; });
         EXPECT_TRUE(w.gates.concerns(w.s, w.expected).empty());
         w.node("sick", down);
       },
       true, "node-down:sick"},
      {"scaled away as the baseline is taken",
       [](Watched& w) {
         w.erase(w.s.openShiftMachines, "m");
         w.gates.setBaseline(policy::takeBaseline(w.s));
         w.erase(w.s.nodes, "a");
       },
       false, ""},
      {"rebooting",
       [](Watched& w) {
         w.expected.rebooting = {"a"};
         w.node("a", down);
       },
       false, ""},
      {"no network", [](Watched& w) { w.node("a", [](auto& n) { n.networkUnavailable = true; }); },
       true, "node-network:a"},
      {"address",
       [](Watched& w) {
         w.expected.rebooting = {"a"};
         w.put(w.s.nodes, readyNode("a", "10.1.0.1"));
       },
       true, "node-address:a:10.1.0.1"},
      {"no address", [](Watched& w) { w.node("a", [](auto& n) { n.addresses = {}; }); }, true,
       "node-address:a:none"},
      {"second address",
       [](Watched& w) {
         w.node("a", [](auto& n) { n.addresses.push_back({.value = "10.1.0.1"}); });
       },
       false, ""},
      {"lost", [](Watched& w) { w.erase(w.s.nodes, "a"); }, true, "node-lost:a"},
      {"lost without a Machine", [](Watched& w) { w.erase(w.s.nodes, "b"); }, true, "node-lost:b"},
      {"scaled down",
       [](Watched& w) {
         w.erase(w.s.openShiftMachines, "m");
         w.erase(w.s.nodes, "a");
       },
       false, ""},
      {"scaling down",
       [](Watched& w) {
         w.put(w.s.openShiftMachines,
               api::Machine{.meta = {.name = "m", .deleting = true}, .nodeName = "a"});
         w.node("a", down);
       },
       false, ""},
      {"autoscaled away",
       [](Watched& w) {
         w.node("b", [](auto& n) { n.taints = {{"ToBeDeletedByClusterAutoscaler"}}; });
         w.erase(w.s.nodes, "b");
       },
       false, ""},
      {"joined", [](Watched& w) { w.put(w.s.nodes, readyNode("c", "10.0.0.3")); }, false, ""},
      {"joining", [](Watched& w) { w.put(w.s.nodes, api::Node{.meta = {"c"}}); }, false,
       "node-joining:c"},
      {"balancer moved", [](Watched& w) { w.balance({"192.0.2.9"}); }, true,
       "load-balancer:shop/web:192.0.2.9"},
      {"balancer lost", [](Watched& w) { w.balance({}); }, true, "load-balancer:shop/web:none"},
      {"balancer reordered", [](Watched& w) { w.balance({"192.0.2.2", "192.0.2.1"}); }, false, ""},
      {"Service deleted", [](Watched& w) { w.erase(w.s.services, "shop/web"); }, false, ""},
      {"CSR pending", [](Watched& w) { w.csr("x", "a", Csr::State::Pending, 1s); }, false,
       "serving-csr:a"},
      {"CSR of the batch",
       [](Watched& w) {
         w.expected.batch = {"a"};
         w.csr("x", "a", Csr::State::Pending, 1s);
       },
       true, "serving-csr:a"},
      {"CSR denied", [](Watched& w) { w.csr("x", "a", Csr::State::Denied, 1s); }, true,
       "serving-csr:a"},
      {"CSR superseded",
       [](Watched& w) {
         w.csr("y", "a", Csr::State::Pending, 1s);
         w.csr("x", "a", Csr::State::Approved, 2s);
       },
       false, ""},
      {"unavailable", [](Watched& w) { w.s.clusterOperators.objects["console"].conditions = {}; },
       true, "operator-unavailable:console"},
      {"degraded",
       [](Watched& w) {
         w.s.clusterOperators.objects["console"].conditions.push_back({"Degraded", Truth::True});
       },
       true, "operator-degraded:console"},
      {"another operator", [](Watched& w) { w.s.clusterOperators.objects.erase("samples"); }, false,
       ""},
      {"unknown", [](Watched& w) { w.s.nodes.availability = api::Availability::Unsynced; }, true,
       "unreadable:nodes"},
  };
  for (const Case& each : cases) {
    SCOPED_TRACE(each.name);
    Watched watched;
    policy::Patience patience;
    const auto judge = [&](Duration at) {
      return patience.judge(watched.gates.concerns(watched.s, watched.expected), {}, Instant(at));
    };
    ASSERT_TRUE(judge(0s).green());
    each.change(watched);
    EXPECT_EQ(judge(1s).green(), !each.stops);
    Strings ids;
    for (const policy::Concern& concern : judge(1h).red) ids.push_back(concern.id);
    EXPECT_EQ(join(ids), each.id);
  }
}

TEST(Gates, AnAcceptedIdCoversOnlyWhatGoesOnAtAColon) {
  const std::vector<std::pair<std::string, bool>> cases{{"node-address", true},
                                                        {"node-address:a1", true},
                                                        {"node-address:a1:10.0.0.7", true},
                                                        {"node-address:a", false},
                                                        {"node", false},
                                                        {"node-address:a1:10.0.0.8", false},
                                                        {"", false}};
  for (const auto& [accepted, covers] : cases) {
    EXPECT_EQ(policy::isAccepted({accepted}, "node-address:a1:10.0.0.7"), covers) << accepted;
  }
}

TEST(Baseline, NamesWhatHasChangedJoinedOrGone) {
  const api::Baseline before{.nodes = {{"same", {"1"}}, {"moved", {"2"}}, {"gone", {"3"}}},
                             .loadBalancers = {{"a/same", "4"}, {"a/gone", "5"}}};
  const api::Baseline now{.nodes = {{"same", {"1"}}, {"moved", {"6"}}, {"new", {"7"}}},
                          .loadBalancers = {{"a/same", "4"}}};
  const api::Baseline expected{.nodes = {{"moved", {"6"}}, {"new", {"7"}}, {"gone", {""}}},
                               .loadBalancers = {{"a/gone", ""}}};
  EXPECT_EQ(policy::changedAddresses(before, now), expected);
}

TEST(Baseline, FitsInAConfigMapAt5000NodesEvenIfEveryAddressChanges) {
  api::BaselineRecord record{.meta = {"b"}, .taken = WallTime(1h)};
  for (int i = 0; i < 5000; ++i) {
    record.before.nodes[fmt::format("production-x7k2p-worker-eu-central-1a-{:05}", i)] = {
        .address = fmt::format("2001:db8:1234:5678::{:x}", i + 1),
        .ready = i > 0,
        .networkUnavailable = i == 1,
        .hasMachine = true,
        .awaitsCertificate = i == 2};
  }
  record.before.operators["etcd"] = {.available = false, .degraded = true};
  record.before.loadBalancers["shop/web"] = "192.0.2.1";
  record.after = record.before;
  const Json data = encode(record);
  size_t bytes = 0;
  for (const auto& [key, value] : data.members()) bytes += value.text().size();
  EXPECT_LT(bytes, 900'000U);
  const Json object = Json::object({{"metadata", Json::object({{"name", "b"}})}, {"data", data}});
  EXPECT_TRUE(api::decodeObject<api::BaselineRecord>(object) == record);
}

TEST(Status, ReadsBackAsItWasWritten) {
  World world;
  world.switchAndSoak();
  world.route = World::Route::Failing;
  world.pass(5s);
  for (const bool abort : {false, true}) {
    world.spec.abort = abort;
    world.pass(1s);
    Json object = api::newMigration(Json::object());
    object.set("status", encode(world.status()));
    EXPECT_TRUE(api::decodeObject<api::CloudMigration>(object).status == world.status());
  }
}

TEST(Status, TheHistoryKeepsWhatIsRare) {
  api::MigrationStatus status;
  policy::Journal journal(status, {});
  journal.record(Kind::Forced, "worker-1", "forced");
  for (int step = 1; step <= 5000; ++step) {
    journal.record(Kind::StepStarted, std::to_string(step), std::string(5000, 'x'));
  }
  EXPECT_EQ(status.history.size(), policy::kMostHistoryEntries);
  EXPECT_EQ(status.historyDropped, 5001 - policy::kMostHistoryEntries);
  EXPECT_EQ(status.history[0].kind, Kind::Forced);
  EXPECT_EQ(status.history[1].subject, "1");
  EXPECT_EQ(status.history.back().subject, "5000");
  EXPECT_LT(encode(status).dump().size(), 100'000U);
}

TEST(Spec, AWrongOneIsStillSeenAndCanStillBeAborted) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {R"("soak": "999999999999h")", "spec.soak"},
      {R"("batchSize": "0")", "spec.batchSize"},
      {R"("health": {"interval": "1ms"})", "interval"}};
  for (const auto& [field, problem] : cases) {
    const auto migration = api::decodeObject<api::CloudMigration>(
        api::newMigration(Json::parse(fmt::format(R"({{{}, "abort": true}})", field))));
    EXPECT_THAT(migration.specProblem, HasSubstr(problem));
    EXPECT_TRUE(migration.spec.abort);
  }
}

}  // namespace
}  // namespace ccmigrate::testing
