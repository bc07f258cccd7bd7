#pragma once

#include <optional>
#include <string>
#include <vector>

#include "controller/api/migration.h"
#include "controller/policy/concern.h"
#include "controller/policy/managers.h"
#include "controller/policy/migration/kubernetes/flags.h"
#include "controller/policy/platform.h"

namespace ccmigrate::policy {

// Azure does the work of `cloud-node` in a DaemonSet of its own.
[[nodiscard]] bool isCloudNodeManager(const api::PodSpec& pod);

// Who runs the cloud's controllers, by the managers' flags and their Leases. Build it anew when
// staticPods, deployments or daemonSets change.
class Owners {
 public:
  // `leases` are those of kube-system.
  Owners(const api::Snapshot& snapshot, const api::Table<api::Lease>& leases);

  [[nodiscard]] const std::vector<Manager>& kcms() const { return kcms_; }
  // Those that have pods, or are about to.
  [[nodiscard]] const std::vector<Manager>& ccms() const { return ccms_; }
  [[nodiscard]] bool cloudNodeIsOn() const;
  // Whether this release still has the provider that the plan would go back to.
  [[nodiscard]] bool canRestore(const api::ManagerPlan& plan) const;

  [[nodiscard]] api::ManagerPlan plan() const;

  // Two managers that would both run a cloud loop.
  [[nodiscard]] Concerns rivals(WallTime now) const;
  // Until every host has a ready pod, one leads, and it has the migration's Lease if it asks for
  // it.
  [[nodiscard]] Concerns idleKcm(const api::ManagerPlan& plan, WallTime now) const;
  // Until a CCM leads, with the migration's Lease too if `ownsLoops` and it asks for it.
  [[nodiscard]] Concerns idleCcm(bool ownsLoops, WallTime now) const;
  [[nodiscard]] Concerns ccmRollouts() const;
  // Whether something holds the CCM's usual Lease.
  [[nodiscard]] bool ccmLeaseIsHeld(WallTime now) const;

 private:
  [[nodiscard]] const api::Workload* workloadOf(const Manager& manager) const;
  [[nodiscard]] bool isReady(const Manager& pod) const;
  [[nodiscard]] std::optional<Release> releaseOf(const Manager& kcm) const;
  // Empty unless the Lease is being renewed.
  [[nodiscard]] std::string holderOf(std::string_view key, WallTime now) const;

  const api::Snapshot& snapshot_;
  const api::Table<api::Lease>& leases_;
  std::vector<Manager> kcms_;
  std::vector<Manager> ccms_;
  Strings nodeManagers_;
};

}  // namespace ccmigrate::policy
