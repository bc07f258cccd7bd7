#include "reconcilers/migration.h"

#include "controller/base/log.h"
#include "controller/policy/migration/pools.h"
#include "controller/runtime/work_queue.h"
#include "metrics/migration_metrics.h"
#include "reconcilers/migration/action_writer.h"
#include "reconcilers/migration/attempt.h"
#include "reconcilers/migration/drivers.h"
#include "reconcilers/migration/pool_keeper.h"

namespace ccmigrate::reconcilers {
namespace {

using api::CloudMigration;
using api::HistoryEntry;
using runtime::Next;
using Outcome = runtime::WriteResult::Outcome;

// A write that changes only what the slim structs leave out wakes nobody when it is seen.
constexpr Duration kCatchUpPoll = 50ms;
// Between writes that only report, however fast the cluster or a second writer changes the status.
constexpr Duration kNewsSpacing = 100ms;
// No event tells of a Lease that has run out, or that an eviction may be asked for again.
constexpr Duration kLookAgain = 10s;
// After so many writes in a row have failed without a clear refusal, that is a hold too.
constexpr int kMostQuietFailures = 5;

// Nothing until the FeatureGate's table shows what kind of cluster this is.
std::optional<api::DriverKind> driverFor(const CloudMigration& migration,
                                         const api::Snapshot& snapshot) {
  if (const auto fixed = policy::fixedDriver(migration.status)) return fixed;
  if (migration.spec.driver) return migration.spec.driver;
  if (!snapshot.featureGate.complete()) return migration.status.driver;
  return snapshot.featureGate.one() != nullptr ? api::DriverKind::OpenShift
                                               : api::DriverKind::Kubernetes;
}

class MigrationReconciler {
 public:
  explicit MigrationReconciler(const Context& context)
      : context_(context),
        queue_("migration", context.clock, context.metrics),
        wake_([this] { queue_.add(api::kMigrationName); }),
        monitor_(context.prober, context.clock, context.metrics, wake_),
        preflight_(context, wake_),
        writer_(context, migrations_, baseline_),
        keeper_(context, wake_),
        metrics_(context.metrics),
        scrapes_(context.metrics.beforeScrape([this] { refreshMetrics(); })),
        watches_(wake_) {
    watches_.feed(*this, context.cluster.caches, migrations_);
  }

  Task<void> run() {
    TaskGroup tasks;
    tasks.spawn(monitor_.run());
    tasks.spawn(preflight_.run());
    tasks.spawn(queue_.run(1, [this](const std::string&) { return reconcile(); }));
    co_await tasks.join();
  }

  // A status whose reply was lost turns out to have been written.
  void note(const CloudMigration* /*before*/, const CloudMigration* after) {
    if (after == nullptr) return;
    std::erase_if(unconfirmed_, [&](const HistoryEntry& entry) {
      if (!contains(after->status.history, entry)) return false;
      announce(after->meta, after->status, entry);
      return true;
    });
  }

 private:
  Task<Next> reconcile() {
    if (!writer_.cachesCaughtUp()) co_return Next::againIn(kCatchUpPoll);
    const CloudMigration* cached = migrations_.one();
    const bool active = cached != nullptr && policy::isActive(*cached);
    if (active) {
      keeper_.standBack();
    } else {
      policy::Actions actions = keeper_.tend(migrations_);
      attempt_.reset();
      refusal_.reset();
      if (!actions.empty()) co_return co_await adopt(std::move(actions));
    }
    if (cached == nullptr || !migrations_.readable()) co_return Next::done();

    std::optional<policy::Decision> decision =
        active ? decide(*cached) : policy::decideAtRest(*cached, wallNow());
    if (!decision) co_return Next::done();
    if (decision->againIn) queue_.addAfter(api::kMigrationName, *decision->againIn);
    if (active) queue_.addAfter(api::kMigrationName, kLookAgain);
    if (decision->actions.empty()) forgive();
    writer_.dropRecentEvictions(decision->actions);
    if (decision->actions.empty() && decision->status == cached->status) co_return Next::done();
    const Duration early = lastWrite_ + kNewsSpacing - context_.clock.now();
    if (early > 0s && decision->actions.empty() && decision->status.phase == cached->status.phase) {
      co_return Next::againIn(early);
    }
    lastWrite_ = context_.clock.now();
    co_return co_await carryOut(cached->meta, std::move(*decision));
  }

  std::optional<policy::Decision> decide(const CloudMigration& migration) {
    const api::TableState& gate = context_.snapshot.featureGate;
    const auto kind = driverFor(migration, context_.snapshot);
    if (!kind && gate.availability == api::Availability::Unsynced) return std::nullopt;
    if (!kind) {
      const policy::Concern why = policy::unreadable({&gate}).front();
      return policy::decideWithoutDriver(migration, {"", why.message, why.remedy}, wallNow());
    }
    if (!attempt_ || !attempt_->serves(migration, *kind)) {
      attempt_.reset();
      attempt_.emplace(Attempt::Services{context_, monitor_, preflight_, baseline_, wake_},
                       migration, *kind, startDriver(*kind, context_, wake_));
    }
    return attempt_->decide(migration, refusal_);
  }

  Task<Next> carryOut(api::Meta migration, policy::Decision decision) {
    const ActionWriter::Result written = co_await writer_.writeStatus(migration, decision.status);
    if (written.outcome == Outcome::Unknown) unconfirmed_ = decision.news;
    if (!written.done()) co_return afterFailure(written);
    for (const HistoryEntry& entry : decision.news) announce(migration, decision.status, entry);

    const ActionWriter::Result result = co_await writer_.perform(std::move(decision.actions));
    if (result.done()) {
      forgive();
      co_return Next::done();
    }
    const bool failed = result.outcome != Outcome::Conflict && result.outcome != Outcome::DryRun;
    if (result.outcome == Outcome::Refused || (failed && ++failures_ >= kMostQuietFailures)) {
      refusal_ = {.message = fmt::format("cannot {}: {}", result.attempt, result.message),
                  .remedy = result.status == 403 ? "Grant ccmigrate that right."
                                                 : "Mend what stops the API server."};
    }
    co_return afterFailure(result);
  }

  Task<Next> adopt(policy::Actions actions) {
    const ActionWriter::Result result = co_await writer_.perform(std::move(actions));
    co_return result.done() ? Next::done() : afterFailure(result);
  }

  static Next afterFailure(const ActionWriter::Result& result) {
    if (result.outcome == Outcome::DryRun) {
      log::debug("dry run: not written", {{"action", result.attempt}});
      return Next::done();
    }
    if (result.outcome != Outcome::Conflict) {
      log::warning("a write failed; trying again",
                   {{"action", result.attempt}, {"cause", result.message}});
    }
    return Next::retry();
  }

  void forgive() {
    failures_ = 0;
    if (std::exchange(refusal_, std::nullopt)) wake_();
  }

  void announce(const api::Meta& migration, const api::MigrationStatus& status,
                const HistoryEntry& entry) const {
    using Kind = HistoryEntry::Kind;
    log::info("migration", {{"event", nameOf(entry.kind)},
                            {"subject", entry.subject},
                            {"detail", entry.message},
                            {"by", entry.by}});
    // A flapping route would flood the Events, and its hold is one already.
    if (entry.kind == Kind::RouteFailed || entry.kind == Kind::RouteRecovered) return;
    const bool frozen = entry.kind == Kind::Phase && status.abortedIn;
    const bool warning = frozen || entry.kind == Kind::Held || entry.kind == Kind::Forced;
    // The history has these two shortened, without the way out.
    const api::Condition* whole = frozen ? findCondition(status.conditions, api::kProgressing)
                                  : entry.kind == Kind::Held
                                      ? findCondition(status.conditions, api::kHeld)
                                      : nullptr;
    context_.events.record(
        {.resource = api::kCloudMigrations,
         .regarding = migration,
         .type = warning ? runtime::Event::Type::Warning : runtime::Event::Type::Normal,
         .action = "Migrate",
         .reason = entry.kind == Kind::Phase ? entry.subject : std::string(nameOf(entry.kind)),
         .note = whole != nullptr ? whole->message : entry.message});
  }

  void refreshMetrics() {
    static const api::MigrationStatus kNone;
    const api::MigrationStatus& status =
        migrations_.one() != nullptr ? migrations_.one()->status : kNone;
    metrics_.clear();
    for (const api::Phase phase : api::kPhases) {
      metrics_.set(metrics_.phase, {{"phase", std::string(nameOf(phase))}},
                   status.phase == phase ? 1 : 0);
    }
    metrics_.set(metrics_.held, {}, status.held() ? 1 : 0);
    const auto& [total, switched, updating] = status.nodes;
    metrics_.set(metrics_.nodes, {{"state", "switched"}}, static_cast<double>(switched));
    metrics_.set(metrics_.nodes, {{"state", "updating"}}, static_cast<double>(updating));
    metrics_.set(metrics_.nodes, {{"state", "waiting"}},
                 static_cast<double>(total - switched - updating));
    for (const std::string& name : policy::poolsPausedByUs(context_.snapshot)) {
      const auto& annotations = context_.snapshot.pools.find(name)->ownAnnotations;
      const auto since = parseTime(lookUp(annotations, api::kPausedAtAnnotation));
      metrics_.set(metrics_.poolPaused, {{"pool", name}},
                   toSeconds(wallNow() - since.value_or(wallNow())));
    }
  }

  [[nodiscard]] WallTime wallNow() const {
    return std::chrono::floor<std::chrono::seconds>(context_.clock.wallNow());
  }

  const Context& context_;
  runtime::WorkQueue queue_;
  std::function<void()> wake_;
  api::Table<CloudMigration> migrations_ = api::migrationTable();
  api::Table<api::BaselineRecord> baseline_ = api::baselineTable();
  HealthMonitor monitor_;
  PreflightRunner preflight_;
  ActionWriter writer_;
  PoolKeeper keeper_;
  std::optional<Attempt> attempt_;
  std::optional<api::Hold> refusal_;
  int failures_ = 0;
  Instant lastWrite_;
  std::vector<HistoryEntry> unconfirmed_;
  metrics::MigrationMetrics metrics_;
  Subscription scrapes_;
  Watches watches_;
};

}  // namespace

Task<void> runMigrations(const Context& context) {
  MigrationReconciler reconciler(context);
  co_await reconciler.run();
}

}  // namespace ccmigrate::reconcilers
