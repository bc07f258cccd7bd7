#pragma once

#include "controller/api/snapshot.h"
#include "controller/policy/migration/driver.h"

namespace ccmigrate::policy {

// Switches with the feature gate. The pools stay paused throughout, so that a dead ccmigrate rolls
// nothing, and a node is released by setting its desiredConfig.
class OpenShiftDriver final : public Driver {
 public:
  // `ccmDaemonSets` are those of api::kOpenShiftCcmNamespace.
  OpenShiftDriver(const api::Snapshot& snapshot, const api::Table<api::Workload>& ccmDaemonSets)
      : snapshot_(snapshot), ccmDaemonSets_(ccmDaemonSets) {}

  // Every change of these two tables, from their first object on.
  void note(const api::Node* before, const api::Node* after);
  void note(const api::MachineConfigPool* before, const api::MachineConfigPool* after);

  [[nodiscard]] std::vector<const api::TableState*> tables() const override;
  [[nodiscard]] bool begun(const Situation& situation) const override;
  [[nodiscard]] Actions protect(const Situation& situation) const override;
  void remember(api::MigrationStatus& status) const override;
  [[nodiscard]] Concerns concerns(const Situation& situation) const override;
  [[nodiscard]] std::vector<Stage> stages(const Situation& situation) const override;
  [[nodiscard]] Work makeSwitch(const Situation& situation) const override;
  [[nodiscard]] Work handOver(const Situation& situation) const override;
  const NodeRollout& rollout(const Situation& situation) override;
  [[nodiscard]] Actions release(const Situation& situation, const Strings& nodes) const override;
  [[nodiscard]] NodeDelay delayOf(const api::Node& node) const override;
  [[nodiscard]] Actions finish(const Situation& situation) const override;
  [[nodiscard]] Retreat retreat(const Situation& situation) const override;

 private:
  [[nodiscard]] NodeState stateOf(const api::Node& node) const;

  const api::Snapshot& snapshot_;
  const api::Table<api::Workload>& ccmDaemonSets_;
  NodeRollout rollout_;
  NameSet changedNodes_;
  bool poolsChanged_ = true;
  // The pools whose target does not have the switch in it yet.
  NameSet unrendered_;
};

}  // namespace ccmigrate::policy
