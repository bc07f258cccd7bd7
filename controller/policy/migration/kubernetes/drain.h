#pragma once

#include <vector>

#include "controller/api/drain.h"
#include "controller/api/snapshot.h"
#include "controller/policy/concern.h"

namespace ccmigrate::policy {

// What stands between a cordoned node and an empty one, by the rules of
// `kubectl drain --ignore-daemonsets`.
struct Drain {
  // Pods that would be lost, or lose data, and are not accepted. While there are any, none goes.
  Concerns losses;
  std::vector<api::Meta> evictions;
  // Every pod that has yet to go, as "namespace/name".
  Strings remaining;
  // The PodDisruptionBudgets that keep some of them.
  Strings budgets;
};

struct DrainFacts {
  const api::Table<api::Tenant>& pods;
  const api::Table<api::Budget>& budgets;
  const api::Table<api::Workload>& daemonSets;
  const Strings& accepted;
};

[[nodiscard]] Drain planDrain(const api::Node& node, const DrainFacts& facts);

}  // namespace ccmigrate::policy
