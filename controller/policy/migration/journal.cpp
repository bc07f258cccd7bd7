#include "controller/policy/migration/journal.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

namespace ccmigrate::policy {
namespace {

using api::HistoryEntry;
using api::Truth;
using Kind = HistoryEntry::Kind;

constexpr size_t kMostMessageBytes = 1000;

std::string wayOutOf(const api::Hold& hold) {
  if (hold.id.empty()) return hold.remedy;
  return fmt::format("{} Or accept it: ccmigrate accept {}", hold.remedy, shellWord(hold.id));
}

}  // namespace

std::string_view progressReason(const api::MigrationStatus& status) {
  const api::Condition* progressing = findCondition(status.conditions, api::kProgressing);
  return progressing == nullptr ? std::string_view() : progressing->reason;
}

void Journal::record(Kind kind, std::string subject, std::string_view message, std::string by) {
  news_.push_back({now_, kind, shorten(subject, kMostHistoryMessageBytes),
                   shorten(message, kMostHistoryMessageBytes), std::move(by)});
  if (status_.history.size() >= kMostHistoryEntries) makeRoom();
  status_.history.push_back(news_.back());
}

// Thousands of steps or a flapping route must not push out the one thing that was forced.
void Journal::makeRoom() {
  std::map<Kind, size_t> counts;
  for (const HistoryEntry& entry : status_.history) ++counts[entry.kind];
  const Kind commonest =
      std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; })->first;
  // The first step is the switch itself.
  auto oldest = std::ranges::find(status_.history, commonest, &HistoryEntry::kind);
  if (commonest == Kind::StepStarted || commonest == Kind::StepPassed) {
    oldest = std::ranges::find(oldest + 1, status_.history.end(), commonest, &HistoryEntry::kind);
  }
  status_.history.erase(oldest);
  ++status_.historyDropped;
}

void Journal::setCondition(std::string_view type, bool applies, std::string reason,
                           std::string message) {
  auto condition = std::ranges::find(status_.conditions, type, &api::Condition::type);
  if (condition == status_.conditions.end()) {
    condition = status_.conditions.insert(condition, {.type = std::string(type)});
  }
  const Truth truth = applies ? Truth::True : Truth::False;
  if (condition->status != truth) condition->since = now_;
  condition->status = truth;
  condition->reason = std::move(reason);
  condition->message = std::move(message);
}

void Journal::hold(std::vector<api::Hold> causes, std::string_view wayOut) {
  Strings messages;
  for (api::Hold& cause : causes) {
    cause.message = shorten(cause.message, kMostMessageBytes);
    messages.push_back(cause.message);
  }
  std::string summary = join(
      {messages.begin(), messages.begin() + std::min<ptrdiff_t>(std::ssize(messages), 3)}, "; ");
  if (messages.size() >= kMostCausesCounted) {
    summary += "; and many more";
  } else if (messages.size() > 3) {
    summary += fmt::format("; and {} more", messages.size() - 3);
  }
  causes.resize(std::min(causes.size(), kMostHolds));

  const bool news = std::ranges::any_of(
      causes, [&](const api::Hold& cause) { return !contains(status_.holds, cause); });
  if (news && !alreadyHeldFor(summary)) record(Kind::Held, causes.front().id, summary);
  setCondition(api::kHeld, true, "GateRed",
               fmt::format("{}.\n{}\n{}", summary, wayOutOf(causes.front()), wayOut));
  status_.holds = std::move(causes);
}

// A process that restarts in a hold finds its causes a second time.
bool Journal::alreadyHeldFor(const std::string& message) const {
  const auto last = std::find_if(status_.history.rbegin(), status_.history.rend(),
                                 [](const auto& entry) { return entry.kind == Kind::Held; });
  return status_.held() && last != status_.history.rend() &&
         last->message == shorten(message, kMostHistoryMessageBytes);
}

void Journal::relent(bool settled) {
  status_.holds.clear();
  const api::Condition* held = findCondition(status_.conditions, api::kHeld);
  if (status_.held() && !settled) {
    return setCondition(api::kHeld, true, "Recovering", held->message);
  }
  if (status_.held()) {
    record(Kind::HoldEnded, "", "the hold ended after " + formatAge(now_ - held->since));
  }
  setCondition(api::kHeld, false, "NoGateRed", "");
}

api::RouteStatus Journal::follow(const api::RouteEvidence& evidence,
                                 const api::RouteStatus* shown) {
  api::RouteStatus route{.name = evidence.name, .url = evidence.url, .since = now_};
  // What an earlier process saw stands until there is something newer.
  if (!evidence.last) return shown != nullptr ? *shown : route;

  const bool failing = evidence.failuresInARow > 0;
  route.healthy = failing ? Truth::False : Truth::True;
  if (failing) route.cause = shorten(evidence.cause, kMostHistoryMessageBytes);
  const Truth before = shown != nullptr ? shown->healthy : Truth::Unknown;
  if (before == route.healthy) {
    route.since = shown->since;
  } else if (failing) {
    record(Kind::RouteFailed, route.name,
           fmt::format("route {} failed: {}", route.name, route.cause));
  } else if (before == Truth::False) {
    record(Kind::RouteRecovered, route.name, fmt::format("route {} is healthy again", route.name));
  }
  return route;
}

void Journal::showRoutes(const std::vector<api::RouteEvidence>& evidence) {
  std::vector<api::RouteStatus> routes;
  // Those that are shown keep their places, so that their recovery is recorded.
  size_t room = kMostRoutesShown - std::min(status_.routes.size(), kMostRoutesShown);
  std::map<std::string_view, const api::RouteStatus*> shown;
  for (const api::RouteStatus& route : status_.routes) shown[route.name] = &route;

  for (size_t i = 0; i < evidence.size(); ++i) {
    const bool amongFirst = i < kMostHealthyRoutesShown;
    const auto earlier = shown.find(evidence[i].name);
    if (earlier == shown.end()) {
      if (room == 0 || (!amongFirst && evidence[i].failuresInARow == 0)) continue;
      --room;
    }
    auto route = follow(evidence[i], earlier == shown.end() ? nullptr : earlier->second);
    if (amongFirst || route.healthy == Truth::False) routes.push_back(std::move(route));
  }
  status_.routes = std::move(routes);
}

void Journal::showAccepted(const Strings& accepted, const std::string& by) {
  if (status_.accepted == accepted) return;
  std::set<std::string> known(status_.accepted.begin(), status_.accepted.end());
  for (const std::string& id : accepted) {
    if (known.insert(id).second) record(Kind::Accepted, id, "accepted " + id, by);
  }
  status_.accepted = accepted;
}

}  // namespace ccmigrate::policy
