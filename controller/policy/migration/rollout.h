#pragma once

#include <map>
#include <string>

#include "controller/api/migration.h"
#include "controller/policy/gates.h"

namespace ccmigrate::policy {

enum class NodeState {
  // It is gone, or the driver has nothing to do with it.
  Apart,
  Waiting,
  // It has been released, by anyone, and is not done.
  Updating,
  Switched,
};

// Whether pods can run there, a cordon aside.
[[nodiscard]] bool isInService(const api::Node& node);

// Where each node stands, indexed so that no question needs a walk over the cluster.
class NodeRollout {
 public:
  void set(const std::string& node, NodeState state, bool controlPlane);

  [[nodiscard]] NodeState stateOf(const std::string& node) const;
  [[nodiscard]] const NameSet& waitingWorkers() const { return waitingWorkers_; }
  [[nodiscard]] const NameSet& updating() const { return updating_; }
  // In any state but Apart.
  [[nodiscard]] const NameSet& controlPlane() const { return controlPlane_; }
  [[nodiscard]] api::NodeProgress progress() const { return progress_; }

 private:
  std::map<std::string, NodeState, std::less<>> states_;
  NameSet waitingWorkers_;
  NameSet updating_;
  NameSet controlPlane_;
  api::NodeProgress progress_;
};

}  // namespace ccmigrate::policy
