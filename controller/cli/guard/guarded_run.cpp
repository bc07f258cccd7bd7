#include "controller/cli/guard/guarded_run.h"

#include "controller/cli/guard/child.h"
#include "controller/cli/terminal.h"
#include "reconcilers/lookout.h"

namespace ccmigrate::cli {
namespace {

using policy::GuardVerdict;
using Result = GuardReport::Result;

// Each look is at caches and evidence in memory, and sends no request.
constexpr Duration kLookEvery = 100ms;
// Past `settle`, for routes that neither settle nor fail for good.
constexpr Duration kBaselineDeadline = 10min;

void say(const std::string& line) { printProgress(fitted("guard: " + line)); }

class GuardedRun {
 public:
  GuardedRun(Session& session, GuardPlan plan)
      : clock_(session.clock()),
        plan_(std::move(plan)),
        json_(session.options().output == "json"),
        caches_(session.client(), clock_, session.random(), session.metrics()),
        lookout_(caches_, session.prober(), clock_, session.metrics(), plan_.rules),
        judge_(plan_.rules) {}

  Task<GuardReport> run() {
    TaskGroup watching;
    watching.spawn(caches_.run());
    watching.spawn(lookout_.run());
    co_await race(guard(), watching.run());
    co_return std::move(report_);
  }

 private:
  Task<void> guard() {
    co_await takeBaseline();
    if (report_.result == Result::Passed && !interrupted()) co_await change();
    try {
      if (!json_) printFindings(report_);
    } catch (const Error& error) {
      say(error.what());  // A reader that has gone must not keep the undo from running.
    }
    const bool harmed = report_.commandStatus && !report_.regressions.empty();
    if (harmed && !plan_.undo.empty() && !interrupted()) co_await undo();
  }

  Task<void> takeBaseline() {
    using State = policy::RouteVerdict::State;
    const Instant end =
        clock_.now() + plan_.rules.settle + plan_.rules.deadline.value_or(kBaselineDeadline);
    while (!interrupted()) {
      policy::RouteVerdict verdict = lookout_.tryBaseline();
      if (verdict.state == State::Green) co_return noteBaseline();
      if (verdict.state == State::Waiting && clock_.now() > end) {
        verdict.problems.push_back({.message = "guard gave up waiting for " + verdict.waitingFor});
      }
      for (const policy::RouteProblem& route : verdict.problems) {
        report_.result = Result::UnhealthyBefore;
        report_.regressions.push_back({route.route.empty() ? "unsettled" : "route:" + route.route,
                                       route.message, route.remedy, false});
      }
      if (!verdict.problems.empty()) co_return;
      co_await waitFor(verdict.waitingFor);
    }
  }

  void noteBaseline() {
    before_ = lookout_.picture();
    for (const auto& [name, fault] : before_.routeFaults) report_.probed.push_back(name);
    report_.leftOut = lookout_.routes().leftOut;
    report_.notes = lookout_.notes();
    say(fmt::format("baseline: {}, {}, {}", countOf(before_.cluster.nodes.size(), "node"),
                    countOf(before_.cluster.loadBalancers.size(), "load balancer"),
                    countOf(report_.probed.size(), "probe")));
    for (const auto& [name, cause] : report_.leftOut)
      say(fmt::format("left out {}: {}", name, cause));
    if (policy::nothingToProbe(lookout_.routes(), plan_.rules.health)) {
      report_.notes.emplace_back(
          "there is nothing to probe, so only nodes, CSRs and load balancers are guarded; add "
          "--probe URL or --selector");
      say(report_.notes.back());
    }
  }

  Task<void> change() {
    say("running " + plan_.command.front());
    Child command(plan_.command, output());
    report_.commandStatus = co_await follow(command);
    if (report_.commandStatus == 0) {
      co_await soak();
    } else {
      report_.result = Result::CommandFailed;
      co_await lookAfterFailure();
    }
    const policy::Picture after = lookout_.picture();
    report_.differences = policy::differences(before_, after);
    if (report_.result == Result::Passed && after.revisions == before_.revisions) {
      report_.notes.emplace_back(
          "the command started no rollout of a cloud controller manager on this cluster");
    }
  }

  // A child is never stopped for a regression: one that is cut off leaves a state that its undo
  // was not written for.
  Task<int> follow(Child& child) {
    bool warned = !report_.regressions.empty();
    while (!child.exitStatus()) {
      signals_.forwardTo(child);
      const GuardVerdict verdict = judge_.whileCommandRuns(lookout_.facts());
      if (!verdict.regressions.empty() && !std::exchange(warned, true)) {
        say(verdict.regressions.front().message + "; waiting for the command to end");
      }
      co_await clock_.sleep(kLookEvery);
    }
    co_return *child.exitStatus();
  }

  Task<void> soak() {
    while (!interrupted()) {
      GuardVerdict verdict = judge_.afterCommand(lookout_.facts());
      if (verdict.state == GuardVerdict::State::Regressed) report_.result = Result::Regressed;
      report_.regressions = std::move(verdict.regressions);
      if (verdict.state != GuardVerdict::State::Waiting) co_return;
      co_await waitFor(verdict.waitingFor);
    }
  }

  // A command that has failed may have changed nothing, and `helm rollback` would then undo the
  // release before. So only harm that shows is undone.
  Task<void> lookAfterFailure() {
    const Instant failed = clock_.now();
    while (!interrupted()) {
      GuardVerdict verdict = judge_.afterFailure(lookout_.facts(), failed);
      report_.regressions = std::move(verdict.regressions);
      if (verdict.state != GuardVerdict::State::Waiting) co_return;
      co_await waitFor(verdict.waitingFor);
    }
  }

  Task<void> undo() {
    say("running the undo");
    lookout_.markRevisions();
    Child shell(Strings{"/bin/sh", "-c", plan_.undo}, output());
    const int status = co_await follow(shell);
    report_.undo = GuardReport::Undo{status};
    const Instant undone = clock_.now();
    while (!interrupted() && status == 0) {
      GuardVerdict verdict = judge_.afterUndo(lookout_.facts(), undone);
      report_.undo->recovered = verdict.state == GuardVerdict::State::Healthy;
      report_.undo->remaining = std::move(verdict.regressions);
      if (verdict.state != GuardVerdict::State::Waiting) co_return;
      co_await waitFor(verdict.waitingFor);
    }
  }

  Task<void> waitFor(const std::string& what) {
    if (!what.empty() && what != waitingFor_) say("waiting for " + what);
    waitingFor_ = what;
    return clock_.sleep(kLookEvery);
  }

  bool interrupted() {
    report_.signal = signals_.received();
    if (report_.signal != 0) report_.result = Result::Interrupted;
    return report_.signal != 0;
  }

  // Standard output is for the one JSON document then.
  [[nodiscard]] Child::Output output() const {
    return json_ ? Child::Output::ToStandardError : Child::Output::Shared;
  }

  Clock& clock_;
  GuardPlan plan_;
  bool json_;
  StopSignals signals_;
  runtime::Caches caches_;
  reconcilers::Lookout lookout_;
  policy::GuardJudge judge_;
  policy::Picture before_;
  GuardReport report_;
  std::string waitingFor_;
};

}  // namespace

Task<GuardReport> runGuarded(Session& session, GuardPlan plan) {
  GuardedRun run(session, std::move(plan));
  co_return co_await run.run();
}

}  // namespace ccmigrate::cli
