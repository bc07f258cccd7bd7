#pragma once

#include <string>

#include "controller/base/json.h"

namespace ccmigrate::testing {

// What the path and query of an API request name.
struct Target {
  // "machines.machine.openshift.io", or "nodes".
  std::string resource;
  std::string ns;
  std::string name;
  std::string subresource;
  StringMap query;

  static Target parse(std::string_view text);
  // By namespace, and by selectors of the forms a=b, a!=b, a and !a.
  [[nodiscard]] bool selects(JsonView object) const;
};

}  // namespace ccmigrate::testing
