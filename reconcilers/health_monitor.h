#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "controller/api/health.h"
#include "controller/base/clock.h"
#include "controller/http/prober.h"

namespace ccmigrate::metrics {
class Registry;
}

namespace ccmigrate::reconcilers {

// Selected routes share this many probes in flight. The platform's routes and the administrator's
// probes each have a place of their own, so no number of hanging routes delays them.
inline constexpr size_t kMostSelectedProbesInFlight = 128;
// Selected routes that are failing share these instead, and so cannot crowd out the healthy ones.
inline constexpr size_t kMostFailingProbesInFlight = 32;

// Probes routes over and over, and keeps the evidence that policy::judgeRoutes() reads.
class HealthMonitor {
 public:
  // `onChange` is called when a route gets its first answer, fails for the first or the
  // failureThreshold-th time in a row, fails in another way, or recovers. It only enqueues a key.
  HealthMonitor(http::Prober& prober, Clock& clock, metrics::Registry& registry,
                std::function<void()> onChange);
  ~HealthMonitor();

  // What to probe from now on. Repeating it does nothing, and a check that stays as it was keeps
  // its evidence. `monitor.probe({}, {})` stops every probe and removes the routes' metrics.
  void probe(const api::RouteBaseline& routes, const api::HealthSpec& spec);

  // The platform's routes first. It changes at any co_await.
  [[nodiscard]] const std::vector<api::RouteEvidence>& evidence() const;

  // Until it is cancelled.
  Task<void> run();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace ccmigrate::reconcilers
