#pragma once

#include <cstddef>

#include "reconcilers/context.h"

namespace ccmigrate::reconcilers {

// Links Machines to Nodes and decides kubelet CSRs, with up to `parallelWrites` approvals in
// flight.
Task<void> runApprover(const Context& context, size_t parallelWrites);

}  // namespace ccmigrate::reconcilers
