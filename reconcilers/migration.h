#pragma once

#include "controller/base/task.h"
#include "controller/runtime/writer.h"

namespace ccmigrate::reconcilers {

struct Context;

// Drives the CloudMigration, and adopts a feature gate that someone turns on by hand. Without a
// migration it watches only those two objects.
Task<void> runMigrations(const Context& context);

// Creates the CRD of CloudMigration. It is a Conflict when the cluster has it already.
runtime::Write createMigrationCrd();

}  // namespace ccmigrate::reconcilers
