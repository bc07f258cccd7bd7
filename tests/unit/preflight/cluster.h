#pragma once

#include <string>

#include "controller/policy/preflight.h"

namespace ccmigrate::testing {

// Healthy clusters, as YAML. Each has the Nodes master-0 and worker-0, at 10.0.0.10 and 10.0.0.11.
std::string openShiftOn(const std::string& platform, const std::string& version = "4.11.58");
// kubeadm 1.25, with a CCM already deployed.
std::string kubernetesOn(const std::string& provider);

// Fills the tables of the preflight as a cluster with these objects would. Each document of
// `changes` is a merge patch for the object of its kind and name, or a new object:
//   {kind: Node, name: worker-0, spec: {providerID: ""}}
void load(api::Snapshot& snapshot, const std::string& cluster, const std::string& changes = "");

// A month after the nodes have joined.
policy::PreflightInputs ordinaryInputs();

}  // namespace ccmigrate::testing
