#pragma once

#include <vector>

#include "controller/cli/apply/manifest.h"
#include "controller/policy/preflight.h"

namespace ccmigrate::cli::check {

// Adds the CCMs among the manifests, and the cloud configurations in their Secrets and ConfigMaps.
// Throws Error when there is no CCM.
void addPlannedCcms(const std::vector<apply::Manifest>& manifests, policy::PreflightInputs& inputs);

}  // namespace ccmigrate::cli::check
