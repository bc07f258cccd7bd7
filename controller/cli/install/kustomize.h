#pragma once

#include <string>
#include <vector>

#include "controller/cli/apply/manifest.h"

namespace ccmigrate::install {

// What `kubectl kustomize` makes of these embedded folders: a base, then components. It knows only
// what config/deploy uses, and a test holds it to kubectl's result.
std::vector<apply::Manifest> kustomize(const Strings& folders);

}  // namespace ccmigrate::install
