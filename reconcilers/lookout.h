#pragma once

#include <optional>
#include <vector>

#include "controller/policy/guard/difference.h"
#include "controller/policy/guard/judge.h"
#include "controller/policy/route_health.h"
#include "reconcilers/health_monitor.h"
#include "reconcilers/route_finder.h"

namespace ccmigrate::reconcilers {

// Gathers the facts that `guard` judges. It has no writer.
class Lookout {
 public:
  Lookout(runtime::Caches& caches, http::Prober& prober, Clock& clock, metrics::Registry& registry,
          policy::GuardRules rules);

  // Until it is cancelled.
  Task<void> run() { return monitor_.run(); }

  // Green once the baseline has been recorded; until then, ask again. Red when a route that must
  // pass does not. Throws Error when the cluster cannot be watched.
  policy::RouteVerdict tryBaseline();
  [[nodiscard]] const api::RouteBaseline& routes() const { return routes_; }
  // What discovery could not look at.
  [[nodiscard]] const Strings& notes() const { return notes_; }

  // Rollouts count from here on.
  void markRevisions();
  // They refer to this object, until the next co_await.
  policy::GuardFacts facts();
  policy::Picture picture();

 private:
  template <class... T>
  void watch(runtime::Caches& caches, api::Table<T>&... tables);
  [[nodiscard]] policy::Concerns unreadableRollouts() const;
  void refreshMotion();

  Clock& clock_;
  policy::GuardRules rules_;
  Instant started_;
  api::Snapshot snapshot_;
  policy::ClusterGates gates_;
  policy::Patience tablePatience_;
  HealthMonitor monitor_;
  std::optional<RouteFinder> finder_;
  api::RouteBaseline routes_;
  Strings notes_;
  policy::Revisions marked_;
  // These two are worked out anew after a change of the tables.
  policy::Motion motion_;
  policy::NameSet uninitialized_;
  bool changed_ = true;
  std::vector<Subscription> watches_;
};

}  // namespace ccmigrate::reconcilers
