#include "controller/policy/migration/openshift_handover.h"

#include <fmt/core.h>

#include "controller/policy/platform.h"

namespace ccmigrate::policy {
namespace {

using api::Truth;

constexpr std::string_view kOwner = "CloudControllerOwner";

Concern aboutCcm(std::string id, std::string message) {
  return {.id = std::move(id),
          .message = std::move(message),
          .remedy =
              fmt::format("See `oc -n {} get pods` and their logs.", api::kOpenShiftCcmNamespace)};
}

const api::Workload* ccmDeployment(const api::Snapshot& snapshot) {
  for (const auto& [key, deployment] : snapshot.openShiftCcmDeployments.objects) {
    if (deployment.meta.name.ends_with("-cloud-controller-manager")) return &deployment;
  }
  return nullptr;
}

Truth ownership(const api::OperatorStatus* status) {
  return status == nullptr ? Truth::Unknown : statusOf(status->conditions, kOwner);
}

}  // namespace

Concerns pendingHandshake(const api::Snapshot& snapshot) {
  const auto release = describePlatform(snapshot).openShiftRelease;
  if (release < Release{4, 10} || release > Release{4, 15}) return {};
  if (ownership(snapshot.kubeControllerManager.one()) != Truth::False) {
    return {{.id = "handover:kube-controller-manager",
             .message = "kube-controller-manager has not given up its cloud controllers",
             .remedy = "See `oc describe clusteroperator kube-controller-manager`."}};
  }
  if (ownership(snapshot.clusterOperators.find("cloud-controller-manager")) != Truth::True) {
    return {{.id = "handover:cloud-controller-manager",
             .message = "ClusterOperator cloud-controller-manager has not taken them over",
             .remedy = "See `oc describe clusteroperator cloud-controller-manager`."}};
  }
  return {};
}

Concerns idleCcm(const api::Snapshot& snapshot, WallTime now) {
  const api::Workload* deployment = ccmDeployment(snapshot);
  if (deployment == nullptr) {
    return {aboutCcm("ccm-down", "the cloud controller manager has no Deployment")};
  }
  if (deployment->available == 0) {
    return {aboutCcm("ccm-down", fmt::format("the cloud controller manager's Deployment {} has no "
                                             "available pod",
                                             deployment->meta.name))};
  }
  const api::Lease* lease = snapshot.openShiftCcmLease.one();
  if (lease == nullptr || lease->holder.empty() || lease->renewed + lease->duration < now) {
    return {aboutCcm("ccm-leaderless", "no cloud controller manager holds and renews its Lease")};
  }
  return {};
}

Concerns pendingCcmRollouts(const api::Snapshot& snapshot,
                            const api::Table<api::Workload>& daemonSets) {
  Concerns concerns;
  const auto await = [&](const api::Workload& workload, std::string_view kind) {
    if (workload.rolledOut()) return;
    concerns.push_back(aboutCcm("ccm-rollout:" + workload.meta.name,
                                fmt::format("{} {} has not rolled out", kind, workload.meta.name)));
  };
  // The replicas keep to different nodes, so a single node can run only one of them.
  const api::Infrastructure* infrastructure = snapshot.infrastructure.one();
  const bool single =
      infrastructure != nullptr && infrastructure->controlPlaneTopology == "SingleReplica";
  const api::Workload* deployment = ccmDeployment(snapshot);
  if (deployment != nullptr && !single) await(*deployment, "Deployment");
  for (const auto& [key, daemonSet] : daemonSets.objects) await(daemonSet, "DaemonSet");
  return concerns;
}

}  // namespace ccmigrate::policy
