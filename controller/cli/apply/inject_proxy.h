#pragma once

#include <string>
#include <vector>

#include "controller/cli/apply/manifest.h"
#include "controller/cli/apply/workload_proxy.h"

namespace ccmigrate::apply {

// Gives each container of each workload the variables that it does not set itself. In each of their
// namespaces it adds a ConfigMap for the bundle, and a Secret for URLs that hold credentials.
// Throws Error for a bundle without certificates.
void injectProxy(std::vector<Manifest>& manifests, const WorkloadProxy& proxy,
                 const std::string& defaultNamespace);

}  // namespace ccmigrate::apply
