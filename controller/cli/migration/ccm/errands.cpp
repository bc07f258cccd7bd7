#include "controller/cli/migration/ccm/errands.h"

#include "controller/cli/migration/remote.h"
#include "controller/policy/migration/journal.h"
#include "controller/policy/migration/kubernetes/driver.h"

namespace ccmigrate::cli::ccm {
namespace {

using api::CloudMigration;
using api::Phase;
using policy::KubernetesStage;

// A CCM that is still there after this is not one that `step` created.
constexpr Duration kTimeToSeeRemoval = 30s;

bool asksFor(const CloudMigration& migration, std::string_view errand) {
  return policy::progressReason(migration.status) == errand;
}

bool isCurrent(const CloudMigration* migration, int64_t generation) {
  return migration != nullptr && migration->status.observedGeneration >= generation;
}

// In the phase Switch of a stage that changes the CCM, the gates decide when.
bool takesCorrections(const api::MigrationStatus& status) {
  const auto stage = static_cast<KubernetesStage>(status.stage);
  return stage >= KubernetesStage::StartCcm &&
         (status.phase != Phase::Switch || stage == KubernetesStage::SwitchKcm);
}

}  // namespace

bool awaitsDeployment(const CloudMigration& migration) {
  return asksFor(migration, policy::kAwaitingCcm);
}

Task<bool> takeManifests(Session& session, CloudMigration migration, Strings paths,
                         Source& source) {
  if (paths.empty()) co_return true;
  source = readSource(session, paths);
  const bool passes = co_await passesPreflight(session, source, migration.spec.accept);
  if (!passes) co_return false;
  co_await rememberSource(session, migration.meta, source);
  if (!takesCorrections(migration.status)) co_return true;
  co_return co_await deploy(session, migration, source);
}

Task<bool> driveDeploying(Session& session, int64_t generation, Source source, Done done) {
  std::optional<CloudMigration> asking;
  const Done doneOrAsking = [&](const CloudMigration* migration) {
    if (done(migration)) return true;
    if (isCurrent(migration, generation) && awaitsDeployment(*migration)) asking = *migration;
    return asking.has_value();
  };
  const bool waited = co_await driveUntil(session, doneOrAsking);
  if (!asking) co_return waited;

  if (source.paths.empty()) source = co_await recallSource(session, asking->meta);
  // Without manifests the administrator deploys the CCM, as the status has said.
  if (!source.paths.empty()) {
    const bool applied = co_await deploy(session, *asking, source);
    if (!applied) co_return false;
  }
  co_return co_await driveUntil(session, done);
}

Task<void> driveRemoving(Session& session, api::Meta aborted, Done done) {
  bool asked = false;
  bool rollsBack = false;
  const Done doneOrAsking = [&](const CloudMigration* migration) {
    if (!isCurrent(migration, aborted.generation)) return done(migration);
    asked = asksFor(*migration, policy::kAwaitingCcmRemoval);
    // An apply that failed half-way has left objects, but no CCM.
    rollsBack = migration->status.phase == Phase::RolledBack ||
                asksFor(*migration, policy::kAwaitingAdministrator);
    return done(migration) || asked;
  };
  co_await driveUntil(session, doneOrAsking);
  if (!asked && !rollsBack) co_return;
  const bool removed = co_await remove(session, aborted);
  if (!asked || !removed) co_return;

  const Instant limit = session.clock().now() + kTimeToSeeRemoval;
  const Done doneOrStuck = [&](const CloudMigration* migration) {
    return done(migration) ||
           (asksFor(*migration, policy::kAwaitingCcmRemoval) && session.clock().now() > limit);
  };
  co_await driveUntil(session, doneOrStuck);
}

}  // namespace ccmigrate::cli::ccm
