#include <memory>

#include "controller/api/baseline.h"
#include "controller/cli/commands.h"
#include "controller/cli/migration/remote.h"
#include "controller/cli/migration/view.h"
#include "controller/cli/signals.h"
#include "controller/cli/terminal.h"
#include "controller/policy/migration/journal.h"
#include "controller/policy/migration/machine.h"
#include "reconcilers/health_monitor.h"
#include "reconcilers/watches.h"

namespace ccmigrate::cli {
namespace {

class StatusWatch {
 public:
  explicit StatusWatch(Session& session)
      : session_(session),
        caches_(session.client(), session.clock(), session.random(), session.metrics()),
        monitor_(session.prober(), session.clock(), session.metrics(),
                 [this] { changed_.notify(); }),
        watches_([this] { changed_.notify(); }) {
    watches_.add(caches_, migrations_, lease_, baseline_);
  }

  // Until the migration ends or is deleted.
  Task<Exit> run() {
    TaskGroup services;
    services.spawn(caches_.run());
    services.spawn(monitor_.run());
    services.spawn(untilInterrupted(services));
    co_await race(follow(), services.run());
    const api::CloudMigration* migration = migrations_.one();
    co_return migration == nullptr || migration->status.held() ? Exit::No : Exit::Yes;
  }

 private:
  static Task<void> untilInterrupted(TaskGroup& services) {
    co_await cli::untilInterrupted();
    services.stop();
  }

  Task<void> follow() {
    for (;;) {
      if (migrations_.availability == api::Availability::Forbidden) {
        throw Error("cannot watch the CloudMigration: {}", migrations_.problem);
      }
      if (migrations_.complete() && migrations_.one() == nullptr) break;
      const bool leaseKnown = lease_.availability != api::Availability::Unsynced || shown_;
      if (migrations_.one() != nullptr && leaseKnown) {
        const bool active = policy::isActive(*migrations_.one());
        co_await show(*migrations_.one());
        if (!active) co_return;
      }
      co_await race(changed_.wait(), session_.clock().sleep(1s));
    }
    co_await showMigration(session_);
  }

  Task<void> show(api::CloudMigration migration) {
    Viewpoint viewpoint{.lease = lease_.one(), .now = session_.clock().wallNow(), .watching = true};
    const bool json = session_.options().output == "json";
    if (!json) probeWithoutOperator(migration, viewpoint);
    const bool news = std::exchange(shown_, migration) != migration;
    if (json) {
      if (news) co_await showMigration(session_);
    } else if (outputIsTerminal()) {
      redraw(renderStatus(migration, viewpoint));
    } else if (news) {
      printLine(renderStatus(migration, viewpoint) + "\n");
    }
  }

  // Between two runs of `step` nothing else looks at the routes.
  void probeWithoutOperator(api::CloudMigration& migration, Viewpoint& viewpoint) {
    const api::BaselineRecord* record = policy::baselineInUse(migration.status, baseline_);
    viewpoint.probedHere = record != nullptr && !viewpoint.operatorRuns();
    if (!viewpoint.probedHere) {
      probed_.reset();
      return monitor_.probe({}, {});
    }
    monitor_.probe(record->routes, migration.spec.health);
    if (!probed_) probed_.emplace();
    policy::Journal(*probed_, viewpoint.now).showRoutes(monitor_.evidence());
    migration.status.routes = probed_->routes;
  }

  // Over the last frame, line by line, which does not flicker.
  void redraw(std::string frame) const {
    if (!migrations_.complete()) {
      frame += "\n\n" + styled(Style::Red, paragraph("Out of touch: " + migrations_.problem));
    }
    std::string text = "\033[H";
    for (const std::string_view line : split(frame, '\n')) text += fmt::format("\033[2K{}\n", line);
    print(text + "\033[J");
  }

  Session& session_;
  Signal changed_;
  api::Table<api::CloudMigration> migrations_ = api::migrationTable();
  api::Table<api::Lease> lease_ = leaseTable();
  api::Table<api::BaselineRecord> baseline_ = api::baselineTable();
  runtime::Caches caches_;
  reconcilers::HealthMonitor monitor_;
  reconcilers::Watches watches_;
  std::optional<api::CloudMigration> shown_;
  std::optional<api::MigrationStatus> probed_;
};

Task<Exit> status(Session& session, bool watch) {
  // The first read also tells an unreachable cluster from a slow one.
  std::optional<StoredMigration> migration;
  if (watch) migration = co_await findMigration(session);
  if (migration) {
    StatusWatch view(session);
    co_return co_await view.run();
  }
  co_return co_await showMigration(session);
}

}  // namespace

Command statusCommand() {
  auto watch = std::make_shared<bool>();
  return {.name = "status",
          .summary = "Show where the migration stands, and what to type next",
          .details = "Exits 1 when the migration is held, or when there is none.",
          .options = {{"-w,--watch", "Keep showing it until it ends", watch.get()}},
          .run = [watch](Session& session) { return status(session, *watch); }};
}

}  // namespace ccmigrate::cli
