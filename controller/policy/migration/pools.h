#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "controller/api/migration.h"
#include "controller/api/snapshot.h"
#include "controller/policy/migration/actions.h"

// The pauses that ccmigrate puts on MachineConfigPools, inside a migration and outside one.
namespace ccmigrate::policy {

// Values of api::kPausedByAnnotation.
inline constexpr std::string_view kPausedForMigration = "cloudmigration/cluster";
// It also records the intention to create the migration, which may take a CRD and some time.
inline constexpr std::string_view kPausedForAdoption = "adoption";

// Empty when the pool has no mark of ours.
[[nodiscard]] std::string_view markOf(const api::MachineConfigPool& pool);
[[nodiscard]] Strings poolsPausedByUs(const api::Snapshot& snapshot);
// As the machine-config operator sees it. Null when it would leave the node alone.
[[nodiscard]] const api::MachineConfigPool* poolOf(const api::Snapshot& snapshot,
                                                   const api::Node& node);
// What to tell a person who is left with these pools paused.
[[nodiscard]] std::string pauseWarning(const Strings& pools);

// Whether the FeatureGate's spec has gone from `before` to one that switches this cluster.
[[nodiscard]] bool gateWasTurnedOn(const api::FeatureGate& before, const api::Snapshot& snapshot);

// For a cluster without an active migration: adopts a gate that was turned on by hand, and drops
// our marks from pools that someone has resumed.
[[nodiscard]] Actions tendPools(const api::Snapshot& snapshot,
                                const api::Table<api::CloudMigration>& migrations,
                                bool gateTurnedOn, WallTime now);

}  // namespace ccmigrate::policy
