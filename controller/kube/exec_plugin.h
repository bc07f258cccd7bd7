#pragma once

#include <optional>
#include <string>

#include "config/kubeconfig.h"
#include "controller/base/task.h"
#include "controller/base/time.h"

namespace ccmigrate::kube {

struct ExecCredential {
  std::string token;
  // PEM.
  std::string certificate;
  std::string key;
  std::optional<WallTime> expiry;
};

// Runs the user's plugin without blocking the loop. Throws Error, which never repeats its output.
Task<ExecCredential> runExecPlugin(config::ClusterAccess access);

}  // namespace ccmigrate::kube
