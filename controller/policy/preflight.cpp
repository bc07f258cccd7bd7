#include "controller/policy/preflight.h"

#include <array>
#include <iterator>
#include <set>

#include "controller/policy/preflight/review.h"

namespace ccmigrate::policy {

const std::vector<preflight::Rule>& preflight::allRules() {
  static const std::vector<Rule> rules = [] {
    std::vector<Rule> all;
    for (const auto group : {switchRules(), addressRules(), csrRules(), bootstrapRules(),
                             nodeRules(), managerRules(), cloudRules(), workloadRules()}) {
      all.insert(all.end(), group.begin(), group.end());
    }
    return all;
  }();
  return rules;
}

const preflight::Rule* preflight::findRule(std::string_view id) {
  const auto found = std::ranges::find(allRules(), id, &Rule::id);
  return found == allRules().end() ? nullptr : &*found;
}

std::vector<Finding> Preflight::blockers() const {
  std::vector<Finding> blocking;
  std::ranges::copy_if(findings, std::back_inserter(blocking), &Finding::blocks);
  return blocking;
}

std::vector<RuleOutcome> Preflight::notChecked() const {
  std::vector<RuleOutcome> gaps;
  std::ranges::copy_if(outcomes, std::back_inserter(gaps), [](const RuleOutcome& outcome) {
    return outcome.result == RuleOutcome::Result::NotChecked;
  });
  return gaps;
}

Preflight runPreflight(const api::Snapshot& snapshot, const PreflightInputs& inputs) {
  const preflight::Facts facts(snapshot, inputs);
  const std::set<std::string> accepted(inputs.accepted.begin(), inputs.accepted.end());
  Preflight result{.platform = facts.platform,
                   .standing = standingOf(snapshot, facts.platform),
                   .switchBy = facts.switchBy};
  std::map<Severity, std::vector<Finding>> bySeverity;
  for (const preflight::Rule& rule : preflight::allRules()) {
    preflight::Review review(rule.id);
    rule.check(facts, review);
    result.outcomes.push_back(review.outcome());
    for (Finding& finding : review.findings()) {
      finding.accepted = accepted.contains(finding.rule) || accepted.contains(finding.id());
      bySeverity[finding.severity].push_back(std::move(finding));
    }
  }
  for (auto& [severity, findings] : bySeverity) {
    std::ranges::move(findings, std::back_inserter(result.findings));
  }
  return result;
}

bool isPreflightId(std::string_view id) {
  return preflight::findRule(id.substr(0, id.find(':'))) != nullptr;
}

std::string_view nameOf(Severity severity) {
  constexpr std::array kNames{"blocker", "warning", "info"};
  return kNames.at(static_cast<size_t>(severity));
}

}  // namespace ccmigrate::policy
