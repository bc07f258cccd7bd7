#include "controller/cli/check/summary.h"

#include <set>

#include "controller/policy/preflight/review.h"

namespace ccmigrate::cli::check {
namespace {

using policy::Finding;
using policy::Severity;
using policy::Standing;
using Outcome = policy::RuleOutcome::Result;
using Group = std::vector<const Finding*>;

std::string describePlatform(const Result& result) {
  const policy::Platform& platform = result.preflight.platform;
  std::string where = " on " + platform.name;
  if (platform.name.empty() || platform.name == "None") {
    where = platform.cloud == policy::Cloud::None ? " without a cloud" : " on an unknown cloud";
  }
  return fmt::format("{} {}{}{}", platform.openShift ? "OpenShift" : "Kubernetes",
                     platform.version.empty() ? "of an unknown version" : platform.version, where,
                     result.nodes == 0 ? "" : ", " + countOf(result.nodes, "node"));
}

Strings gatePlan(const policy::Platform& platform) {
  if (platform.gateEffect == policy::GateEffect::TooEarly) {
    return {fmt::format("Upgrade: the gate works from {}, and {} switches by itself.",
                        platform.gateFrom->text(), platform.externalFrom->text())};
  }
  return {"Record the health of the routes and every address.",
          platform.gateOn ? "Pause the pools; the gate is on already."
                          : "Pause the pools, then turn the gate on. This cannot be undone.",
          "Wait until the CCM runs, and soak.",
          "Reboot the nodes in batches, the control plane last and singly."};
}

Strings planOf(const Result& result) {
  const policy::Preflight& preflight = result.preflight;
  if (preflight.standing == Standing::External) {
    return {"Nothing to migrate. `ccmigrate guard` protects a change of the CCM."};
  }
  if (preflight.standing == Standing::NoProvider) {
    return {"Nothing to migrate. `ccmigrate guard` protects the adding of a CCM."};
  }
  if (preflight.switchBy == policy::SwitchBy::Gate) return gatePlan(preflight.platform);
  if (preflight.switchBy == policy::SwitchBy::Upgrade) {
    return {"Upgrade under `ccmigrate guard`; the upgrade reboots the nodes."};
  }
  return {"Record the health of the routes and every address.",
          "Prepare kube-controller-manager, then start the CCM without cloud-node.",
          "Make kube-controller-manager external, turn cloud-node on, and soak.",
          "Drain and switch the nodes in batches."};
}

// Findings that one remedy mends, in the order in which they first appear.
std::vector<Group> groupsOf(const std::vector<Finding>& findings) {
  std::vector<Group> groups;
  std::map<std::tuple<std::string_view, Severity, bool, std::string_view>, size_t> places;
  for (const Finding& finding : findings) {
    const auto [place, added] = places.try_emplace(
        {finding.rule, finding.severity, finding.accepted, finding.remedy}, groups.size());
    if (added) groups.emplace_back();
    groups[place->second].push_back(&finding);
  }
  return groups;
}

Json summarizeGroup(const Group& group, size_t shown) {
  const Finding& first = *group.front();
  const std::string_view kind = std::string_view(first.object).substr(0, first.object.find('/'));
  const std::string id = group.size() == 1 ? first.id() : first.rule;
  // Going on would gain nothing there.
  const bool mayAccept = first.blocks() && first.rule != "gate-does-nothing";
  Json json = Json::object(
      {{"label", first.accepted ? "accepted" : nameOf(first.severity)},
       {"rule", first.rule},
       {"count", group.size() > 1 ? countOf(group.size(), kind) : ""},
       {"harm", policy::preflight::findRule(first.rule)->harm},
       {"remedy", first.remedy},
       {"more", group.size() - std::min(group.size(), shown)},
       {"accept", mayAccept ? "ccmigrate start --accept " + shellWord(printable(id)) : ""}});
  std::set<std::string_view> commands;
  for (size_t i = 0; i < group.size(); ++i) {
    const Finding& finding = *group[i];
    json.child(i < shown ? "evidence" : "moreEvidence")
        .push(Json::object({{"object", finding.object}, {"message", finding.message}}));
    for (const std::string_view line : split(finding.command, '\n')) {
      if (commands.insert(line).second)
        json.child(i < shown ? "commands" : "moreCommands").push(line);
    }
  }
  return json;
}

Strings rulesWith(const policy::Preflight& preflight, Outcome wanted) {
  Strings rules;
  for (const policy::RuleOutcome& outcome : preflight.outcomes) {
    if (outcome.result == wanted) rules.push_back(outcome.rule);
  }
  return rules;
}

Json rulesByReason(const policy::Preflight& preflight, Outcome wanted) {
  std::map<std::string, Strings> rules;
  for (const policy::RuleOutcome& outcome : preflight.outcomes) {
    if (outcome.result == wanted) rules[outcome.reason].push_back(outcome.rule);
  }
  Json json = Json::array();
  for (const auto& [reason, ids] : rules) {
    json.push(Json::object({{"rules", join(ids)}, {"reason", reason}}));
  }
  return json;
}

Json reasonsByRule(const policy::Preflight& preflight, Outcome wanted) {
  Json json = Json::array();
  for (const policy::RuleOutcome& outcome : preflight.outcomes) {
    if (outcome.result != wanted) continue;
    json.push(Json::object({{"rule", outcome.rule}, {"reason", outcome.reason}}));
  }
  return json;
}

// In rules, as the findings are shown.
std::string verdictOf(const Result& result) {
  const policy::Preflight& preflight = result.preflight;
  std::set<std::string_view> blockers;
  std::set<std::string_view> warnings;
  for (const Finding& finding : preflight.findings) {
    if (finding.blocks()) blockers.insert(finding.rule);
    if (finding.severity == Severity::Warning && !finding.accepted) warnings.insert(finding.rule);
  }
  const char* clear = result.nodes > 0 ? "No blocker found" : "Too little to judge by";
  Strings parts{blockers.empty() ? clear : "Do not switch: " + countOf(blockers.size(), "blocker")};
  if (!warnings.empty()) parts.push_back(countOf(warnings.size(), "warning"));
  if (const size_t gaps = preflight.notChecked().size(); gaps > 0) {
    parts.push_back(countOf(gaps, "rule") + " not checked");
  }
  return join(parts) + ".";
}

}  // namespace

Json toJson(const Result& result) {
  const policy::Preflight& preflight = result.preflight;
  Json findings = Json::array();
  for (const Finding& finding : preflight.findings) {
    findings.push(Json::object(
        {{"rule", finding.rule},
         {"severity", nameOf(finding.severity)},
         {"object", finding.object},
         {"message", finding.message},
         {"remedy", finding.remedy + (finding.command.empty() ? "" : "\n") + finding.command},
         {"command", finding.command},
         {"id", finding.id()},
         {"accepted", finding.accepted}}));
  }
  const Json platform =
      Json::object({{"distribution", preflight.platform.openShift ? "OpenShift" : "Kubernetes"},
                    {"version", preflight.platform.version},
                    {"cloud", preflight.platform.name},
                    {"nodes", result.nodes}});
  return Json::object({{"platform", platform},
                       {"standing", nameOf(preflight.standing)},
                       {"proxy", result.proxy},
                       {"plan", planOf(result)},
                       {"findings", findings},
                       {"notChecked", reasonsByRule(preflight, Outcome::NotChecked)},
                       {"notApplicable", reasonsByRule(preflight, Outcome::NotApplicable)},
                       {"passed", rulesWith(preflight, Outcome::Passed)},
                       {"damagedFiles", result.damage}});
}

Json summarize(const Result& result, size_t shown) {
  const policy::Preflight& preflight = result.preflight;
  Json groups = Json::array();
  for (const Group& group : groupsOf(preflight.findings)) groups.push(summarizeGroup(group, shown));
  const char* tone = preflight.notChecked().empty() ? "good" : "warn";
  return Json::object({{"title", "Preflight"},
                       {"verdict", verdictOf(result)},
                       {"tone", preflight.blockers().empty() ? tone : "bad"},
                       {"platform", describePlatform(result)},
                       {"standing", nameOf(preflight.standing)},
                       {"source", result.source},
                       {"proxy", result.proxy},
                       {"plan", planOf(result)},
                       {"groups", groups},
                       {"damage", result.damage},
                       {"notChecked", rulesByReason(preflight, Outcome::NotChecked)},
                       {"notApplicable", rulesByReason(preflight, Outcome::NotApplicable)},
                       {"passed", join(rulesWith(preflight, Outcome::Passed))}});
}

}  // namespace ccmigrate::cli::check
