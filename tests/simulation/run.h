#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "controller/base/text.h"

namespace ccmigrate::testing::simulation {

struct Result {
  std::optional<std::string> violation;
  // Empty unless it was asked for.
  Strings trace;
  // Changes that the API server stored.
  size_t changes = 0;
};

// One migration, from its start through a storm of faults to its end. A seed always goes the same
// way.
Result runSeed(uint64_t seed, bool traced);

}  // namespace ccmigrate::testing::simulation
