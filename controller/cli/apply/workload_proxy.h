#pragma once

#include <string>

#include "config/proxy.h"
#include "controller/base/task.h"
#include "controller/base/text.h"

namespace ccmigrate::kube {
class Client;
}

namespace ccmigrate::apply {

struct WorkloadProxy {
  // URLs, with any credentials.
  std::string httpProxy;
  std::string httpsProxy;
  Strings noProxy;
  // PEM, or empty.
  std::string trustBundle;
};

// The proxy of the settings file, the environment or OpenShift, with the cluster's own ranges
// exempt. A kubeconfig's proxy-url leads into the cluster, not out, and so does not count.
// Throws Error when there is none.
Task<WorkloadProxy> findWorkloadProxy(kube::Client& client, config::ProxySources sources);

}  // namespace ccmigrate::apply
