#pragma once

#include <string>

#include "controller/cli/guard/report.h"
#include "controller/cli/session.h"
#include "controller/policy/guard/judge.h"

namespace ccmigrate::cli {

struct GuardPlan {
  Strings command;
  // For /bin/sh. May be empty.
  std::string undo;
  policy::GuardRules rules;
};

// Baseline, command, rollout, soak and, after a regression, the undo. It prints its progress and,
// unless the output is JSON, the findings. Throws Error only before the command has started.
Task<GuardReport> runGuarded(Session& session, GuardPlan plan);

}  // namespace ccmigrate::cli
