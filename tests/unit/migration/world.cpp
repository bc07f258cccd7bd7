#include "tests/unit/migration/world.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "controller/policy/preflight.h"
#include "controller/policy/route_health.h"

namespace ccmigrate::testing {
namespace {

using api::MachineConfigPool;
using api::Truth;

template <class T>
T& only(api::Table<T>& table, const std::string& name) {
  T& object = table.objects[name];
  object.meta.name = name;
  return object;
}

}  // namespace

api::Node readyNode(const std::string& name, const std::string& address) {
  return {.meta = {.name = name},
          .addresses = {{api::Address::Type::InternalIp, address}},
          .ready = Truth::True};
}

World::World(int workers) : process_(std::make_unique<Process>(*this)) {
  migration.meta = {.name = api::kMigrationName, .generation = 1};
  migration.authors = {{"allow", "alice"}, {"accept", "bob"}};
  spec.settle = 10s;
  spec.soak = 60s;
  spec.accept = {std::string(policy::kGateForfeitsUpgrades)};
  discovery.routes.targets = {{api::RouteTarget::Kind::Console, "console", "https://console/"}};

  only(snapshot.clusterVersion, "version").version = "4.11.58";
  only(snapshot.infrastructure, "cluster").platform = "OpenStack";
  only(snapshot.featureGate, "cluster");
  only(snapshot.clusterOperators, "etcd").conditions = {{"Available", Truth::True}};
  for (const std::string role : {"master", "worker"}) {
    MachineConfigPool& pool = only(snapshot.pools, role);
    pool.nodeSelector = {
        {{"node-role.kubernetes.io/" + role, api::LabelSelector::Operator::Exists}}};
    pool.target = pool.current = role + "-old";
    pool.machineCount = role == "master" ? 3 : workers;
    for (int i = 0; i < pool.machineCount; ++i) addNode(fmt::format("{}-{}", role, i), role);
  }
  auto tables = process_->driver.tables();
  for (const auto* table : policy::gateTables(snapshot)) tables.push_back(table);
  tables.push_back(&baseline);
  for (const auto* table : tables) {
    const_cast<api::TableState*>(table)->availability = api::Availability::Synced;
  }
}

void World::restart() {
  process_ = std::make_unique<Process>(*this);
  for (const auto& [name, node] : snapshot.nodes.objects) changeNode(name, [](api::Node&) {});
}

void World::changeNode(const std::string& name, const std::function<void(api::Node&)>& change) {
  api::Node& node = snapshot.nodes.objects.at(name);
  const api::Node before = node;
  change(node);
  process_->driver.note(&before, &node);
  process_->memory.gates.note(&before, &node);
}

void World::changePool(const std::string& name,
                       const std::function<void(MachineConfigPool&)>& change) {
  MachineConfigPool& pool = snapshot.pools.objects.at(name);
  const MachineConfigPool before = pool;
  change(pool);
  process_->driver.note(&before, &pool);
}

void World::addNode(const std::string& name, const std::string& role) {
  const size_t number = snapshot.nodes.objects.size();
  snapshot.nodes.objects[name] =
      readyNode(name, fmt::format("10.0.{}.{}", number / 250, number % 250 + 1));
  const std::string config = snapshot.pools.find(role)->current;
  changeNode(name, [&](api::Node& node) {
    node.labels["node-role.kubernetes.io/" + role] = "";
    node.config = {config, config, "Done"};
  });
}

void World::removeNode(const std::string& name) {
  const api::Node before = std::move(snapshot.nodes.objects.extract(name).mapped());
  process_->driver.note(&before, nullptr);
  process_->memory.gates.note(&before, nullptr);
}

void World::handOver() {
  for (const auto& entry : snapshot.pools.objects) {
    changePool(entry.first, [](MachineConfigPool& pool) { pool.target = pool.meta.name + "-new"; });
  }
  only(snapshot.kubeControllerManager, "cluster").conditions = {
      {"CloudControllerOwner", Truth::False}};
  only(snapshot.clusterOperators, "cloud-controller-manager").conditions = {
      {"CloudControllerOwner", Truth::True}};
  api::Workload& ccm = only(snapshot.openShiftCcmDeployments, "openstack-cloud-controller-manager");
  ccm.desired = ccm.existing = ccm.updated = ccm.available = 2;
  api::Lease& lease = only(snapshot.openShiftCcmLease, "cloud-controller-manager");
  lease.holder = "master-0";
  lease.duration = 137s;
}

void World::finishReboot(const std::string& name) {
  changeNode(name, [](api::Node& node) {
    node.config = {node.config.desired, node.config.desired, "Done"};
    node.ready = Truth::True;
  });
}

void World::switchAndSoak() {
  pass(spec.settle + 2s);
  ASSERT_TRUE(gateOn()) << hold();
  handOver();
  pass(spec.soak + 2s);
}

void World::runToEnd() {
  for (int round = 0; round < 30 && !status().ended(); ++round) {
    for (const std::string& name : released) {
      if (snapshot.nodes.find(name) != nullptr) finishReboot(name);
    }
    pass(spec.settle + 2s);
  }
}

void World::probe() {
  api::RouteEvidence& evidence = process_->evidence.front();
  if (route == Route::Hanging) {
    evidence.unansweredSince = evidence.unansweredSince.value_or(now_);
    return;
  }
  using Fault = api::ProbeResult::Fault;
  const api::ProbeResult result{.fault = route == Route::Healthy ? Fault::None : Fault::Eof};
  evidence = policy::recordProbe(evidence, {now_, now_}, result, 1s);
}

void World::pass(Duration time) {
  for (const Instant end = now_ + time; now_ < end; now_ += 1s) {
    if (ccmRenewsLease) {
      for (auto& [key, lease] : snapshot.openShiftCcmLease.objects) lease.renewed = wallNow();
    }
    probe();
    int decisions = 0;
    while (decideOnce()) ASSERT_LT(++decisions, 50) << "the migration does not come to rest";
  }
}

// True when it changed something.
bool World::decideOnce() {
  const auto& preflight = process_->preflight;
  const policy::MigrationFacts facts{now_,
                                     wallNow(),
                                     snapshot,
                                     baseline,
                                     process_->evidence,
                                     &discovery,
                                     preflight ? &*preflight : nullptr};
  const policy::Decision decision =
      policy::isActive(migration)
          ? policy::decide(migration, facts, process_->driver, process_->memory)
          : policy::decideAtRest(migration, wallNow());
  bool changed = std::exchange(migration.status, decision.status) != decision.status;
  if (changed) ++statusWrites;
  if (status().phase == api::Phase::Completed) {
    EXPECT_TRUE(migration.finalizers.empty()) << "no process need outlive the last step";
  }
  if (decision.preflightFrom && *decision.preflightFrom <= now_) {
    process_->preflight = {now_, blockers};
    changed = true;
  }
  if (!writesLand) return changed;
  confirmed_.clear();
  for (const policy::Action& action : decision.actions) apply(action);
  afterEachDecision();
  return changed || !decision.actions.empty();
}

void World::apply(const policy::Action& action) {
  if (const auto* finalizers = std::get_if<policy::SetFinalizers>(&action)) {
    migration.finalizers = finalizers->finalizers;
  } else if (const auto* save = std::get_if<policy::SaveBaseline>(&action)) {
    baseline.objects["baseline"] = save->record;
  } else if (const auto* pause = std::get_if<policy::PausePool>(&action)) {
    changePool(pause->pool.name, [&](MachineConfigPool& pool) {
      pool.paused = true;
      pool.ownAnnotations[std::string(api::kPausedByAnnotation)] = pause->by;
      if (!poolsSeePause) ++pool.meta.generation;
    });
  } else if (const auto* resume = std::get_if<policy::ResumePool>(&action)) {
    changePool(resume->pool.name, [](MachineConfigPool& pool) {
      pool.paused = false;
      pool.ownAnnotations.clear();
    });
  } else if (const auto* confirm = std::get_if<policy::ConfirmPool>(&action)) {
    confirmed_.push_back(confirm->pool.name);
  } else if (const auto* turn = std::get_if<policy::TurnGateOn>(&action)) {
    EXPECT_EQ(pausedPools().size(), snapshot.pools.objects.size());
    EXPECT_EQ(confirmed_, pausedPools()) << "a cache may not show a pool that was just resumed";
    api::FeatureGate& gate = only(snapshot.featureGate, "cluster");
    gate.featureSet = "CustomNoUpgrade";
    gate.custom = turn->gates;
  } else if (const auto* release = std::get_if<policy::SetDesiredConfig>(&action)) {
    EXPECT_TRUE(contains(status().batch, release->node.name)) << "the intention comes first";
    released.push_back(release->node.name);
    changeNode(release->node.name, [&](api::Node& node) {
      node.config.desired = release->config;
      node.config.state = "Working";
      node.ready = Truth::False;
    });
  }
}

bool World::gateOn() const { return policy::describePlatform(snapshot).gateOn; }

Strings World::pausedPools() const {
  Strings names;
  for (const auto& [name, pool] : snapshot.pools.objects) {
    if (pool.paused) names.push_back(name);
  }
  return names;
}

std::string World::hold() const {
  return status().held() ? findCondition(status().conditions, api::kHeld)->message : "";
}

std::vector<api::HistoryEntry> World::history(api::HistoryEntry::Kind kind) const {
  std::vector<api::HistoryEntry> entries = status().history;
  std::erase_if(entries, [&](const auto& entry) { return entry.kind != kind; });
  return entries;
}

WallTime World::wallNow() const { return WallTime(1'700'000'000s) + now_.time_since_epoch(); }

}  // namespace ccmigrate::testing
