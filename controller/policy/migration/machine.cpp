#include "controller/policy/migration/machine.h"

#include "controller/policy/migration/pass.h"

namespace ccmigrate::policy {

using api::Phase;

const api::BaselineRecord* baselineInUse(const api::MigrationStatus& status,
                                         const api::Table<api::BaselineRecord>& records) {
  const api::BaselineRecord* record = records.one();
  const bool ours = record != nullptr && record->open() && record->taken == status.baselineTaken;
  return ours ? record : nullptr;
}

bool isActive(const api::CloudMigration& migration) {
  if (!migration.status.ended()) return true;
  return migration.status.phase != Phase::Completed && !migration.spec.abort &&
         !migration.meta.deleting;
}

Actions dropFinalizer(const api::CloudMigration& migration) {
  Strings finalizers = migration.finalizers;
  if (std::erase(finalizers, api::kMigrationFinalizer) == 0) return {};
  return {SetFinalizers{migration.meta, std::move(finalizers)}};
}

Decision sealed(Decision decision, const api::CloudMigration& migration, const Journal& journal,
                WallTime now) {
  decision.news = journal.news();
  decision.status.observedGeneration = migration.meta.generation;
  if (decision.status != migration.status) decision.status.updated = now;
  return decision;
}

Decision decide(const api::CloudMigration& migration, const MigrationFacts& facts, Driver& driver,
                MigrationMemory& memory) {
  return Pass(migration, facts, driver, memory).run();
}

Decision decideAtRest(const api::CloudMigration& migration, WallTime now) {
  Decision decision{.status = migration.status, .actions = dropFinalizer(migration)};
  const Journal journal(decision.status, now);
  return sealed(decision, migration, journal, now);
}

Decision decideWithoutDriver(const api::CloudMigration& migration, api::Hold why, WallTime now) {
  Decision decision{.status = migration.status};
  Journal journal(decision.status, now);
  const bool aborted = migration.spec.abort;
  const char* message = aborted ? "aborted before anything was changed" : "no driver can take it";
  if (aborted) {
    journal.relent(true);
  } else {
    journal.hold({std::move(why)}, "To give up: ccmigrate abort");
  }
  const Phase phase = aborted ? Phase::Aborted : Phase::Preflight;
  if (std::exchange(decision.status.phase, phase) != phase) {
    journal.record(api::HistoryEntry::Kind::Phase, std::string(nameOf(phase)), message);
  }
  journal.setCondition(api::kProgressing, false, aborted ? "Aborted" : "Held", message);
  journal.setCondition(api::kCompleted, false, std::string(nameOf(phase)), "");
  return sealed(decision, migration, journal, now);
}

}  // namespace ccmigrate::policy
