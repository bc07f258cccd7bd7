#pragma once

#include <optional>
#include <string>
#include <vector>

#include "controller/api/migration.h"
#include "controller/policy/preflight.h"

// The conditions of ccmigrate's own ClusterOperator.
namespace ccmigrate::policy {

// Longer than a watch takes to come back from an API server that restarts.
inline constexpr Duration kCachePatience = 30s;

struct OperatorFacts {
  // Every watched table.
  std::vector<const api::TableState*> tables;
  // For how long some table has been Unsynced or Damaged.
  Duration outOfStepFor{};
  const api::CloudMigration* migration = nullptr;
  // Nothing while it is not known whether the next upgrade switches the cloud provider.
  std::optional<bool> upgradeSwitches;
  // Of that upgrade, with what has been accepted. Nothing until it has run.
  const Preflight* preflight = nullptr;
  Strings accepted;
};

// Whether the next minor release makes this cluster's cloud provider external.
[[nodiscard]] bool nextMinorSwitches(const Platform& platform);

// Available, Progressing, Degraded and Upgradeable. What cannot be told yet stays as in `current`,
// so that a restart neither writes nor lets an upgrade through.
[[nodiscard]] api::Conditions operatorConditions(const OperatorFacts& facts,
                                                 const api::Conditions& current, WallTime now);

}  // namespace ccmigrate::policy
