#pragma once

#include <string>

#include "controller/base/task.h"

namespace ccmigrate::reconcilers {

struct Context;

struct OperatorStatusOptions {
  // Of the ClusterOperator. Empty keeps none.
  std::string name;
  std::string version;
  // Where the operator's pod runs, if it is one.
  std::string ns;
};

// On OpenShift, keeps a ClusterOperator that tells how the operator is doing. With `migrations` it
// also stops an upgrade that would switch the cloud provider past the preflight's blockers.
Task<void> runOperatorStatus(const Context& context, OperatorStatusOptions options,
                             bool migrations);

}  // namespace ccmigrate::reconcilers
