#pragma once

#include "controller/api/snapshot.h"
#include "controller/policy/concern.h"

// Whether OpenShift's cloud controller manager really runs. Its operator's conditions alone do not
// say so: none of them waits for a pod.
namespace ccmigrate::policy {

// What kube-controller-manager and the CCM's operator have still to agree.
[[nodiscard]] Concerns pendingHandshake(const api::Snapshot& snapshot);

// Why no CCM is at work: no pod is available, or none renews the Lease.
[[nodiscard]] Concerns idleCcm(const api::Snapshot& snapshot, WallTime now);

// The CCM's workloads that have not rolled out in full.
[[nodiscard]] Concerns pendingCcmRollouts(const api::Snapshot& snapshot,
                                          const api::Table<api::Workload>& daemonSets);

}  // namespace ccmigrate::policy
