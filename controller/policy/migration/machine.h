#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "controller/api/baseline.h"
#include "controller/api/migration.h"
#include "controller/policy/gates.h"
#include "controller/policy/migration/driver.h"
#include "controller/policy/migration/ids.h"
#include "controller/policy/route_discovery.h"

// The state machine of a migration, for every driver.
namespace ccmigrate::policy {

inline constexpr size_t kMostNodesInBatch = 500;

struct PreflightRun {
  // When it began to read the cluster.
  Instant started;
  // Its blockers, accepted or not, and what it could not read.
  Concerns concerns;
  Duration took{};
};

struct MigrationFacts {
  Instant now;
  // In whole seconds, as a status keeps time.
  WallTime wallNow;
  const api::Snapshot& snapshot;
  const api::Table<api::BaselineRecord>& baseline;
  const std::vector<api::RouteEvidence>& evidence;
  // Needed only while there is no baselineInUse().
  const Discovery* discovery = nullptr;
  // The latest, if there has been one since the spec last changed.
  const PreflightRun* preflight = nullptr;
  // Why the last actions could not be taken, if that is more than a passing fault.
  std::optional<api::Hold> refusal;
};

// What one process has seen for itself. Losing it is safe: healthy time is then counted afresh.
struct MigrationMemory {
  // Its owner tells it of every change.
  ClusterGates gates;
  // Of the record that `gates` compares with.
  WallTime baselineTaken;
  size_t retiredWhenSaved = 0;
  Patience patience;
  // When the last change to the cluster was seen to end.
  Instant changeEnded;
  std::optional<api::Phase> phase;
  std::map<std::string, NodeState> batch;
  // Since when nothing but a fresh preflight has stood before the next action.
  std::optional<Instant> readySince;
};

struct Decision {
  // It records the intention, so it is written first, guarded, even when only the actions are new.
  api::MigrationStatus status;
  // The entries that `status` adds to the history.
  std::vector<api::HistoryEntry> news;
  Actions actions;
  // When to decide again if nothing changes.
  std::optional<Duration> againIn;
  // Asks for a preflight that starts no earlier than this.
  std::optional<Instant> preflightFrom;
};

// The record that the migration compares with, if it has one.
[[nodiscard]] const api::BaselineRecord* baselineInUse(
    const api::MigrationStatus& status, const api::Table<api::BaselineRecord>& records);

// A migration does not change its driver in mid-air. Nothing while it still may.
[[nodiscard]] inline std::optional<api::DriverKind> fixedDriver(
    const api::MigrationStatus& status) {
  const bool inMidAir = status.phase >= api::Phase::Switch && (!status.ended() || status.abortedIn);
  return inMidAir ? status.driver : std::nullopt;
}

// Whether the migration needs decide(); otherwise decideAtRest() is all that it needs.
[[nodiscard]] bool isActive(const api::CloudMigration& migration);

// Moves at most one phase on.
[[nodiscard]] Decision decide(const api::CloudMigration& migration, const MigrationFacts& facts,
                              Driver& driver, MigrationMemory& memory);

// For a migration that has ended: lets it be deleted.
[[nodiscard]] Decision decideAtRest(const api::CloudMigration& migration, WallTime now);

// For a migration that no driver can take: holds it, or lets it be aborted.
[[nodiscard]] Decision decideWithoutDriver(const api::CloudMigration& migration, api::Hold why,
                                           WallTime now);

}  // namespace ccmigrate::policy
