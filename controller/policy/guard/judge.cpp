#include "controller/policy/guard/judge.h"

#include <algorithm>

#include <fmt/core.h>

#include "controller/policy/route_health.h"

namespace ccmigrate::policy {
namespace {

using State = GuardVerdict::State;

// What Kubernetes allows a Deployment.
constexpr Duration kCcmDeadline = 10min;
// OpenShift's own limit for one node's drain is an hour.
constexpr Duration kUpgradeDeadline = 90min;
// The watches need a moment to bring what the command has done.
constexpr Duration kShortestSoak = 2s;

bool rebootsNodes(const std::vector<Rollout>& rollouts) {
  return std::ranges::any_of(rollouts,
                             [](const Rollout& each) { return each.kind != Rollout::Kind::Ccm; });
}

std::string describe(const std::vector<Rollout>& rollouts) {
  Strings parts;
  for (const Rollout& each : rollouts) {
    parts.push_back(fmt::format("{} ({})", each.object, each.progress));
  }
  return join(parts);
}

// Certificates and new nodes come and go all day, so they restart no wait. But they are the CCM's
// and the approver's to finish, and nobody will be watching once guard has passed.
bool mustFinish(const Concern& concern, const GuardFacts& facts) {
  constexpr std::string_view kJoining = "node-joining:";
  return concern.id.starts_with("serving-csr:") ||
         (concern.id.starts_with(kJoining) &&
          facts.uninitialized.contains(concern.id.substr(kJoining.size())));
}

bool movesAnAddress(const Concern& concern) {
  return concern.id.starts_with("node-address:") || concern.id.starts_with("load-balancer:");
}

GuardVerdict regressed(Concerns concerns) { return {State::Regressed, "", std::move(concerns)}; }

// A route can turn red a moment before the address whose move has killed it.
GuardVerdict regressed(Judgement judgement) {
  std::erase_if(judgement.pending, std::not_fn(movesAnAddress));
  append(judgement.pending, std::move(judgement.red));
  return regressed(std::move(judgement.pending));
}

}  // namespace

Duration GuardJudge::lasting() const {
  return rules_.health.interval * rules_.health.failureThreshold;
}

Duration GuardJudge::grace() const { return std::max(rules_.settle, lasting()); }

Duration GuardJudge::deadline(const std::vector<Rollout>& rollouts) const {
  return rules_.deadline.value_or(rebootsNodes(rollouts) ? kUpgradeDeadline : kCcmDeadline);
}

Concerns GuardJudge::weigh(const GuardFacts& facts) const {
  // A sound upgrade restarts routers, operators and API servers, but it moves no address.
  const bool upgrading = rebootsNodes(facts.motion.rollouts);
  Concerns concerns = facts.concerns;
  for (Concern& concern : concerns) {
    const std::string_view kind = split(concern.id, ':').front();
    concern.patience = std::max(concern.patience, lasting());
    if (mustFinish(concern, facts)) {
      concern.patience = std::min(concern.patience, grace());
    } else if (upgrading && (kind == "operator-degraded" || kind == "unreadable")) {
      concern.patience = deadline(facts.motion.rollouts);
    } else if (upgrading && !movesAnAddress(concern)) {
      concern.patience = std::max(concern.patience, grace());
    }
  }
  const RouteQuestion question{.now = facts.now, .accepted = rules_.accepted};
  for (const RouteProblem& route : judgeRoutes(facts.routes, rules_.health, question).problems) {
    concerns.push_back({.id = "route:" + route.route,
                        .message = route.message,
                        .remedy = route.remedy,
                        .acceptable = !route.id.empty(),
                        .patience = upgrading ? grace() : 0s});
  }
  return concerns;
}

Concerns GuardJudge::stalled(const std::vector<Rollout>& rollouts) const {
  if (rollouts.empty()) return {};
  // Any progress makes a new id, and so starts the patience anew.
  Concerns concerns{{.id = "rollout:" + describe(rollouts),
                     .message = fmt::format("the rollout of {} got no further in {}",
                                            describe(rollouts), formatDuration(deadline(rollouts))),
                     .remedy = "See its events and logs; if it is only slow, raise --deadline.",
                     .acceptable = false,
                     .patience = deadline(rollouts)}};
  for (const Rollout& rollout : rollouts) {
    if (rollout.refusal.empty()) continue;
    concerns.push_back({.id = "upgrade-refused",
                        .message = "OpenShift refuses the upgrade: " + rollout.refusal,
                        .remedy = "Mend that, or withdraw it with `oc adm upgrade --clear`.",
                        .acceptable = false,
                        .patience = grace()});
  }
  return concerns;
}

std::string GuardJudge::doubt(const GuardFacts& facts, const Judgement& judgement, Instant after,
                              Duration settle) const {
  if (!judgement.green()) {
    return "this to pass: " +
           (judgement.red.empty() ? judgement.pending : judgement.red)[0].message;
  }
  for (const Concern& concern : facts.concerns) {
    if (mustFinish(concern, facts) && !isAccepted(rules_.accepted, concern.id)) {
      return "this to pass: " + concern.message;
    }
  }
  const RouteVerdict routes =
      judgeRoutes(facts.routes, rules_.health, {facts.now, after, settle, rules_.accepted});
  if (routes.state != RouteVerdict::State::Green) return routes.waitingFor;
  if (facts.now - *patience_.greenSince() >= settle) return "";
  return "the cluster to stay healthy for " + formatDuration(settle);
}

GuardVerdict GuardJudge::whileCommandRuns(const GuardFacts& facts) {
  Judgement judgement = patience_.judge(weigh(facts), rules_.accepted, facts.now);
  return judgement.red.empty() ? GuardVerdict() : regressed(std::move(judgement));
}

GuardVerdict GuardJudge::afterCommand(const GuardFacts& facts) {
  const std::vector<Rollout>& rollouts = facts.motion.rollouts;
  Concerns concerns = weigh(facts);
  append(concerns, stalled(rollouts));
  Judgement judgement = patience_.judge(std::move(concerns), rules_.accepted, facts.now);
  if (!judgement.red.empty()) return regressed(std::move(judgement));

  // A rollout can begin late, when the command has only asked an operator or GitOps for it.
  if (!rollouts.empty() || facts.motion.revisions != revisions_) stillSince_.reset();
  revisions_ = facts.motion.revisions;
  if (!rollouts.empty()) return {.waitingFor = describe(rollouts)};
  if (!stillSince_) stillSince_ = facts.now;

  const Duration soak = std::max(rules_.soak, kShortestSoak);
  const Instant end = *stillSince_ + soak;
  if (facts.now < end) return {.waitingFor = "a soak of " + formatDuration(soak)};
  const Duration settle = std::min(rules_.settle, soak);
  std::string waitingFor = doubt(facts, judgement, end - settle, settle);
  if (waitingFor.empty()) return {State::Healthy};
  if (facts.now - end < deadline({}) + settle) return {.waitingFor = std::move(waitingFor)};
  return regressed(Concerns{{.id = "unsettled",
                             .message = fmt::format("{} after the soak, guard still waits for {}",
                                                    formatDuration(deadline({})), waitingFor),
                             .remedy = "Find out why it comes and goes.",
                             .acceptable = false}});
}

GuardVerdict GuardJudge::afterFailure(const GuardFacts& facts, Instant failed) {
  Judgement judgement = patience_.judge(weigh(facts), rules_.accepted, facts.now);
  if (!judgement.red.empty()) return regressed(std::move(judgement));
  if (facts.now - failed < kShortestSoak) return {};
  std::string waitingFor = doubt(facts, judgement, failed, 0s);
  if (waitingFor.empty() || facts.now - failed > grace() + kShortestSoak) return {State::Healthy};
  return {.waitingFor = std::move(waitingFor)};
}

GuardVerdict GuardJudge::afterUndo(const GuardFacts& facts, Instant undone) {
  Judgement judgement = patience_.judge(weigh(facts), rules_.accepted, facts.now);
  // Nothing takes an upgrade back, so only a CCM's rollout is waited for.
  std::vector<Rollout> rollouts = facts.motion.rollouts;
  std::erase_if(rollouts, [](const Rollout& each) { return each.kind != Rollout::Kind::Ccm; });
  if (!stillSince_ || *stillSince_ < undone) stillSince_ = undone;
  if (!rollouts.empty() && facts.now - undone < deadline({})) stillSince_ = facts.now;

  std::string waitingFor =
      rollouts.empty() ? doubt(facts, judgement, undone, 0s) : describe(rollouts);
  if (waitingFor.empty() && facts.now - undone >= kShortestSoak) return {State::Healthy};
  if (facts.now - *stillSince_ < grace() + kShortestSoak)
    return {.waitingFor = std::move(waitingFor)};
  append(judgement.red, std::move(judgement.pending));
  if (judgement.red.empty())
    judgement.red.push_back({"unsettled", "still waiting for " + waitingFor});
  return regressed(std::move(judgement.red));
}

}  // namespace ccmigrate::policy
