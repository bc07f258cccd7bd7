// The commands that change one field of the spec: accept, pause, resume and abort.

#include <memory>

#include "controller/cli/commands.h"
#include "controller/cli/migration/ccm/errands.h"
#include "controller/cli/migration/remote.h"
#include "controller/cli/migration/upgrade.h"
#include "controller/cli/migration/view.h"
#include "controller/cli/terminal.h"
#include "controller/policy/concern.h"
#include "controller/policy/migration/driver.h"
#include "controller/policy/migration/journal.h"
#include "controller/policy/preflight.h"

namespace ccmigrate::cli {
namespace {

using Change = std::function<Json(const StoredMigration&)>;

void tell(Session& session, const StoredMigration& migration, std::string_view text) {
  printLine(session.options().output == "json" ? migration.json.pretty() : paragraph(text));
}

void requireUnderWay(const api::CloudMigration& migration) {
  if (migration.status.phase == api::Phase::Completed) {
    throw Error("the migration has been completed; there is nothing to change");
  }
}

Task<Exit> accept(Session& session, Strings ids) {
  for (const std::string& id : ids) checkAcceptId(id);
  const std::optional<StoredMigration> existing = co_await findMigration(session);
  if (!existing) {
    const bool accepted = co_await acceptForUpgrade(session, ids);
    if (accepted) co_return Exit::Yes;
    throw Error(
        "there is no migration, and the operator stops no upgrade; "
        "`ccmigrate start --accept ID` begins one");
  }
  const StoredMigration& before = *existing;
  requireUnderWay(before);
  if (contains(ids, policy::kGateForfeitsUpgrades) &&
      !contains(before.spec.accept, policy::kGateForfeitsUpgrades) && !confirmGate(session)) {
    co_return Exit::No;
  }
  const Change change = [&](const StoredMigration& migration) {
    return Json::object({{"accept", withIds(migration.spec.accept, ids)}});
  };
  const StoredMigration after = co_await changeSpec(session, change);

  const auto covered = [&](const api::Hold& hold) { return policy::isAccepted(ids, hold.id); };
  const auto& holds = before.status.holds;
  const char* outlook = std::ranges::none_of(holds, covered)
                            ? "No hold shows that now; it counts when one does."
                        : std::ranges::all_of(holds, covered)
                            ? "The hold ends once every gate has stayed green."
                            : "The hold has other causes too; see `ccmigrate status`.";
  tell(session, after, fmt::format("Accepted {}. {}", join(ids), outlook));
  co_return Exit::Yes;
}

Task<Exit> setPaused(Session& session, bool paused) {
  const Change change = [paused](const StoredMigration& migration) {
    requireUnderWay(migration);
    if (migration.spec.abort) {
      throw Error("the migration has been aborted; `ccmigrate start` takes it up again");
    }
    return Json::object({{"paused", paused}});
  };
  const StoredMigration migration = co_await changeSpec(session, change);
  tell(session, migration,
       paused ? "Paused. Nodes that have been released will finish, and no further step is taken "
                "until `ccmigrate resume`."
              : "Resumed. `ccmigrate status` shows what comes next.");
  co_return Exit::Yes;
}

Task<Exit> abort(Session& session) {
  const std::optional<StoredMigration> existing = co_await findMigration(session);
  if (!existing) co_return co_await showMigration(session);
  const Change change = [&](const StoredMigration& migration) {
    requireUnderWay(migration);
    // A new generation, so that a second `abort` is not answered with the status of the first.
    const Json allow = Json::object(
        {{"step", migration.spec.allow.step}, {"at", formatMicroTime(session.clock().wallNow())}});
    return Json::object({{"abort", true}, {"allow", allow}});
  };
  const StoredMigration asked = co_await changeSpec(session, change);

  bool ended = false;
  std::function<bool(const api::CloudMigration*)> over = [&](const api::CloudMigration* migration) {
    ended = migration == nullptr;
    if (ended) return true;
    const api::MigrationStatus& status = migration->status;
    if (status.observedGeneration < asked.meta.generation) return false;
    ended = status.ended() && !contains(migration->finalizers, api::kMigrationFinalizer);
    return ended || !status.holds.empty() ||
           policy::progressReason(status) == policy::kAwaitingAdministrator;
  };
  co_await ccm::driveRemoving(session, asked.meta, over);
  printProgress("");
  co_await showMigration(session);
  co_return ended ? Exit::Yes : Exit::No;
}

}  // namespace

Command acceptCommand() {
  auto ids = std::make_shared<Strings>();
  return {
      .name = "accept",
      .summary = "Accept a blocker, or a difference from the baseline",
      .details =
          "A hold shows the id. An id also covers those that go on from it at a colon,\n"
          "so \"node-address\" covers every node. What is accepted is recorded.",
      .options = {{.names = "ID", .help = "What to accept", .target = ids.get(), .required = true}},
      .run = [ids](Session& session) { return accept(session, *ids); }};
}

Command pauseCommand() {
  return {.name = "pause",
          .summary = "Take no further step until `resume`",
          .run = [](Session& session) { return setPaused(session, true); }};
}

Command resumeCommand() {
  return {.name = "resume", .summary = "Go on after `pause`", .run = [](Session& session) {
            return setPaused(session, false);
          }};
}

Command abortCommand() {
  return {.name = "abort",
          .summary = "Roll the migration back, or freeze it where that is impossible",
          .details =
              "It releases no node, and says what remains half-way. `ccmigrate start` takes\n"
              "the migration up again.",
          .run = [](Session& session) { return abort(session); }};
}

}  // namespace ccmigrate::cli
