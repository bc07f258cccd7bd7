#pragma once

#include <string>

#include "tests/support/control_plane.h"

namespace ccmigrate::testing {

inline constexpr const char* kOperatorUser = "system:serviceaccount:ccmigrate:ccmigrate";

// What a request does, as RBAC sees it.
struct Access {
  std::string verb;
  std::string group;
  // "nodes", or "pods/eviction".
  std::string resource;
  std::string ns;
  std::string name;
};

// Asks the API server's authorizer.
bool operatorMay(Api& api, const Access& access);

// Applies the roles and bindings that `install` would, waits until they are in force, and returns
// a kubeconfig with the ServiceAccount's token.
std::string installOperatorAccount(ControlPlane& plane);

}  // namespace ccmigrate::testing
