#pragma once

#include <optional>
#include <string>
#include <vector>

#include "controller/api/health.h"

// The route gate.
namespace ccmigrate::policy {

// "Has every route been healthy for `settle`, by probes that started after `after`?"
struct RouteQuestion {
  Instant now;
  // When the last change to the cluster ended.
  Instant after;
  Duration settle{};
  // The ids of the RouteProblems that the administrator has accepted.
  Strings accepted;
  // Nothing has been changed yet, so a selected route that fails is left out, not held against it.
  bool takingBaseline = false;
};

struct RouteProblem {
  std::string route;
  // What accepts it: "route:ingress/shop/web". Empty for a route that must pass.
  std::string id;
  // Names the route and the cause. It stays the same while the cause does.
  std::string message;
  // The way out, other than accepting `id`.
  std::string remedy;
  api::HealthCheck::Origin origin = api::HealthCheck::Origin::Platform;
};

struct RouteVerdict {
  enum class State {
    Green,
    // Take no step, but do not raise the alarm yet.
    Waiting,
    Red,
  };

  State state = State::Waiting;
  // The routes that have failed failureThreshold times in a row, the platform's first.
  std::vector<RouteProblem> problems;
  // While Waiting, for a person. It holds no countdown.
  std::string waitingFor;
  // While Waiting: a route has failed or gone unprobed, so it is not only time that is lacking.
  bool troubled = false;
  // What accepts that route. Empty for one that must pass.
  std::string troubledId;
  // While Waiting: the gate cannot be Green sooner, and nothing else announces that time is up.
  Duration askAgainIn{};
  // With `takingBaseline`.
  std::vector<api::LeftOutRoute> leftOut;
};

// Green needs, of each route, an unbroken run of healthy probes whose last one started `settle`
// after both the first one and `after`, and no probe overdue since. Without routes it is Green.
[[nodiscard]] RouteVerdict judgeRoutes(const std::vector<api::RouteEvidence>& evidence,
                                       const api::HealthSpec& spec, const RouteQuestion& question);

// What to record once a verdict with `takingBaseline` is Green.
[[nodiscard]] api::RouteBaseline leaveOut(api::RouteBaseline routes,
                                          const std::vector<api::LeftOutRoute>& leftOut);

// The evidence after one more probe.
[[nodiscard]] api::RouteEvidence recordProbe(api::RouteEvidence evidence,
                                             api::RouteEvidence::Span span,
                                             const api::ProbeResult& result, Duration interval);

}  // namespace ccmigrate::policy
