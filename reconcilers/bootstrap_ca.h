#pragma once

#include "controller/api/bootstrap.h"
#include "controller/base/task.h"

namespace ccmigrate::kube {
class Client;
}

namespace ccmigrate::reconcilers {

struct Context;

// Reads each object by name, so it needs no right to list Secrets. A table that cannot be read says
// so itself.
Task<void> fetchBootstrapTrust(kube::Client& client, api::BootstrapTrust& trust);

// Keeps the metric of stale bootstrap CAs true.
Task<void> runBootstrapCaCheck(const Context& context);

}  // namespace ccmigrate::reconcilers
