#include <memory>

#include "controller/api/node.h"
#include "controller/cli/commands.h"
#include "controller/cli/migration/ccm/errands.h"
#include "controller/cli/migration/remote.h"
#include "controller/cli/migration/view.h"
#include "controller/cli/terminal.h"
#include "controller/policy/migration/machine.h"
#include "controller/policy/preflight.h"

namespace ccmigrate::cli {
namespace {

using api::CloudMigration;
using api::MigrationStatus;

// A forced step is held from the outset, so a hold ends the wait only once it has lasted this long:
// before the release, for a cold start; after the reboot, to let it mend what it was forced for.
constexpr Duration kTimeToForce = 15s;

struct StepOptions {
  std::string node;
  bool force = false;
  Strings ccm;
};

// The step that is under way, or else the next. A node that is picked is always a new step's.
int64_t stepToAllow(const CloudMigration& migration, const StepOptions& options) {
  const MigrationStatus& status = migration.status;
  const api::Allowance& allowed = migration.spec.allow;
  const bool repeats = contains(status.batch, options.node) &&
                       (!options.force || (allowed.force && allowed.node == options.node));
  if (!options.node.empty() && !repeats) return status.step + 1;
  return std::max(status.step, status.passedStep + 1);
}

// Follows one step to where it has passed, or cannot.
class StepWait {
 public:
  StepWait(const CloudMigration& allowed, Clock& clock) : allowed_(allowed), clock_(clock) {}

  bool over(const CloudMigration* migration) {
    if (migration == nullptr || migration->meta.uid != allowed_.meta.uid) return true;
    const MigrationStatus& status = migration->status;
    if (status.observedGeneration < allowed_.meta.generation) return false;
    passed_ =
        status.passedStep >= allowed_.spec.allow.step || status.phase == api::Phase::Completed;
    if (passed_ || status.ended() || migration->spec.paused) return true;
    if (status.holds.empty() || rebootingByForce(status)) {
      heldSince_.reset();
      return false;
    }
    if (!heldSince_) heldSince_ = clock_.now();
    const bool released = status.step >= allowed_.spec.allow.step;
    const Duration patience =
        released ? std::min(allowed_.spec.settle, kTimeToForce) : kTimeToForce;
    return !allowed_.spec.allow.force || clock_.now() - *heldSince_ >= patience;
  }

  [[nodiscard]] bool passed() const { return passed_; }

 private:
  // Its serving certificate may need this process.
  [[nodiscard]] bool rebootingByForce(const MigrationStatus& status) const {
    const api::Allowance& allow = allowed_.spec.allow;
    const std::string stuck = policy::stuckId(allow.node);
    return allow.force && status.step >= allow.step && status.nodes.updating > 0 &&
           std::ranges::find(status.holds, stuck, &api::Hold::id) == status.holds.end();
  }

  const CloudMigration& allowed_;
  Clock& clock_;
  std::optional<Instant> heldSince_;
  bool passed_ = false;
};

// False when the answer is no.
Task<bool> confirmStep(Session& session, const CloudMigration& migration, StepOptions options) {
  if (!options.node.empty()) {
    if (migration.status.phase < api::Phase::Handover) {
      throw Error("no node can go before the switch; run `ccmigrate step` without --node");
    }
    const std::optional<Json> node =
        co_await session.client().get(api::kNodes.path({}, options.node));
    if (!node) throw Error("there is no node \"{}\"", printable(options.node));
  }
  if (options.force) {
    co_return confirm(fmt::format("This switches and restarts node {} whatever the gates say. It "
                                  "cannot be undone, and it is recorded.",
                                  printable(options.node)),
                      session.options().yes);
  }
  const bool turnsGateOn = migration.status.phase <= api::Phase::Switch &&
                           contains(migration.spec.accept, policy::kGateForfeitsUpgrades);
  co_return !turnsGateOn || confirmGate(session);
}

// Otherwise an operator would take the step at some later time, with nobody watching.
Task<void> withdraw(Session& session, int64_t step) {
  std::function<Json(const StoredMigration&)> change = [step](const StoredMigration& migration) {
    if (migration.spec.allow.step != step || migration.status.step >= step) return Json();
    const Json allow = Json::object({{"step", step - 1}, {"node", nullptr}, {"force", nullptr}});
    return Json::object({{"allow", allow}});
  };
  const StoredMigration migration = co_await changeSpec(session, change);
  if (migration.status.step < step && migration.spec.mode == api::Mode::Step) {
    printProgress(fmt::format("Step {} was not taken, and is no longer allowed.", step));
  }
}

Task<Exit> step(Session& session, StepOptions options) {
  if (options.force && options.node.empty()) {
    throw Error("--force releases one node despite a hold; name it with --node");
  }
  const StoredMigration before = co_await requireMigration(session);
  if (!policy::isActive(before) || before.spec.abort || before.spec.paused ||
      before.meta.deleting) {
    printProgress("There is no step to take now.\n");
    co_await showMigration(session);
    co_return before.status.phase == api::Phase::Completed ? Exit::Yes : Exit::No;
  }
  const bool confirmed = co_await confirmStep(session, before, options);
  if (!confirmed) co_return Exit::No;

  ccm::Source source;
  const bool taken = co_await ccm::takeManifests(session, before, options.ccm, source);
  if (!taken) co_return Exit::No;

  // Fixed now, so that two people who both allow "the next step" allow the same one.
  const int64_t number = stepToAllow(before, options);
  const bool leavesAuto = before.spec.mode == api::Mode::Auto && !options.force &&
                          options.ccm.empty() && !ccm::awaitsDeployment(before);
  std::function<Json(const StoredMigration&)> allow = [&](const StoredMigration&) {
    Json spec = Json::object(
        {{"allow", Json::object({{"step", number},
                                 {"node", options.node.empty() ? Json() : Json(options.node)},
                                 {"force", options.force ? Json(true) : Json()},
                                 {"at", formatMicroTime(session.clock().wallNow())}})}});
    if (leavesAuto) spec.set("mode", nameOf(api::Mode::Step));
    return spec;
  };
  const StoredMigration allowed = co_await changeSpec(session, allow);
  if (leavesAuto) printProgress("The mode is now Step; `ccmigrate start --auto` goes back.");

  StepWait wait(allowed, session.clock());
  std::function<bool(const CloudMigration*)> over = [&](const CloudMigration* migration) {
    return wait.over(migration);
  };
  const bool waited = co_await ccm::driveDeploying(session, allowed.meta.generation, source, over);
  if (!waited) printProgress("Interrupted. `ccmigrate step` goes on from here.");
  printProgress("");
  co_await showMigration(session);
  if (!wait.passed() && (waited || options.force)) co_await withdraw(session, number);
  co_return wait.passed() ? Exit::Yes : Exit::No;
}

}  // namespace

Command stepCommand() {
  auto options = std::make_shared<StepOptions>();
  return {.name = "step",
          .summary = "Allow one step of the migration, and wait for it",
          .details =
              "The first step is the switch; each later one is a batch of nodes. While no\n"
              "operator holds the Lease, this command does the operator's work. It exits 0\n"
              "when the step has passed its gate, and 1 when the migration is held.",
          .options = {{"--node", "Switch this node next, alone", &options->node, "NAME"},
                      {"--ccm", "The CCM's manifests anew: corrected, or on another machine",
                       &options->ccm, "PATH"},
                      {"--force", "Release that node despite a hold; recorded", &options->force}},
          .run = [options](Session& session) { return step(session, *options); }};
}

}  // namespace ccmigrate::cli
