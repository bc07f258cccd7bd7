#include "controller/policy/operator_status.h"

#include <algorithm>

#include <fmt/core.h>

#include "controller/policy/concern.h"

namespace ccmigrate::policy {
namespace {

using api::Availability;
using api::Condition;
using api::Truth;
// Nothing when it cannot be told yet.
using Opinion = std::optional<Condition>;

constexpr size_t kMostListed = 10;
constexpr size_t kMostDetailBytes = 400;

Condition because(Truth status, std::string reason, std::string message = {}) {
  return {.status = status, .reason = std::move(reason), .message = std::move(message)};
}

bool isTrouble(const api::TableState& table, const OperatorFacts& facts) {
  return table.availability == Availability::Forbidden ||
         (!table.complete() && facts.outOfStepFor >= kCachePatience);
}

std::string describe(const api::TableState& table) {
  const std::string what = table.selection.text();
  if (table.availability == Availability::Forbidden) {
    return fmt::format("ccmigrate lacks the right to list and watch {}", what);
  }
  return fmt::format(
      "the cache of {} is not in step: {}", what,
      table.problem.empty() ? "no answer" : shorten(table.problem, kMostDetailBytes));
}

// `ifWrong` when one of the tables is in trouble.
Opinion judgeTables(const std::vector<const api::TableState*>& tables, const OperatorFacts& facts,
                    Truth ifWrong) {
  Strings troubles;
  bool forbidden = false;
  for (const api::TableState* table : tables) {
    if (!isTrouble(*table, facts)) continue;
    if (!contains(troubles, describe(*table))) troubles.push_back(describe(*table));
    forbidden = forbidden || table->availability == Availability::Forbidden;
  }
  std::ranges::sort(troubles);
  if (!troubles.empty()) {
    return because(ifWrong, forbidden ? "MissingRights" : "CacheNotSynced",
                   joinSome(troubles, kMostListed) +
                       (forbidden ? ". `ccmigrate install` restores its roles." : "."));
  }
  if (!std::ranges::all_of(tables, &api::TableState::complete)) return std::nullopt;
  return because(ifWrong == Truth::True ? Truth::False : Truth::True, "AsExpected");
}

// Without these it can neither approve nor migrate.
Opinion available(const OperatorFacts& facts) {
  std::vector<const api::TableState*> vital = facts.tables;
  std::erase_if(vital, [](const api::TableState* table) {
    const std::string_view plural = table->selection.resource.plural;
    const bool needed = plural == api::kNodes.plural || plural == api::kCsrs.plural;
    return !needed || table->availability == Availability::Damaged;
  });
  return judgeTables(vital, facts, Truth::False);
}

Opinion progressing(const OperatorFacts& facts) {
  if (facts.migration == nullptr) {
    const bool unread = std::ranges::any_of(facts.tables, [](const api::TableState* table) {
      return table->selection.resource.plural == api::kCloudMigrations.plural && !table->complete();
    });
    return unread ? Opinion() : because(Truth::False, "AsExpected");
  }
  const api::MigrationStatus& status = facts.migration->status;
  if (!status.phase || status.ended()) return because(Truth::False, "AsExpected");
  return because(Truth::True, status.held() ? "MigrationHeld" : "Migrating",
                 fmt::format("A migration to an external cloud controller manager is {}in the "
                             "phase {}; see `ccmigrate status`.",
                             status.held() ? "held " : "", nameOf(*status.phase)));
}

Opinion upgradeable(const OperatorFacts& facts) {
  if (facts.upgradeSwitches == false) return because(Truth::True, "AsExpected");
  if (facts.preflight == nullptr) return std::nullopt;

  Strings lines;
  for (const Finding& finding : facts.preflight->blockers()) {
    lines.push_back(fmt::format("{}: {}. {}", finding.id(),
                                shorten(finding.message, kMostDetailBytes),
                                shorten(finding.remedy, kMostDetailBytes)));
  }
  const bool blocked = !lines.empty();
  for (const RuleOutcome& outcome : facts.preflight->notChecked()) {
    const std::string id = "not-checked:" + outcome.rule;
    if (!outcome.unreadable || isAccepted(facts.accepted, id)) continue;
    lines.push_back(fmt::format("{}: {}", id, shorten(outcome.reason, kMostDetailBytes)));
  }
  if (lines.empty()) return because(Truth::True, "PreflightPassed");
  if (lines.size() > kMostListed) {
    const size_t more = lines.size() - kMostListed;
    lines.resize(kMostListed);
    lines.push_back(fmt::format("and {} more, which `ccmigrate check` lists", more));
  }
  return because(
      Truth::False, blocked ? "PreflightBlockers" : "PreflightIncomplete",
      fmt::format("The next minor release moves this cluster to an external cloud controller "
                  "manager, and the preflight says that this is not safe yet:\n* {}\nFix these, or "
                  "accept them by id or by rule with `ccmigrate accept ID`.",
                  join(lines, "\n* ")));
}

Condition settle(std::string_view type, const Opinion& opinion, const api::Conditions& current,
                 WallTime now) {
  const Condition* before = findCondition(current, type);
  if (!opinion && before != nullptr) return *before;
  Condition condition = opinion.value_or(because(Truth::Unknown, "Starting"));
  condition.type = type;
  condition.since = before != nullptr && before->status == condition.status
                        ? before->since
                        : std::chrono::floor<std::chrono::seconds>(now);
  return condition;
}

}  // namespace

bool nextMinorSwitches(const Platform& platform) {
  const std::optional<Release>& release = platform.openShiftRelease;
  const bool switchedByGate = platform.gateOn && platform.gateEffect == GateEffect::Switches;
  return release && platform.externalFrom == Release{release->major, release->minor + 1} &&
         !switchedByGate;
}

api::Conditions operatorConditions(const OperatorFacts& facts, const api::Conditions& current,
                                   WallTime now) {
  return {settle("Available", available(facts), current, now),
          settle("Progressing", progressing(facts), current, now),
          settle("Degraded", judgeTables(facts.tables, facts, Truth::True), current, now),
          settle("Upgradeable", upgradeable(facts), current, now)};
}

}  // namespace ccmigrate::policy
