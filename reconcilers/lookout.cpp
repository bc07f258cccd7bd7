#include "reconcilers/lookout.h"

#include <algorithm>

namespace ccmigrate::reconcilers {

using policy::RouteVerdict;

template <class... T>
void Lookout::watch(runtime::Caches& caches, api::Table<T>&... tables) {
  const auto note = [this](const auto* before, const auto* after) {
    if constexpr (requires { gates_.note(before, after); }) gates_.note(before, after);
    changed_ = true;
  };
  (watches_.push_back(caches.watch(tables, note)), ...);
}

Lookout::Lookout(runtime::Caches& caches, http::Prober& prober, Clock& clock,
                 metrics::Registry& registry, policy::GuardRules rules)
    : clock_(clock),
      rules_(std::move(rules)),
      started_(clock.now()),
      monitor_(prober, clock, registry, [] {}) {
  finder_.emplace(caches, rules_.health.selector, [] {});
  watch(caches, snapshot_.nodes, snapshot_.openShiftMachines, snapshot_.clusterApiMachines,
        snapshot_.servingCsrs, snapshot_.services, snapshot_.clusterOperators,
        snapshot_.deployments, snapshot_.daemonSets, snapshot_.staticPods, snapshot_.clusterVersion,
        snapshot_.pools);
}

policy::Concerns Lookout::unreadableRollouts() const {
  return policy::unreadable({&snapshot_.deployments, &snapshot_.daemonSets, &snapshot_.staticPods,
                             &snapshot_.clusterVersion, &snapshot_.pools});
}

RouteVerdict Lookout::tryBaseline() {
  const Instant now = clock_.now();
  const policy::Discovery& found = finder_->discovery();
  policy::Concerns blind = policy::unreadable(policy::gateTables(snapshot_));
  append(blind, unreadableRollouts());
  for (const std::string& problem : found.problems) {
    blind.push_back({.id = problem, .message = problem, .patience = 3s});
  }
  const policy::Judgement sight = tablePatience_.judge(std::move(blind), {}, now);
  if (!sight.red.empty()) {
    Strings lines;
    for (const auto& each : sight.red) lines.push_back(each.message + "\n" + each.remedy);
    throw Error("guard cannot watch this cluster, so the command was not run:\n{}",
                trim(join(lines, "\n")));
  }
  if (!sight.green() || found.pending) return {.waitingFor = "the cluster to be read"};

  monitor_.probe(found.routes, rules_.health);
  RouteVerdict verdict = policy::judgeRoutes(monitor_.evidence(), rules_.health,
                                             {now, started_, rules_.settle, rules_.accepted, true});
  if (verdict.state != RouteVerdict::State::Green) return verdict;

  routes_ = policy::leaveOut(found.routes, verdict.leftOut);
  notes_ = found.notes;
  finder_.reset();
  monitor_.probe(routes_, rules_.health);
  gates_.setBaseline(policy::takeBaseline(snapshot_));
  markRevisions();
  return verdict;
}

void Lookout::markRevisions() {
  marked_ = policy::motionSince({}, snapshot_).revisions;
  changed_ = true;
}

void Lookout::refreshMotion() {
  if (!std::exchange(changed_, false)) return;
  motion_ = policy::motionSince(marked_, snapshot_);
  uninitialized_.clear();
  for (const auto& [name, node] : snapshot_.nodes.objects) {
    if (node.hasTaint(api::kUninitializedTaint)) uninitialized_.insert(name);
  }
}

policy::GuardFacts Lookout::facts() {
  refreshMotion();
  policy::Concerns concerns = gates_.concerns(snapshot_, {.rebooting = motion_.rebooting});
  append(concerns, unreadableRollouts());
  return {clock_.now(), std::move(concerns), monitor_.evidence(), motion_, uninitialized_};
}

policy::Picture Lookout::picture() {
  refreshMotion();
  policy::Picture picture{motion_.revisions, policy::takeBaseline(snapshot_)};
  for (const api::RouteEvidence& route : monitor_.evidence()) {
    picture.routeFaults[route.name] = route.failuresInARow > 0 ? route.cause : "";
  }
  return picture;
}

}  // namespace ccmigrate::reconcilers
