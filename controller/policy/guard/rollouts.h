#pragma once

#include <map>
#include <string>
#include <vector>

#include "controller/api/snapshot.h"
#include "controller/policy/gates.h"

// What a guarded command has set in motion. It is read from the tables deployments, daemonSets,
// staticPods, clusterVersion, pools and nodes.
namespace ccmigrate::policy {

// What is meant to run.
struct Revision {
  // Changes whenever a rollout starts.
  std::string token;
  // For a person: the images, or the version.
  std::string text;

  bool operator==(const Revision&) const = default;
};
// By object, of each CCM, each MachineConfigPool and the ClusterVersion.
using Revisions = std::map<std::string, Revision>;

struct Rollout {
  enum class Kind { Ccm, Pool, Upgrade };

  Kind kind = Kind::Ccm;
  // "deployment/kube-system/openstack-cloud-controller-manager".
  std::string object;
  // "1 of 2 pods updated, 1 available". It changes when the rollout gets further.
  std::string progress;
  // Why OpenShift does not start the upgrade.
  std::string refusal;
};

struct Motion {
  Revisions revisions;
  // What has been given a new revision, and has not finished moving to it.
  std::vector<Rollout> rollouts;
  // The nodes that the machine-config operator is working on.
  NameSet rebooting;
};

[[nodiscard]] Motion motionSince(const Revisions& before, const api::Snapshot& snapshot);

}  // namespace ccmigrate::policy
