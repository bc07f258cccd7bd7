// From one phase to the next.

#include <fmt/core.h>

#include "controller/policy/migration/pass.h"

namespace ccmigrate::policy {

Pass::Pass(const api::CloudMigration& migration, const MigrationFacts& facts, Driver& driver,
           MigrationMemory& memory)
    : migration_(migration),
      spec_(migration.spec),
      facts_(facts),
      driver_(driver),
      memory_(memory),
      decision_{.status = migration.status},
      status_(decision_.status),
      journal_(status_, facts.wallNow),
      situation_{spec_, status_, facts.wallNow},
      begun_(driver.begun(situation_)),
      concerns_(unreadable(driver.tables())) {}

Decision Pass::run() && {
  if (!status_.phase) enter(Phase::Preflight, "the migration began", authorOf("mode"));
  if (status_.ended()) takeUpAgain();
  if (std::exchange(memory_.phase, status_.phase) != Phase::Soak && status_.phase == Phase::Soak) {
    memory_.changeEnded = facts_.now;
  }
  journal_.showAccepted(spec_.accept, authorOf("accept"));
  // Without evidence the list would only be emptied and filled again.
  if (!facts_.evidence.empty()) journal_.showRoutes(facts_.evidence);
  if (concerns_.empty()) {
    rollout_ = &driver_.rollout(situation_);
    status_.nodes = rollout_->progress();
  }

  if (status_.finishing) {
    finish();
  } else if (retreating()) {
    retreat();
  } else {
    drive();
  }
  conclude();
  if (!askedForFreshPreflight_) memory_.readySince.reset();
  return sealed(std::move(decision_), migration_, journal_, facts_.wallNow);
}

// A rollback that has begun goes to its end: the cluster is no longer as its phase says.
bool Pass::retreating() const {
  return spec_.abort || migration_.meta.deleting || status_.abortedIn;
}

void Pass::takeUpAgain() {
  status_.waitingSince = facts_.wallNow;
  enter(std::exchange(status_.abortedIn, std::nullopt).value_or(Phase::Preflight),
        "the migration was taken up again", authorOf("abort"));
}

void Pass::drive() {
  if (begun_ || status_.phase >= Phase::Switch) {
    protect();
    keepBaseline();
  }
  if (rollout_ != nullptr) {
    if (status_.phase == Phase::Switch) work_ = driver_.makeSwitch(situation_);
    if (status_.phase == Phase::Handover) work_ = driver_.handOver(situation_);
    await(work_);
    if (status_.phase >= Phase::Handover) followBatch();
    append(concerns_, driver_.concerns(situation_));
  }
  judge();
  // Nothing moves on until the protection is seen to be in place.
  if (rollout_ == nullptr || !decision_.actions.empty() || !migration_.specProblem.empty()) return;
  if (status_.phase >= Phase::Handover) {
    act(driver_.tend(situation_, calm()));
    force();
  }
  if (decision_.actions.empty()) advance();
}

void Pass::protect() {
  if (!migration_.meta.deleting && !contains(migration_.finalizers, api::kMigrationFinalizer)) {
    Strings finalizers = migration_.finalizers;
    finalizers.emplace_back(api::kMigrationFinalizer);
    act({SetFinalizers{migration_.meta, std::move(finalizers)}});
  }
  act(driver_.protect(situation_));
}

void Pass::advance() {
  switch (*status_.phase) {
    case Phase::Preflight:
      return preflight();
    case Phase::Baseline:
      return baseline();
    case Phase::Switch:
      return makeSwitch();
    case Phase::Handover:
      return handOver();
    case Phase::Soak:
      return soak();
    default:
      return nodes();
  }
}

void Pass::preflight() {
  waitFor("Checking", "waiting for the preflight to pass");
  if (facts_.preflight == nullptr) return;
  // Once the switch is thrown, other holds belong to later phases, where there are ways past them.
  const bool passed = begun_ ? !preflightBlocks() : judgement_.green() && !status_.held();
  if (passed) enter(Phase::Baseline, "the preflight passed");
}

void Pass::baseline() {
  const std::string title = stage().title;
  if (begun_) {
    if (status_.baselineTaken == WallTime()) {
      return waitFor("Checking", "waiting for the baseline to be taken");
    }
    journal_.record(Kind::Noticed, "", "the switch was thrown outside this migration");
  } else if (!allowed(status_.step + 1, title) || !healthyFor(spec_.settle) ||
             !preflightIsFresh() || !recordBaseline()) {
    return;
  }
  enter(Phase::Switch, "the baseline was recorded");
  startStep(title);
}

void Pass::makeSwitch() {
  if (work_.done()) {
    status_.waitingSince = facts_.wallNow;
    return enter(Phase::Handover, "done: " + stage().title);
  }
  if (!allowed(status_.step, stage().title) || (work_.actions.empty() && work_.errand.empty())) {
    return;
  }
  if (!healthyFor(spec_.settle) || (preflightApplies() && !preflightIsFresh())) return;
  if (work_.actions.empty()) return;
  waitFor("Switching", "waiting for the switch to be thrown");
  act(std::move(work_.actions));
}

void Pass::handOver() {
  if (work_.done() && !status_.held()) enter(Phase::Soak, "the change is in force");
}

void Pass::soak() {
  if (status_.passedStep < status_.step) {
    if (!batchIsDone() || !healthyFor(stage().soaks ? spec_.soak : spec_.settle)) return;
    if (!closeBatch()) return;
  }
  const std::vector<Stage> stages = driver_.stages(situation_);
  const auto next = static_cast<size_t>(status_.stage) + 1;
  if (next >= stages.size()) return enter(Phase::Nodes, "the control plane has been switched");

  passStep();
  if (!allowed(status_.step + 1, stages[next].title) || !healthyFor(spec_.settle)) return;
  ++status_.stage;
  enter(Phase::Switch, stages[next].title);
  startStep(stages[next].title);
}

void Pass::nodes() {
  if (!status_.batch.empty()) {
    if (!batchIsDone() || !healthyFor(spec_.settle) || !closeBatch()) return;
  }
  Strings next = nextBatch();
  if (next.empty()) {
    // The last step passes only with the migration, so that `step` waits for both.
    status_.finishing = !spec_.paused && healthyFor(spec_.settle);
    return;
  }
  passStep();
  // checkPick() has judged the batch that was just closed, and holds for this one the next time.
  if (!controlPlaneDownBeside(next.front()).empty()) return;
  const std::string title = "switch " + joinSome(next, 5);
  if (!allowed(status_.step + 1, title) || !healthyFor(spec_.settle)) return;
  startStep(title);
  status_.batch = std::move(next);
  release();
}

void Pass::finish() {
  waitFor("Finishing", "waiting for the cluster to be handed back");
  append(concerns_, unreadable(gateTables(facts_.snapshot)));
  append(concerns_, unreadable({&facts_.baseline}));
  const bool readable = concerns_.empty();
  judgement_ = memory_.patience.judge(std::move(concerns_), {}, facts_.now);
  holdFor(judgement_.red);
  if (!readable) return;
  act(driver_.finish(situation_));
  if (!decision_.actions.empty() || !closeBaseline()) return;
  // `step` ends at Completed, and may leave no process that could let the object be deleted.
  act(dropFinalizer(migration_));
  if (!decision_.actions.empty()) return;
  passStep();
  status_.finishing = false;
  enter(Phase::Completed,
        fmt::format("{} of {} use the external cloud provider", status_.nodes.switched,
                    countOf(static_cast<size_t>(status_.nodes.total), "node")));
}

void Pass::retreat() {
  waitFor("Aborting", "waiting for the migration to be wound down");
  if (begun_) protect();
  Retreat retreat;
  if (rollout_ != nullptr) retreat = driver_.retreat(situation_);
  if (retreat.phase == Phase::RolledBack) status_.abortedIn = status_.phase;
  await(retreat.work);
  judgement_ = memory_.patience.judge(std::move(concerns_), spec_.accept, facts_.now);
  holdFor(judgement_.red);
  if (rollout_ == nullptr || !decision_.actions.empty()) return;
  if (!retreat.work.done()) return act(std::move(retreat.work.actions));

  // From here it goes to its end, even if the abort is withdrawn while the baseline is closed.
  status_.abortedIn = status_.phase;
  if (!begun_ || retreat.phase != Phase::Aborted) {
    // The cluster is as it was, so a new attempt starts from the beginning.
    if (status_.phase >= Phase::Baseline && !closeBaseline()) return;
    status_.step = status_.passedStep = status_.stage = 0;
    status_.abortedIn.reset();
    status_.baselineTaken = {};
    status_.configsBefore.clear();
    status_.managers = {};
    status_.batch.clear();
  }
  status_.forced.clear();
  enter(retreat.phase, retreat.message,
        migration_.meta.deleting && !spec_.abort ? "deletion" : authorOf("abort"));
}

void Pass::enter(Phase phase, std::string_view message, std::string by) {
  status_.phase = phase;
  journal_.record(Kind::Phase, std::string(nameOf(phase)), message, std::move(by));
  waitFor("Working", status_.ended() ? std::string(message) : "");
}

void Pass::startStep(const std::string& title) {
  ++status_.step;
  status_.waitingSince = facts_.wallNow;
  const bool asked = spec_.allow.step >= status_.step;
  const bool byOthers = begun_ && status_.step == 1;
  journal_.record(Kind::StepStarted, std::to_string(status_.step),
                  fmt::format("step {}: {}{}", status_.step, title,
                              byOthers ? " (found done)"
                              : asked  ? ""
                                       : " (mode Auto)"),
                  byOthers ? "" : authorOf(asked ? "allow" : "mode"));
}

void Pass::passStep() {
  if (std::exchange(status_.passedStep, status_.step) == status_.step) return;
  journal_.record(Kind::StepPassed, std::to_string(status_.step),
                  fmt::format("step {} passed its gate", status_.step));
}

bool Pass::allowed(int64_t step, const std::string& title) {
  if (spec_.paused) return false;
  if (spec_.mode == api::Mode::Auto || spec_.allow.step >= step) return true;
  waitFor(kAwaitingStep, fmt::format("waiting for permission for step {}: {}", step, title));
  return false;
}

Stage Pass::stage() const {
  const std::vector<Stage> stages = driver_.stages(situation_);
  return stages[std::min(static_cast<size_t>(status_.stage), stages.size() - 1)];
}

void Pass::waitFor(std::string reason, std::string message) {
  waitReason_ = std::move(reason);
  waitMessage_ = std::move(message);
}

void Pass::wakeIn(Duration delay) {
  decision_.againIn = std::min(delay, decision_.againIn.value_or(delay));
}

void Pass::act(Actions actions) {
  std::ranges::move(actions, std::back_inserter(decision_.actions));
}

std::string Pass::authorOf(std::string_view field) const {
  return std::string(lookUp(migration_.authors, field));
}

}  // namespace ccmigrate::policy
