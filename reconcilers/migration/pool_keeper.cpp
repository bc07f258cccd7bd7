#include "reconcilers/migration/pool_keeper.h"

#include "controller/base/log.h"
#include "controller/policy/migration/pools.h"

namespace ccmigrate::reconcilers {

PoolKeeper::PoolKeeper(const Context& context, std::function<void()> wake)
    : context_(context), wake_(std::move(wake)) {
  const auto onChange = [this](const api::FeatureGate*, const api::FeatureGate* gate) {
    noteGate(gate);
  };
  gate_ = context.cluster.caches.watch(context.snapshot.featureGate, onChange, wake_);
}

// Only a change counts: a cluster that is found with the gate on is left alone.
void PoolKeeper::noteGate(const api::FeatureGate* gate) {
  if (gate == nullptr) return;
  const bool changed =
      lastGate_ && (lastGate_->featureSet != gate->featureSet || lastGate_->custom != gate->custom);
  if (changed && !gateBefore_) gateBefore_ = lastGate_;
  lastGate_ = *gate;
  wake_();
}

void PoolKeeper::standBack() {
  // A change that comes as a migration is wound down is still judged afterwards.
  if (context_.snapshot.pools.complete() &&
      std::ranges::all_of(context_.snapshot.pools.objects,
                          [](const auto& entry) { return entry.second.paused; })) {
    gateBefore_.reset();
    gateTurnedOn_ = false;
  }
  mayHaveMarks_ = true;
  announced_.clear();
}

void PoolKeeper::judgeGate() {
  api::Snapshot& snapshot = context_.snapshot;
  if (!gateBefore_) return platform_.reset();
  if (!platform_) {
    platform_.emplace(wake_).add(context_.cluster.caches, snapshot.clusterVersion,
                                 snapshot.infrastructure);
  }
  if (!snapshot.clusterVersion.complete() || !snapshot.infrastructure.complete()) return;
  if (policy::gateWasTurnedOn(*gateBefore_, snapshot)) {
    log::warning("the feature gate was turned on by hand; pausing the pools and adopting it");
    gateTurnedOn_ = true;
  }
  gateBefore_.reset();
  platform_.reset();
}

policy::Actions PoolKeeper::tend(const api::Table<api::CloudMigration>& migrations) {
  api::Snapshot& snapshot = context_.snapshot;
  if (!lastGate_) return {};
  judgeGate();
  const auto marked = [](const auto& entry) { return !policy::markOf(entry.second).empty(); };
  if (pools_ && snapshot.pools.complete()) {
    mayHaveMarks_ = std::ranges::any_of(snapshot.pools.objects, marked);
  }
  if (!mayHaveMarks_ && !gateBefore_ && !gateTurnedOn_) {
    pools_.reset();
    return {};
  }
  if (!pools_) {
    pools_.emplace(wake_).add(context_.cluster.caches, snapshot.pools);
    wake_();
  }
  policy::Actions actions =
      policy::tendPools(snapshot, migrations, gateTurnedOn_, context_.clock.wallNow());
  const bool onlyOpens =
      actions.size() == 1 && std::holds_alternative<policy::OpenMigration>(actions.front());
  // The pools are told of even when the migration cannot be created.
  if (migrations.complete() && (actions.empty() || onlyOpens) && snapshot.pools.complete()) {
    announce(policy::poolsPausedByUs(snapshot));
  }
  return actions;
}

void PoolKeeper::announce(const Strings& paused) {
  if (std::exchange(announced_, paused) == paused || paused.empty()) return;
  const std::string warning = policy::pauseWarning(paused);
  log::warning("pools are paused, and no migration is running", {{"advice", warning}});
  for (const std::string& name : paused) {
    const api::MachineConfigPool& pool = *context_.snapshot.pools.find(name);
    context_.events.record({.resource = api::kMachineConfigPools,
                            .regarding = pool.meta,
                            .type = runtime::Event::Type::Warning,
                            .action = "Migrate",
                            .reason = "PoolPaused",
                            .note = warning});
  }
}

}  // namespace ccmigrate::reconcilers
