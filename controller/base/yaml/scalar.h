#pragma once

#include <optional>
#include <string_view>

#include "controller/base/json.h"

namespace ccmigrate::yaml {

// What an unquoted scalar means to kubectl (YAML 1.1), or nothing if it is plain text.
// Infinity and NaN come back as numbers, although JSON cannot hold them.
std::optional<Json> typedValue(std::string_view plain);

}  // namespace ccmigrate::yaml
