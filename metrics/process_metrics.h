#pragma once

#include <string>

#include "metrics/registry.h"

namespace ccmigrate::metrics {

// Reports this process's version, CPU time, memory and descriptors for as long as the result lives.
[[nodiscard]] Subscription reportProcess(Registry& registry, const std::string& version);

}  // namespace ccmigrate::metrics
