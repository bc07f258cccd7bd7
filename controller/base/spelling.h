#pragma once

#include <string>
#include <string_view>

#include "controller/base/text.h"

namespace ccmigrate {

// How many letters must be added, dropped or replaced to make one text the other.
size_t editDistance(std::string_view a, std::string_view b);

// `; did you mean "check"?` when one of `known` is a slip of the fingers from `typed`, else
// nothing.
std::string suggestion(std::string_view typed, const Strings& known);

}  // namespace ccmigrate
