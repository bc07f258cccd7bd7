#pragma once

#include <string>
#include <string_view>

#include "controller/base/text.h"

namespace ccmigrate {

// `; did you mean "check"?` when one of `known` is a slip of the fingers from `typed`, else
// nothing.
std::string suggestion(std::string_view typed, const Strings& known);

}  // namespace ccmigrate
