#include "controller/policy/concern.h"

#include <algorithm>

#include <fmt/core.h>

namespace ccmigrate::policy {
namespace {

// Long enough for a watch to come back from an API server that restarts.
constexpr Duration kUnsyncedPatience = 30s;

}  // namespace

bool isAccepted(const Strings& accepted, std::string_view id) {
  return std::ranges::any_of(accepted, [&](const std::string& each) {
    return id.starts_with(each) && (id.size() == each.size() || id[each.size()] == ':');
  });
}

bool isAccepted(const Strings& accepted, const Concern& concern) {
  return concern.acceptable && isAccepted(accepted, concern.id);
}

Concerns unreadable(const std::vector<const api::TableState*>& tables) {
  Concerns concerns;
  for (const api::TableState* table : tables) {
    if (table->complete()) continue;
    const std::string what = table->selection.text();
    Concern concern{.id = "unreadable:" + table->selection.resource.fullName(),
                    .message = fmt::format("cannot read {}: {}", what, table->problem),
                    .acceptable = false};
    if (table->availability == api::Availability::Forbidden) {
      concern.remedy = fmt::format("Grant ccmigrate the rights to list and watch {}.", what);
    } else if (table->availability == api::Availability::Damaged) {
      concern.remedy = "Correct or remove the objects that are named.";
    } else {
      if (table->problem.empty()) concern.message = what + " has not been read yet";
      concern.remedy = "Check the API server and the way to it.";
      concern.patience = kUnsyncedPatience;
    }
    concerns.push_back(std::move(concern));
  }
  return concerns;
}

void append(Concerns& concerns, Concerns more) {
  std::ranges::move(more, std::back_inserter(concerns));
}

Judgement Patience::judge(Concerns concerns, const Strings& accepted, Instant now) {
  Judgement judgement;
  std::map<std::string, Instant> seen;
  for (Concern& concern : concerns) {
    if (isAccepted(accepted, concern)) continue;
    const auto earlier = firstSeen_.find(concern.id);
    const Instant since = earlier == firstSeen_.end() ? now : earlier->second;
    seen.emplace(concern.id, since);
    const Duration left = concern.patience - (now - since);
    if (left <= 0s) {
      judgement.red.push_back(std::move(concern));
      continue;
    }
    judgement.changesIn = std::min(left, judgement.changesIn.value_or(left));
    if (!concern.ordinary) judgement.pending.push_back(std::move(concern));
  }
  firstSeen_ = std::move(seen);
  greenSince_ = judgement.green() ? std::optional(greenSince_.value_or(now)) : std::nullopt;
  return judgement;
}

}  // namespace ccmigrate::policy
