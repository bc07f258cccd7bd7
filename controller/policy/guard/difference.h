#pragma once

#include <string>
#include <vector>

#include "controller/api/baseline.h"
#include "controller/policy/guard/rollouts.h"

namespace ccmigrate::policy {

// A cluster before or after a guarded command.
struct Picture {
  Revisions revisions;
  api::Baseline cluster;
  // By the route's name: why it fails, or nothing.
  StringMap routeFaults;
};

struct Difference {
  // "node/worker-1".
  std::string object;
  // "first InternalIP".
  std::string aspect;
  std::string before;
  std::string after;

  bool operator==(const Difference&) const = default;
};

// All that differs, harmful or not: first what the command changed, then what followed.
[[nodiscard]] std::vector<Difference> differences(const Picture& before, const Picture& after);

}  // namespace ccmigrate::policy
