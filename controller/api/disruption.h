#pragma once

#include <optional>

#include "controller/api/meta.h"
#include "controller/api/resource.h"

// What can stop a node's drain, or delete the node while it reboots.
namespace ccmigrate::api {

inline constexpr Resource kDisruptionBudgets{"policy", "v1", "poddisruptionbudgets",
                                             "PodDisruptionBudget", "v1beta1"};
inline constexpr Resource kOpenShiftHealthChecks{"machine.openshift.io", "v1beta1",
                                                 "machinehealthchecks", "MachineHealthCheck"};
inline constexpr Resource kClusterApiHealthChecks{
    "cluster.x-k8s.io", "v1beta2", "machinehealthchecks", "MachineHealthCheck", "v1beta1"};
inline constexpr Resource kClusterAutoscalers{"autoscaling.openshift.io", "v1",
                                              "clusterautoscalers", "ClusterAutoscaler"};

struct DisruptionBudget {
  Meta meta;
  int64_t disruptionsAllowed = 0;
  int64_t expectedPods = 0;
  int64_t currentHealthy = 0;
  int64_t desiredHealthy = 0;

  bool operator==(const DisruptionBudget&) const = default;
};

struct MachineHealthCheck {
  Meta meta;
  // How long a node may be other than Ready; nothing when the check ignores readiness.
  std::optional<Duration> notReadyTimeout;
  // Nothing until its controller has counted them.
  std::optional<int64_t> machines;
  // Paused, or allowed no unhealthy Machine: either way it deletes nothing.
  bool idle = false;

  bool operator==(const MachineHealthCheck&) const = default;
};

struct ClusterAutoscaler {
  Meta meta;
  bool scalesDown = true;

  bool operator==(const ClusterAutoscaler&) const = default;
};

void decode(JsonView json, DisruptionBudget& budget);
void decode(JsonView json, MachineHealthCheck& check);
void decode(JsonView json, ClusterAutoscaler& autoscaler);

}  // namespace ccmigrate::api
