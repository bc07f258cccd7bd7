#pragma once

#include "tests/support/crds.h"

namespace ccmigrate::testing {

// Deletes what tests create, apart from namespaces and RBAC, and every CRD but `kept`.
void wipe(Api& api, const Crds& kept);

}  // namespace ccmigrate::testing
