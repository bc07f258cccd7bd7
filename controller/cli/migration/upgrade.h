#pragma once

#include "controller/cli/session.h"

namespace ccmigrate::cli {

// Records on the operator's ClusterOperator that these findings need not stop an upgrade, and says
// so. False, with nothing changed, unless that is stopping one or has these ids already.
Task<bool> acceptForUpgrade(Session& session, Strings ids);

}  // namespace ccmigrate::cli
