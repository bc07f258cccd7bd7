#include "controller/policy/migration/rollout.h"

namespace ccmigrate::policy {

bool isInService(const api::Node& node) {
  return node.ready == api::Truth::True && !node.networkUnavailable &&
         !node.hasTaint(api::kUninitializedTaint);
}

void NodeRollout::set(const std::string& node, NodeState state, bool controlPlane) {
  if (stateOf(node) == NodeState::Switched) --progress_.switched;
  states_.erase(node);
  for (NameSet* index : {&waitingWorkers_, &updating_, &controlPlane_}) index->erase(node);

  if (state != NodeState::Apart) {
    states_.emplace(node, state);
    if (controlPlane) controlPlane_.insert(node);
    if (state == NodeState::Waiting && !controlPlane) waitingWorkers_.insert(node);
    if (state == NodeState::Updating) updating_.insert(node);
    if (state == NodeState::Switched) ++progress_.switched;
  }
  progress_.total = static_cast<int64_t>(states_.size());
  progress_.updating = static_cast<int64_t>(updating_.size());
}

NodeState NodeRollout::stateOf(const std::string& node) const {
  const auto found = states_.find(node);
  return found == states_.end() ? NodeState::Apart : found->second;
}

}  // namespace ccmigrate::policy
