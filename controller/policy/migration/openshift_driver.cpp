#include "controller/policy/migration/openshift_driver.h"

#include <fmt/core.h>

#include "controller/policy/migration/openshift_handover.h"
#include "controller/policy/migration/pools.h"
#include "controller/policy/preflight.h"

namespace ccmigrate::policy {
namespace {

using api::MachineConfigPool;
using api::Phase;

// A CCM whose node reboots is replaced only when its Lease of 137 seconds has run out.
constexpr Duration kCcmFailover = 5min;
constexpr Duration kCcmRestart = 10s;
constexpr Duration kFirstRender = 1min;

std::string unrenderedId(const std::string& pool) { return "pool-unchanged:" + pool; }

Concern consent(const Platform& platform) {
  std::string remedy = "Do not turn it on in a cluster that has to be upgraded or supported.";
  if (platform.externalFrom) {
    remedy = fmt::format("To stay supported, upgrade to OpenShift {}, which switches by itself.",
                         platform.externalFrom->text());
  }
  return {.id = std::string(kGateForfeitsUpgrades),
          .message =
              "the feature gate cannot be turned off again, makes the cluster unsupported "
              "and blocks minor upgrades for good, and nobody has consented to that",
          .remedy = std::move(remedy)};
}

// What the target gives the kubelet decides. Where that cannot be read, a new name has to do.
bool lacksSwitch(const MachineConfigPool& pool, const api::Snapshot& snapshot,
                 const api::MigrationStatus& status) {
  const api::MachineConfig* target = snapshot.machineConfigs.find(pool.target);
  if (target != nullptr && !target->kubeletCloudProvider.empty()) {
    return target->kubeletCloudProvider != "external";
  }
  return pool.target == lookUp(status.configsBefore, pool.meta.name);
}

Actions resumeOurPools(const api::Snapshot& snapshot) {
  Actions actions;
  for (const auto& [name, pool] : snapshot.pools.objects) {
    if (!markOf(pool).empty()) actions.emplace_back(ResumePool{pool.meta});
  }
  return actions;
}

}  // namespace

void OpenShiftDriver::note(const api::Node* before, const api::Node* after) {
  changedNodes_.insert((after != nullptr ? after : before)->meta.name);
}

void OpenShiftDriver::note(const MachineConfigPool* before, const MachineConfigPool* after) {
  poolsChanged_ = poolsChanged_ || before == nullptr || after == nullptr ||
                  before->target != after->target || before->nodeSelector != after->nodeSelector;
}

std::vector<const api::TableState*> OpenShiftDriver::tables() const {
  return {&snapshot_.featureGate,
          &snapshot_.clusterVersion,
          &snapshot_.infrastructure,
          &snapshot_.pools,
          &snapshot_.machineConfigs,
          &snapshot_.nodes,
          &snapshot_.clusterOperators,
          &snapshot_.kubeControllerManager,
          &snapshot_.openShiftCcmDeployments,
          &snapshot_.openShiftCcmLease,
          &ccmDaemonSets_};
}

bool OpenShiftDriver::begun(const Situation& situation) const {
  if (situation.status.phase >= Phase::Handover && situation.status.phase <= Phase::Nodes) {
    return true;
  }
  if (snapshot_.clusterVersion.one() == nullptr || snapshot_.infrastructure.one() == nullptr) {
    return false;
  }
  const Platform platform = describePlatform(snapshot_);
  return platform.gateOn && platform.gateEffect == GateEffect::Switches;
}

Actions OpenShiftDriver::protect(const Situation& situation) const {
  if (!snapshot_.pools.readable()) return {};
  Actions actions;
  for (const auto& [name, pool] : snapshot_.pools.objects) {
    if (pool.paused && markOf(pool) != kPausedForAdoption) continue;
    const std::string_view since = lookUp(pool.ownAnnotations, api::kPausedAtAnnotation);
    actions.emplace_back(PausePool{pool.meta, std::string(kPausedForMigration),
                                   pool.paused ? std::string(since) : formatTime(situation.now)});
  }
  return actions;
}

void OpenShiftDriver::remember(api::MigrationStatus& status) const {
  status.configsBefore.clear();
  const bool gateOn = describePlatform(snapshot_).gateOn;
  // Rendering takes seconds and the handshake minutes, so after it every target has the switch.
  if (gateOn && pendingHandshake(snapshot_).empty()) return;
  for (const auto& [name, pool] : snapshot_.pools.objects) {
    status.configsBefore[name] = gateOn ? pool.current : pool.target;
  }
}

Concerns OpenShiftDriver::concerns(const Situation& situation) const {
  const Platform platform = describePlatform(snapshot_);
  if (!platform.gateOn && situation.status.phase <= Phase::Switch) {
    if (platform.gateEffect != GateEffect::Switches) {
      return {{.id = "gate",
               .message = fmt::format("the feature gate switches nothing on this cluster ({} {})",
                                      platform.name, platform.version),
               .remedy = "There is nothing to migrate; `ccmigrate check` says why.",
               .acceptable = false}};
    }
    return {consent(platform)};
  }
  if (situation.status.phase < Phase::Soak) return {};

  Concerns concerns = idleCcm(snapshot_, situation.now);
  const bool controlPlaneReboots =
      std::ranges::any_of(situation.status.batch,
                          [&](const auto& node) { return rollout_.controlPlane().contains(node); });
  for (Concern& concern : concerns) {
    concern.patience = controlPlaneReboots ? kCcmFailover : kCcmRestart;
  }
  for (const auto& [name, pool] : snapshot_.pools.objects) {
    if (!pool.target.empty()) continue;
    concerns.push_back(
        {.id = "pool-unrendered:" + name,
         .message = fmt::format("MachineConfigPool {} has no rendered configuration", name),
         .remedy = fmt::format("See `oc describe mcp {}`.", shellWord(name)),
         .patience = kFirstRender});
  }
  return concerns;
}

std::vector<Stage> OpenShiftDriver::stages(const Situation& /*situation*/) const {
  return {{.title = "pause the pools and turn the feature gate on"}};
}

Work OpenShiftDriver::makeSwitch(const Situation& /*situation*/) const {
  if (describePlatform(snapshot_).gateOn) return {};
  Work work;
  const auto await = [&](std::string id, std::string message, std::string_view what) {
    work.awaited.push_back({.id = std::move(id),
                            .message = std::move(message),
                            .remedy = fmt::format("See `oc describe clusteroperator {}`.", what),
                            .acceptable = false});
  };
  if (snapshot_.pools.objects.empty()) {
    await("pools", "there is no MachineConfigPool to pause", "machine-config");
  }
  for (const auto& [name, pool] : snapshot_.pools.objects) {
    work.actions.emplace_back(ConfirmPool{pool.meta});
    if (pool.paused && pool.observedGeneration >= pool.meta.generation) continue;
    await("pool-pause:" + name,
          fmt::format("the machine-config operator has not seen that pool {} is paused", name),
          "machine-config");
  }
  const auto gates = gatesWithExternalProvider(snapshot_);
  if (!gates) {
    await("gates", "the FeatureGate does not list the gates in force, which must be kept",
          "config-operator");
  }
  if (!work.awaited.empty()) return {.awaited = std::move(work.awaited)};
  work.actions.emplace_back(TurnGateOn{snapshot_.featureGate.one()->meta, *gates});
  return work;
}

Work OpenShiftDriver::handOver(const Situation& situation) const {
  Work work{.awaited = pendingHandshake(snapshot_)};
  append(work.awaited, idleCcm(snapshot_, situation.now));
  append(work.awaited, pendingCcmRollouts(snapshot_, ccmDaemonSets_));
  for (const std::string& name : unrendered_) {
    if (snapshot_.pools.find(name)->machineCount == 0) continue;
    work.awaited.push_back(
        {.id = unrenderedId(name),
         .message = fmt::format("MachineConfigPool {} has no configuration with the switch", name),
         .remedy = fmt::format("See `oc describe mcp {}`. Accepting it says that the pool's target "
                               "has the switch already.",
                               shellWord(name))});
  }
  return work;
}

const NodeRollout& OpenShiftDriver::rollout(const Situation& situation) {
  const bool switched = begun(situation) && situation.status.baselineTaken != WallTime();
  NameSet unrendered;
  for (const auto& [name, pool] : snapshot_.pools.objects) {
    const bool asBefore = lacksSwitch(pool, snapshot_, situation.status) &&
                          !isAccepted(situation.spec.accept, unrenderedId(name));
    if (!switched || asBefore || pool.target.empty()) unrendered.insert(name);
  }
  if (std::exchange(poolsChanged_, false) || unrendered != unrendered_) {
    unrendered_ = std::move(unrendered);
    for (const auto& [name, node] : snapshot_.nodes.objects) changedNodes_.insert(name);
  }
  for (const std::string& name : std::exchange(changedNodes_, {})) {
    const api::Node* node = snapshot_.nodes.find(name);
    rollout_.set(name, node != nullptr ? stateOf(*node) : NodeState::Apart,
                 node != nullptr && node->isControlPlane());
  }
  return rollout_;
}

NodeState OpenShiftDriver::stateOf(const api::Node& node) const {
  const MachineConfigPool* pool = poolOf(snapshot_, node);
  if (pool == nullptr) return NodeState::Apart;
  const api::NodeConfig& config = node.config;
  if (!config.desired.empty() && config.desired != config.current) return NodeState::Updating;
  if (unrendered_.contains(pool->meta.name) || config.current != pool->target) {
    return NodeState::Waiting;
  }
  return config.state == "Done" ? NodeState::Switched : NodeState::Updating;
}

Actions OpenShiftDriver::release(const Situation& /*situation*/, const Strings& nodes) const {
  Actions actions;
  NameSet confirmed;
  for (const std::string& name : nodes) {
    const api::Node& node = *snapshot_.nodes.find(name);
    const MachineConfigPool& pool = *poolOf(snapshot_, node);
    if (unrendered_.contains(pool.meta.name)) continue;
    if (confirmed.insert(pool.meta.name).second) actions.emplace_back(ConfirmPool{pool.meta});
    actions.emplace_back(SetDesiredConfig{node.meta, pool.target});
  }
  return actions;
}

NodeDelay OpenShiftDriver::delayOf(const api::Node& node) const {
  const api::NodeConfig& config = node.config;
  NodeDelay delay{.remedy = fmt::format("See `oc describe node {}` and the log of its "
                                        "machine-config daemon.",
                                        shellWord(node.meta.name))};
  if (config.state == "Degraded" || config.state == "Unreconcilable") {
    delay.cause = fmt::format("is {}: {}", config.state, shorten(config.reason, 300));
    delay.failed = true;
  } else if (node.ready != api::Truth::True) {
    delay.cause = "is rebooting, and not Ready";
  } else if (config.state == "Working") {
    delay.cause = "is being drained or updated";
  } else if (config.desired != config.current) {
    delay.cause = "has been released, but has not begun its update";
  } else {
    delay.cause = "is back, but has no network or is not initialized";
  }
  return delay;
}

Actions OpenShiftDriver::finish(const Situation& /*situation*/) const {
  return resumeOurPools(snapshot_);
}

Retreat OpenShiftDriver::retreat(const Situation& situation) const {
  if (!begun(situation)) {
    Retreat retreat{.work = {.actions = resumeOurPools(snapshot_)},
                    .message = "aborted before the gate was turned on; the cluster is as it was"};
    const api::FeatureGate* gate = snapshot_.featureGate.one();
    if (!retreat.work.actions.empty() && gate != nullptr) {
      retreat.work.actions.insert(retreat.work.actions.begin(), FenceGate{gate->meta});
    }
    return retreat;
  }
  const api::NodeProgress nodes = rollout_.progress();
  std::string message =
      fmt::format("frozen half-way: the feature gate is on for good, and {} of {} are switched",
                  nodes.switched, countOf(static_cast<size_t>(nodes.total), "node"));
  if (const NameSet& updating = rollout_.updating(); !updating.empty()) {
    message +=
        fmt::format("; {} will finish rebooting", joinSome({updating.begin(), updating.end()}));
  }
  const Strings paused = poolsPausedByUs(snapshot_);
  return {.message =
              paused.empty() ? message : fmt::format("{}. {}", message, pauseWarning(paused))};
}

}  // namespace ccmigrate::policy
