#pragma once

#include <string>
#include <string_view>

#include "controller/base/json.h"

// Fills the Mustache templates of this folder from JSON. Every value is escaped for its format.
namespace ccmigrate::cli::render {

// One page that loads nothing, with `name`.html inside page.html. `values` has a "title".
std::string html(std::string_view name, JsonView values);
std::string markdown(std::string_view name, JsonView values);

}  // namespace ccmigrate::cli::render
