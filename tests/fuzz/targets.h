#pragma once

#include <string_view>
#include <vector>

#include "controller/base/text.h"

namespace ccmigrate::testing {

// One of our own parsers, with what must be true of it on any input. libFuzzer and the seeded
// mutation test both run these.
struct FuzzTarget {
  std::string_view name;
  // Sound inputs to start from.
  Strings samples;
  // Throws Error to refuse the input. Any other exception is a fault.
  void (*run)(std::string_view input);
};

const std::vector<FuzzTarget>& fuzzTargets();

}  // namespace ccmigrate::testing
