#include "reconcilers/migration/attempt.h"

namespace ccmigrate::reconcilers {

Attempt::Attempt(Services services, const api::CloudMigration& migration, api::DriverKind kind,
                 std::shared_ptr<policy::Driver> driver)
    : services_(std::move(services)),
      uid_(migration.meta.uid),
      generation_(migration.meta.generation),
      kind_(kind),
      driver_(std::move(driver)),
      watches_(services_.wake) {
  const Context& context = services_.context;
  api::Snapshot& s = context.snapshot;
  watches_.feed(memory_.gates, context.cluster.caches, s.nodes, s.servingCsrs, s.services);
  watches_.feed(memory_.gates, context.management.caches, s.openShiftMachines,
                s.clusterApiMachines);
  watches_.add(context.cluster.caches, s.clusterOperators, services_.baseline);
}

Attempt::~Attempt() {
  services_.monitor.probe({}, {});
  services_.preflight.forget();
}

// Returns what discovery has found, while that is where the routes come from.
const policy::Discovery* Attempt::aimProbes(const api::CloudMigration& migration) {
  const api::HealthSpec& health = migration.spec.health;
  if (const auto* record = policy::baselineInUse(migration.status, services_.baseline)) {
    finder_.reset();
    services_.monitor.probe(record->routes, health);
    return nullptr;
  }
  // The record may only not have been read yet, and the Route API may be what is down.
  if (migration.status.baselineTaken != WallTime() && !services_.baseline.complete()) {
    return nullptr;
  }
  if (!finder_ || finder_->selector() != health.selector) {
    finder_.emplace(services_.context.cluster.caches, health.selector, services_.wake);
  }
  const policy::Discovery& discovery = finder_->discovery();
  if (!discovery.pending) services_.monitor.probe(discovery.routes, health);
  return &discovery;
}

policy::Decision Attempt::decide(const api::CloudMigration& migration,
                                 std::optional<api::Hold> refusal) {
  // Whoever changes the spec of a held migration must not be answered with an old finding.
  if (std::exchange(generation_, migration.meta.generation) != migration.meta.generation &&
      migration.status.held()) {
    services_.preflight.forget();
  }
  const Context& context = services_.context;
  const policy::Discovery* discovery = aimProbes(migration);
  const policy::MigrationFacts facts{
      .now = context.clock.now(),
      .wallNow = std::chrono::floor<std::chrono::seconds>(context.clock.wallNow()),
      .snapshot = context.snapshot,
      .baseline = services_.baseline,
      .evidence = services_.monitor.evidence(),
      .discovery = discovery,
      .preflight = services_.preflight.latest(),
      .refusal = std::move(refusal)};
  policy::Decision decision = policy::decide(migration, facts, *driver_, memory_);
  decision.status.driver = kind_;
  services_.preflight.want(decision.preflightFrom, kind_);
  return decision;
}

}  // namespace ccmigrate::reconcilers
