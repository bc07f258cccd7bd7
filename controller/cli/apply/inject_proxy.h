#pragma once

#include <string>
#include <vector>

#include "controller/cli/apply/manifest.h"
#include "controller/kube/client.h"

namespace ccmigrate::apply {

struct WorkloadProxy {
  // URLs, with any credentials.
  std::string httpProxy;
  std::string httpsProxy;
  Strings noProxy;
  // PEM, or empty.
  std::string trustBundle;
};

// The names and ranges by which pods reach their own cluster, as far as the user may read them.
Task<Strings> clusterRanges(kube::Client& client);

// Gives each container of each workload the variables that it does not set itself. In each of their
// namespaces it adds a ConfigMap for the bundle, and a Secret for URLs that hold credentials.
// Throws Error for a bundle without certificates.
void injectProxy(std::vector<Manifest>& manifests, const WorkloadProxy& proxy,
                 const std::string& defaultNamespace);

}  // namespace ccmigrate::apply
