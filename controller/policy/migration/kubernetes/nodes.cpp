// A node's way: cordoned, drained, labelled for the administrator's tool, annotated by it, and
// uncordoned once the gates have passed. Each point is marked on the Node itself.

#include <fmt/core.h>

#include "controller/policy/migration/ids.h"
#include "controller/policy/migration/kubernetes/driver.h"

namespace ccmigrate::policy {
namespace {

// Each takes a watch, and so a connection. The rest of a batch waits, cordoned.
constexpr size_t kMostDrainsAtOnce = 32;
// The gates are asked again after this many.
constexpr size_t kMostEvictionsAtOnce = 16;
constexpr Release kEvictionV1From{1, 22};

bool isSwitched(const api::Node& node) {
  return lookUp(node.ownAnnotations, api::kSwitchedAnnotation) == "true";
}

bool isLabelled(const api::Node& node) {
  return lookUp(node.labels, api::kBatchLabel) == api::kCurrentBatch;
}

bool isMarked(const api::Node& node) {
  return isLabelled(node) || node.ownAnnotations.contains(api::kReleasedAtAnnotation);
}

bool isLeftOut(const std::string& node, const Situation& situation) {
  return contains(situation.spec.accept, stuckId(node));
}

}  // namespace

void KubernetesDriver::note(const api::Node* before, const api::Node* after) {
  const std::string& name = (after != nullptr ? after : before)->meta.name;
  marked_.erase(name);
  switched_.erase(name);
  if (after == nullptr) return rollout_.set(name, NodeState::Apart, false);
  if (isMarked(*after)) marked_.insert(name);
  if (isSwitched(*after)) switched_.insert(name);
  const NodeState pending = isMarked(*after) ? NodeState::Updating : NodeState::Waiting;
  rollout_.set(name, isSwitched(*after) ? NodeState::Switched : pending, after->isControlPlane());
}

const NodeRollout& KubernetesDriver::rollout(const Situation& situation) {
  if (!owners_) owners_.emplace(snapshot_, tables_.leases);
  planDrains(situation);
  return rollout_;
}

void KubernetesDriver::planDrains(const Situation& situation) {
  NameSet draining;
  for (const std::string& name : rollout_.updating()) {
    const api::Node& node = *snapshot_.nodes.find(name);
    // Pods are listed only after the cordon, so that none slips in unseen.
    if (node.unschedulable && !isLabelled(node) && !isLeftOut(name, situation) &&
        draining.size() < kMostDrainsAtOnce) {
      draining.insert(name);
    }
  }
  watchPods_(draining);
  drains_.clear();
  for (const auto& [name, pods] : tables_.pods) {
    if (!pods.complete()) continue;
    drains_[name] = planDrain(*snapshot_.nodes.find(name),
                              {pods, tables_.budgets, snapshot_.daemonSets, situation.spec.accept});
  }
}

Concerns KubernetesDriver::drainConcerns() const {
  Concerns concerns;
  for (const auto& [name, pods] : tables_.pods) append(concerns, unreadable({&pods}));
  for (const auto& [name, drain] : drains_) append(concerns, drain.losses);
  return concerns;
}

Actions KubernetesDriver::release(const Situation& situation, const Strings& nodes) const {
  // Not even by force: until then nothing would keep an external kubelet's addresses.
  if (!owners_->cloudNodeIsOn()) return {};
  Actions actions;
  for (const std::string& name : nodes) {
    const api::Node& node = *snapshot_.nodes.find(name);
    actions.emplace_back(CordonNode{.node = node.meta,
                                    .at = formatTime(situation.now),
                                    .cordoned = node.unschedulable,
                                    .forced = name == situation.status.forced});
  }
  return actions;
}

Actions KubernetesDriver::tend(const Situation& situation, bool calm) const {
  Actions actions;
  size_t evictions = 0;
  // The pods that a budget waits for may have room only on the nodes of this batch that are done.
  const bool roomIsShort = calm && std::ranges::any_of(drains_, [](const auto& drain) {
                             return !drain.second.budgets.empty();
                           });
  for (const std::string& name : marked_) {
    const api::Node& node = *snapshot_.nodes.find(name);
    const bool forced = node.ownAnnotations.contains(api::kForcedAnnotation);
    const auto drain = drains_.find(name);
    if (isSwitched(node) || isLeftOut(name, situation)) {
      if (isLabelled(node)) {
        actions.emplace_back(LabelNode{node.meta, false});
      } else if (roomIsShort && isInService(node)) {
        std::ranges::move(readmit({name}), std::back_inserter(actions));
      }
    } else if (situation.spec.paused || !(calm || forced) || isLabelled(node)) {
      continue;
    } else if (!node.unschedulable) {
      actions.emplace_back(
          CordonNode{.node = node.meta, .at = formatTime(situation.now), .forced = forced});
    } else if (drain != drains_.end()) {
      if (drain->second.remaining.empty()) actions.emplace_back(LabelNode{node.meta, true});
      // Kubelets are never newer than the API server, which still takes the older version.
      const bool beta = Release::parse(node.kubeletVersion) < kEvictionV1From;
      for (const api::Meta& pod : drain->second.evictions) {
        if (++evictions <= kMostEvictionsAtOnce) actions.emplace_back(EvictPod{pod, beta});
      }
    }
  }
  return actions;
}

NodeDelay KubernetesDriver::delayOf(const api::Node& node) const {
  if (isSwitched(node)) {
    return {"has been switched, and is not back in service", "See its kubelet's log."};
  }
  if (isLabelled(node)) {
    return {fmt::format("is drained and labelled {}={}, and waits for your tool to restart its "
                        "kubelet with --cloud-provider=external and annotate it {}=true",
                        api::kBatchLabel, api::kCurrentBatch, api::kSwitchedAnnotation),
            "Run the tool."};
  }
  const auto drain = drains_.find(node.meta.name);
  if (drain == drains_.end() || drain->second.remaining.empty()) {
    return {"is cordoned, and waits for its turn", "See what else holds the migration."};
  }
  std::string cause = "is being drained of " + joinSome(drain->second.remaining);
  if (!drain->second.budgets.empty()) {
    cause += fmt::format("; PodDisruptionBudget {} allows no eviction now",
                         joinSome(drain->second.budgets));
  }
  return {std::move(cause), "Give those pods room elsewhere, or relax their budget."};
}

Actions KubernetesDriver::readmit(const Strings& nodes) const {
  Actions actions;
  for (const std::string& name : nodes) {
    if (!marked_.contains(name)) continue;
    const api::Node& node = *snapshot_.nodes.find(name);
    actions.emplace_back(
        ReadmitNode{node.meta, node.ownAnnotations.contains(api::kCordonedAnnotation)});
  }
  return actions;
}

Actions KubernetesDriver::finish(const Situation& /*situation*/) const {
  return readmit({marked_.begin(), marked_.end()});
}

}  // namespace ccmigrate::policy
