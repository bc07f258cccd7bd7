// The gates together: when a migration holds, and when it has been healthy for long enough.

#include <fmt/core.h>

#include "controller/policy/migration/pass.h"

namespace ccmigrate::policy {
namespace {

// A preflight reads the whole cluster, so one that has found blockers is repeated only this often,
// and for no more than a tenth of the time.
constexpr Duration kPreflightInterval = 3s;
constexpr Duration kPreflightPatience = 5min;

Concern wrongSpec(std::string message) {
  return {.id = "spec",
          .message = std::move(message),
          .remedy = "Correct it with `kubectl edit cloudmigration cluster`.",
          .acceptable = false};
}

api::Hold holdOf(const RouteProblem& route) {
  api::Hold hold{route.id, route.message, route.remedy};
  if (route.origin == api::HealthCheck::Origin::User) {
    hold.remedy +=
        fmt::format(" To remove it:\n ccmigrate start --remove-probe {}", shellWord(route.route));
  }
  return hold;
}

}  // namespace

void Pass::judge() {
  if (!migration_.specProblem.empty()) concerns_.push_back(wrongSpec(migration_.specProblem));
  if (contains(spec_.accept, kNodeStuck)) {
    concerns_.push_back(wrongSpec(fmt::format("spec.accept: {}", kNodeStuckNeedsName)));
  }
  Concerns all = preflightConcerns();
  append(all, std::move(concerns_));
  append(all, baselineConcerns());
  judgement_ = memory_.patience.judge(std::move(all), spec_.accept, facts_.now);
  holdFor(judgement_.red, askRoutes(facts_.now, 0s).problems);
}

void Pass::holdFor(const Concerns& red, const std::vector<RouteProblem>& routes) {
  if (judgement_.changesIn) wakeIn(*judgement_.changesIn);
  std::vector<api::Hold> causes;
  if (facts_.refusal) causes.push_back(*facts_.refusal);
  // Dead routes are what hurts and a changed address is often why, so both are among the first.
  const auto addRoutes = [&] {
    for (const auto& route : routes) causes.push_back(holdOf(route));
  };
  for (const Concern& concern : red) {
    causes.push_back({concern.acceptable ? concern.id : "", concern.message, concern.remedy});
    if (&concern == &red.front()) addRoutes();
  }
  if (red.empty()) addRoutes();

  const bool windingDown = status_.finishing || retreating();
  if (causes.empty()) {
    return journal_.relent(windingDown || !status_.held() || greenFor(spec_.settle, Instant()));
  }
  std::string wayOut = "The hold ends by itself once its cause is gone.";
  if (!windingDown) {
    if (nodesMayGo()) {
      wayOut += " To release one node despite it: ccmigrate step --force --node NAME.";
    }
    wayOut += " To give up: ccmigrate abort";
  }
  journal_.hold(std::move(causes), wayOut);
}

// What is awaited is no concern of the gates until the deadline has passed.
void Pass::await(Work& work) {
  std::erase_if(work.awaited, [&](const Concern& each) { return isAccepted(spec_.accept, each); });
  if (work.awaited.empty()) return;
  const Concern& first = work.awaited.front();
  if (work.manual) {
    return waitFor(work.errand.empty() ? kAwaitingAdministrator : work.errand,
                   fmt::format("{}.\n{}", first.message, first.remedy));
  }
  const size_t others = work.awaited.size() - 1;
  waitFor("Waiting", first.message + (others > 0 ? fmt::format(", and {} more", others) : ""));

  // Both times are rounded down, and a deadline must not come early.
  const Duration left = status_.waitingSince + spec_.deadline + 1s - facts_.wallNow;
  if (left > 0s) return wakeIn(left);
  for (Concern concern : work.awaited) {
    concern.message += fmt::format(", past the deadline of {}", formatDuration(spec_.deadline));
    concern.patience = {};
    concerns_.push_back(std::move(concern));
  }
}

bool Pass::preflightApplies() const {
  return status_.phase == Phase::Preflight ||
         (status_.phase <= Phase::Switch && status_.stage == 0 && !begun_);
}

bool Pass::preflightBlocks() const {
  return !std::ranges::all_of(facts_.preflight->concerns,
                              [&](const Concern& each) { return isAccepted(spec_.accept, each); });
}

Concerns Pass::preflightConcerns() {
  if (!preflightApplies()) return {};
  if (facts_.preflight == nullptr) {
    decision_.preflightFrom = Instant();
    return {{.id = "preflight",
             .message = "the preflight has not finished",
             .remedy = "See whether `ccmigrate check` does.",
             .acceptable = false,
             .patience = kPreflightPatience}};
  }
  if (preflightBlocks()) {
    decision_.preflightFrom =
        facts_.preflight->started + std::max(kPreflightInterval, 10 * facts_.preflight->took);
  }
  return facts_.preflight->concerns;
}

// The gates are watched, but the preflight is only read, so it is read again at the last moment.
bool Pass::preflightIsFresh() {
  askedForFreshPreflight_ = true;
  if (!memory_.readySince) memory_.readySince = facts_.now;
  if (facts_.preflight != nullptr && facts_.preflight->started >= *memory_.readySince) return true;
  decision_.preflightFrom = memory_.readySince;
  waitFor("Checking", "waiting for a last preflight");
  return false;
}

RouteVerdict Pass::askRoutes(Instant after, Duration period) const {
  if (status_.phase == Phase::Preflight && !begun_) return {.state = RouteVerdict::State::Green};
  return judgeRoutes(facts_.evidence, spec_.health,
                     {.now = facts_.now,
                      .after = after,
                      .settle = period,
                      .accepted = spec_.accept,
                      .takingBaseline = status_.baselineTaken == WallTime() && !begun_});
}

// A node that is past its deadline must not stop the work that would end its hold.
bool Pass::calm() const {
  const auto aboutBatch = [](const Concern& concern) { return concern.id.starts_with(kNodeStuck); };
  return judgement_.pending.empty() && std::ranges::all_of(judgement_.red, aboutBatch) &&
         askRoutes(Instant(), 0s).state == RouteVerdict::State::Green;
}

bool Pass::greenFor(Duration period, Instant after) {
  const auto greenSince = memory_.patience.greenSince();
  if (!greenSince) return false;
  after = std::max(after, *greenSince);
  const Duration left = period - (facts_.now - after);
  routes_ = askRoutes(after, period);
  if (left <= 0s && routes_.state == RouteVerdict::State::Green) return true;
  if (const Duration delay = std::max(left, routes_.askAgainIn); delay > 0s) wakeIn(delay);
  return false;
}

bool Pass::healthyFor(Duration period) {
  // A short soak does not shorten a hold.
  const bool recovering = status_.held() && status_.holds.empty();
  if (!recovering && greenFor(period, memory_.changeEnded)) return true;
  if (!judgement_.pending.empty()) {
    waitFor("Waiting", judgement_.pending.front().message);
  } else if (routes_.troubled) {
    // A route that flaps never turns the gate red, and never lets it be green.
    const std::string& id = routes_.troubledId;
    waitFor("Waiting", fmt::format("waiting for {}{}", routes_.waitingFor,
                                   id.empty() ? ""
                                              : "; to go on without it: `ccmigrate accept " +
                                                    shellWord(id) + "`"));
  } else {
    waitFor(status_.phase == Phase::Soak ? "Soaking" : "Settling",
            "waiting for every gate to stay green for " + formatDuration(period));
  }
  return false;
}

void Pass::conclude() {
  const std::string phase(nameOf(*status_.phase));
  const bool paused = spec_.paused && !retreating() && !status_.finishing && !status_.ended();
  const bool wasPaused = progressReason(status_) == "Paused";
  if (paused && !wasPaused) journal_.record(Kind::Paused, "", "paused", authorOf("paused"));
  if (wasPaused && !spec_.paused) journal_.record(Kind::Resumed, "", "resumed", authorOf("paused"));

  const auto progressing = [&](bool moves, std::string reason, std::string message) {
    journal_.setCondition(api::kProgressing, moves, std::move(reason), std::move(message));
  };
  if (status_.ended()) {
    journal_.relent(true);
    progressing(false, phase, waitMessage_);
  } else if (paused) {
    progressing(false, "Paused", "no further step is taken until `ccmigrate resume`");
  } else if (status_.held()) {
    progressing(false, "Held",
                !status_.holds.empty()
                    ? status_.holds.front().message
                    : fmt::format("no cause is seen now; the hold ends when every gate has stayed "
                                  "green for {}",
                                  formatDuration(spec_.settle)));
  } else if (waitMessage_.empty() && !judgement_.pending.empty()) {
    progressing(true, "Waiting", judgement_.pending.front().message);
  } else {
    progressing(!waitReason_.starts_with("Awaiting"), waitReason_, waitMessage_);
  }
  journal_.setCondition(api::kCompleted, status_.phase == Phase::Completed, phase, "");
}

}  // namespace ccmigrate::policy
