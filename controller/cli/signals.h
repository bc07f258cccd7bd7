#pragma once

#include "controller/base/task.h"

namespace ccmigrate::cli {

// Ends at SIGINT or SIGTERM. Once it has, a second one kills the process as usual.
Task<void> untilInterrupted();

}  // namespace ccmigrate::cli
