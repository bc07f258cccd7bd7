#pragma once

#include <memory>
#include <string>

#include "controller/base/task.h"
#include "controller/cli/machine_source.h"
#include "controller/cli/session.h"
#include "controller/runtime/election.h"
#include "reconcilers/operator_status.h"

namespace ccmigrate::cli {

struct OperatorOptions {
  // Links Machines and approves CSRs.
  bool approver = true;
  // Drives CloudMigrations.
  bool migrations = true;
  // Decides and counts, but writes nothing and takes no Lease.
  bool dryRun = false;
  // `run`, not `step`: it also follows OpenShift's proxy, and looks for stale bootstrap CAs.
  bool longRunning = false;
  bool leaderElect = true;
  runtime::LeaseOptions lease;
  MachineSource machines;
  // Approvals in flight at once.
  size_t parallelWrites = 16;
  reconcilers::OperatorStatusOptions status;
};

// The caches, the Lease and the reconcilers, as `run` and `step` use them.
class Operator {
 public:
  Operator(Session& session, OperatorOptions options);
  ~Operator();

  // Stands for the Lease and reconciles while it holds it, until `end` ends. Then it stops writing
  // and hands the Lease over.
  Task<void> runUntil(Task<void> end);
  // Whether the caches are synced.
  [[nodiscard]] bool ready() const;
  // They are filled while runUntil() runs, with or without the Lease.
  runtime::Caches& caches();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace ccmigrate::cli
