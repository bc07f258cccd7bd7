#include "controller/policy/route_health.h"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/core.h>

#include "controller/policy/concern.h"

namespace ccmigrate::policy {
namespace {

using api::RouteEvidence;
using Fault = api::ProbeResult::Fault;
using Origin = api::HealthCheck::Origin;

constexpr size_t kMostCauseBytes = 300;

// Why a route is not green yet, the least alarming first.
enum class Doubt { None, Settling, Unprobed, Recovering, Stale, Overdue, Failing };

std::string kindOf(const api::ProbeResult& result) {
  constexpr std::array kNames{"",        "DNS", "connect", "proxy", "TLS",
                              "timeout", "EOF", "status",  "body",  "not allowed"};
  if (result.fault == Fault::Status) return fmt::format("status {}", result.status);
  return kNames.at(static_cast<size_t>(result.fault));
}

// A dead route shows within this time of its last answer, if probes are sent when they are due.
bool outOfDate(const RouteEvidence& route, Instant now, Duration interval) {
  return route.last && now - route.last->ended > interval + route.timeout;
}

// Among many routes some probe is always under way, and a route may be slow by habit. So a probe
// counts as unanswered once the next is due and it has taken twice as long as the one before.
bool overdue(const RouteEvidence& route, Instant now, Duration interval) {
  const Duration usual = route.last ? route.last->ended - route.last->started : Duration();
  return route.unansweredSince && now - *route.unansweredSince > std::max(interval, 2 * usual);
}

// A healthy probe that starts at this instant or later settles the route.
Instant settlesAt(const RouteEvidence& route, const RouteQuestion& question) {
  return std::max(question.after, route.healthySince.value_or(question.after)) + question.settle;
}

Doubt doubtAbout(const RouteEvidence& route, Duration interval, const RouteQuestion& question) {
  if (route.failuresInARow > 0) return Doubt::Failing;
  if (overdue(route, question.now, interval)) return Doubt::Overdue;
  if (!route.last) return Doubt::Unprobed;
  if (outOfDate(route, question.now, interval)) return Doubt::Stale;
  if (route.last->started >= settlesAt(route, question)) return Doubt::None;
  return route.failedAt && *route.failedAt >= question.after ? Doubt::Recovering : Doubt::Settling;
}

std::string describe(Doubt doubt, const RouteEvidence& route, Duration settle) {
  switch (doubt) {
    case Doubt::Failing:
      return fmt::format("route {} to recover ({})", route.name, route.cause);
    case Doubt::Overdue:
      return fmt::format("route {} to answer", route.name);
    case Doubt::Stale:
      return fmt::format(
          "a recent probe of route {}; if this lasts, probe fewer routes or raise "
          "the interval",
          route.name);
    case Doubt::Recovering:
      return fmt::format("route {} to stay healthy for {} after it failed ({})", route.name,
                         formatDuration(settle), route.cause);
    default:
      return settle == Duration() ? "fresh probes of the routes"
                                  : "the routes to stay healthy for " + formatDuration(settle);
  }
}

std::string idOf(const RouteEvidence& route) {
  return route.origin == Origin::Selected ? "route:" + route.name : "";
}

std::string_view remedyFor(Origin origin) {
  switch (origin) {
    case Origin::Platform:
      return "Repair the routers or their load balancer, starting from `oc -n openshift-ingress "
             "get pods,services -o wide`.";
    case Origin::User:
      return "Repair what the URL serves, or correct or remove the probe.";
    case Origin::Query:
      return "Repair what the query measures, or correct or remove the query.";
    case Origin::Selected:
      break;
  }
  return "Repair the route.";
}

RouteProblem problemOf(const RouteEvidence& route) {
  const std::string subject =
      route.origin == Origin::Query ? "the Prometheus query" : "route " + route.name;
  const std::string place = route.url == route.name ? "" : " at " + route.url;
  return {route.name, idOf(route), fmt::format("{} fails{}: {}", subject, place, route.cause),
          std::string(remedyFor(route.origin)), route.origin};
}

}  // namespace

RouteVerdict judgeRoutes(const std::vector<RouteEvidence>& evidence, const api::HealthSpec& spec,
                         const RouteQuestion& question) {
  RouteVerdict verdict;
  Doubt worst = Doubt::None;
  Instant soonest = question.now + spec.interval / 4;
  for (const RouteEvidence& route : evidence) {
    const bool selected = route.origin == Origin::Selected;
    if (selected && isAccepted(question.accepted, idOf(route))) continue;
    if (selected && question.takingBaseline && route.failedAt) {
      verdict.leftOut.push_back({route.name, route.cause});
    } else if (route.failuresInARow >= spec.failureThreshold) {
      verdict.problems.push_back(problemOf(route));
    } else if (const Doubt doubt = doubtAbout(route, spec.interval, question); doubt > worst) {
      worst = doubt;
      verdict.waitingFor = describe(doubt, route, question.settle);
      // An overdue probe is about to be answered or to fail, and not worth the write of a status.
      verdict.troubled = doubt >= Doubt::Recovering && doubt != Doubt::Overdue;
      verdict.troubledId = idOf(route);
      soonest = std::max(soonest, settlesAt(route, question));
    }
  }

  if (!verdict.problems.empty()) {
    verdict.state = RouteVerdict::State::Red;
    verdict.waitingFor.clear();
  } else if (worst == Doubt::None) {
    verdict.state = RouteVerdict::State::Green;
  } else {
    verdict.askAgainIn = soonest - question.now;
  }
  return verdict;
}

api::RouteBaseline leaveOut(api::RouteBaseline routes,
                            const std::vector<api::LeftOutRoute>& leftOut) {
  std::set<std::string_view> names;
  for (const api::LeftOutRoute& route : leftOut) names.insert(route.name);
  std::erase_if(routes.targets, [&](const auto& target) { return names.contains(target.name); });
  routes.leftOut.insert(routes.leftOut.end(), leftOut.begin(), leftOut.end());
  return routes;
}

RouteEvidence recordProbe(RouteEvidence evidence, RouteEvidence::Span span,
                          const api::ProbeResult& result, Duration interval) {
  if (result.healthy()) {
    // Nobody knows how the route did while it was not probed.
    if (!evidence.healthySince || outOfDate(evidence, span.started, interval)) {
      evidence.healthySince = span.started;
    }
    evidence.failuresInARow = 0;
  } else {
    // Details such as the address that was tried can vary, and would each be a write of a status.
    const std::string kind = kindOf(result);
    if (evidence.failuresInARow == 0 || !evidence.cause.starts_with(kind)) {
      const std::string detail = shorten(result.detail, kMostCauseBytes);
      const std::string lead = detail.empty() ? kind : kind + ": ";
      evidence.cause = detail.starts_with(kind) ? detail : lead + detail;
    }
    evidence.healthySince.reset();
    evidence.failedAt = span.ended;
    ++evidence.failuresInARow;
  }
  evidence.last = span;
  evidence.unansweredSince.reset();
  return evidence;
}

}  // namespace ccmigrate::policy
