#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "controller/base/clock.h"
#include "tests/bench/fleet.h"

namespace ccmigrate::testing::bench {

// By the names in docs/performance.md.
using Figures = std::map<std::string, double>;

double median(std::vector<double> values);

// One run: the floor, then a new operator on the same work. It leaves the fleet as it found it.
class Trial {
 public:
  Trial(Fleet& fleet, size_t samples) : fleet_(fleet), samples_(samples) {}

  Task<Figures> run();

 private:
  enum class Approver { Floor, Operator };

  Task<void> measure();
  Task<void> measureBoth();
  Task<void> watchApprovals();
  Task<void> untilApproved(size_t count);
  Task<void> fileBoth(size_t number);
  Task<void> approveUnchecked(Json csr);
  Task<void> measureFloor();
  Task<void> measureOperator();
  Task<double> medianLatency(Approver approver);
  Task<void> measureLateAddress();
  Task<void> removeApproved();

  Fleet& fleet_;
  size_t samples_;
  SystemClock clock_;
  Figures figures_;
  std::vector<Json> floorCsrs_;
  // Those that the watch has shown as approved, and that still exist.
  std::set<std::string> approved_;
  Instant lastApproval_;
  bool watching_ = false;
  Signal changed_;
};

}  // namespace ccmigrate::testing::bench
