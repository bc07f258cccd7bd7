#pragma once

#include <string>
#include <vector>

#include "controller/cli/command.h"

namespace ccmigrate::api {
struct Snapshot;
}
namespace ccmigrate::kube {
class Client;
}

namespace ccmigrate::cli {

// Which Machines count, and where they are. The flags are those of OpenShift's approver.
struct MachineSource {
  // For a hosted control plane: the cluster that has the Machines, and the one that has all else.
  // Empty means the cluster of the global flags.
  std::string managementKubeconfig;
  std::string workloadKubeconfig;
  std::string ns;
  // GROUP or GROUP/VERSION. Empty means both APIs.
  Strings apis;
  std::string deprecatedGroup;

  std::vector<Option> options();
  kube::Client& management(Session& session) const;
  kube::Client& workload(Session& session) const;
  // Narrows the two Machine tables, which then refer to this object. Throws Error.
  void select(api::Snapshot& snapshot) const;
};

}  // namespace ccmigrate::cli
