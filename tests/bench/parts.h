#pragma once

#include "tests/bench/figures.h"
#include "tests/bench/fleet.h"

namespace ccmigrate::testing::bench {

struct Effort {
  int runs = 3;
  // Single CSRs that are timed in one run.
  int samples = 50;
  // How long one run watches an operator that is left to itself.
  Duration window = 3s;
};

// Each adds the figures of `effort.runs` runs.
Task<void> measureApproval(Fleet& fleet, Effort effort, Figures& figures);
Task<void> measureIdle(Fleet& fleet, Effort effort, Figures& figures);
Task<void> measureCommands(Fleet& fleet, Effort effort, Figures& figures);
// These two leave the cluster changed, so they come last.
Task<void> measureMigration(Fleet& fleet, Effort effort, Figures& figures);
Task<void> measureApply(Fleet& fleet, Effort effort, Figures& figures);

// Times a command that changes nothing, and kubectl's counterpart.
void compareWithKubectl(Fleet& fleet, const Strings& ours, const Strings& theirs, Figures& figures);

}  // namespace ccmigrate::testing::bench
