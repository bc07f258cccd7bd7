#include "reconcilers/health_monitor.h"

#include <array>
#include <deque>
#include <limits>
#include <list>
#include <map>
#include <optional>

#include "controller/base/log.h"
#include "controller/policy/route_discovery.h"
#include "controller/policy/route_health.h"
#include "metrics/route_metrics.h"

namespace ccmigrate::reconcilers {
namespace {

using Origin = api::HealthCheck::Origin;

struct Subject {
  api::HealthCheck check;
  // Its place in the evidence. A subject without one is no longer wanted.
  std::optional<size_t> index;
  Instant due;
  std::optional<metrics::RouteMetrics> metrics;
};

// Subjects that take turns. Each has a worker of its own until there are `mostWorkers`.
struct Lane {
  size_t mostWorkers;
  size_t workers = 0;
  std::deque<std::shared_ptr<Subject>> waiting;
  // The workers that are about to start a probe, in order.
  std::list<Signal> starting;
};

// Prometheus answers 200 whatever the query's value, and explains its refusals in the body.
api::ProbeResult asQueryResult(api::ProbeResult result) {
  constexpr std::array kRefusals{400, 422};
  if (!result.healthy() && !contains(kRefusals, result.status)) return result;
  if (std::string fault = api::faultInQueryAnswer(result.body); !fault.empty()) {
    if (result.healthy()) result.fault = api::ProbeResult::Fault::Body;
    result.detail = std::move(fault);
  }
  return result;
}

}  // namespace

class HealthMonitor::State {
 public:
  State(http::Prober& prober, Clock& clock, metrics::Registry& registry,
        std::function<void()> onChange)
      : prober_(prober), clock_(clock), registry_(registry), onChange_(std::move(onChange)) {}

  void probe(const api::RouteBaseline& routes, const api::HealthSpec& spec) {
    if (routes == routes_ && spec == spec_) return;
    auto earlier = std::exchange(subjects_, {});
    const auto earlierEvidence = std::exchange(evidence_, {});
    for (api::HealthCheck& check : policy::healthChecks(routes, spec)) {
      const auto same = earlier.find(check.name);
      if (same != earlier.end() && same->second->check == check &&
          spec.interval == spec_.interval) {
        const auto subject = earlier.extract(same).mapped();
        keep(subject, earlierEvidence[*subject->index]);
      } else {
        start(std::move(check));
      }
    }
    for (const auto& [name, subject] : earlier) {
      subject->index.reset();
      subject->metrics.reset();
    }
    routes_ = routes;
    spec_ = spec;
  }

  [[nodiscard]] const std::vector<api::RouteEvidence>& evidence() const { return evidence_; }

  Task<void> run() { return workers_.run(); }

 private:
  void keep(const std::shared_ptr<Subject>& subject, api::RouteEvidence evidence) {
    subject->index = evidence_.size();
    evidence_.push_back(std::move(evidence));
    subjects_.emplace(subject->check.name, subject);
  }

  void start(api::HealthCheck check) {
    const auto subject = std::make_shared<Subject>();
    subject->metrics.emplace(registry_, check.name);
    subject->check = check;
    keep(subject, {.name = check.name,
                   .origin = check.origin,
                   .url = std::string(api::withoutQuery(check.probe.url)),
                   .timeout = check.probe.timeout});
    enqueue(subject, nullptr);
  }

  // `from` is the lane whose worker has just probed the subject.
  void enqueue(const std::shared_ptr<Subject>& subject, const Lane* from) {
    const int failures = evidence_[*subject->index].failuresInARow;
    Lane& selected = failures == 0 ? selected_ : failing_;
    Lane& lane = subject->check.origin == Origin::Selected ? selected : reserved_;
    // When every route dies at once, some must reach the threshold without waiting for the rest.
    const bool urgent = &lane == &failing_ && failures < spec_.failureThreshold;
    lane.waiting.insert(urgent ? lane.waiting.begin() : lane.waiting.end(), subject);
    if (&lane != from && lane.workers < lane.mostWorkers) {
      ++lane.workers;
      workers_.spawn(work(lane));
    }
  }

  Task<void> work(Lane& lane) {
    while (!lane.waiting.empty()) {
      const auto subject = std::move(lane.waiting.front());
      lane.waiting.pop_front();
      if (subject->due > clock_.now()) co_await clock_.sleep(subject->due - clock_.now());
      if (&lane != &reserved_) co_await turnToStart(lane);
      if (!subject->index) continue;
      co_await probeOnce(*subject);
      if (subject->index) enqueue(subject, &lane);
    }
    --lane.workers;
  }

  // Handshakes are all computing, and a hundred in one round of the event loop would starve the
  // watches and make each other overdue. So each round starts one probe at most.
  Task<void> turnToStart(Lane& lane) {
    const auto place = lane.starting.emplace(lane.starting.end());
    while (place != lane.starting.begin()) co_await place->wait();
    co_await clock_.sleep(0s);
    lane.starting.pop_front();
    if (!lane.starting.empty()) lane.starting.front().notify();
  }

  Task<void> probeOnce(Subject& subject) {
    const Instant started = clock_.now();
    subject.due = started + spec_.interval;
    evidence_[*subject.index].unansweredSince = started;
    api::ProbeResult result = co_await prober_.probe(subject.check.probe);
    if (!subject.index) co_return;
    if (subject.check.origin == Origin::Query) result = asQueryResult(std::move(result));
    record(subject, {started, clock_.now()}, result);
  }

  void record(Subject& subject, api::RouteEvidence::Span span, const api::ProbeResult& result) {
    api::RouteEvidence& now = evidence_[*subject.index];
    const api::RouteEvidence before =
        std::exchange(now, policy::recordProbe(now, span, result, spec_.interval));
    subject.metrics->observe(result.healthy(), span.ended - span.started, result.certificateExpiry);

    const bool broke = now.failuresInARow == 1 || now.cause != before.cause;
    const bool recovered = result.healthy() && before.failuresInARow > 0;
    // Not a warning, which would write into the display of a command that shows it already.
    if (broke) log::info("a probe failed", {{"route", now.name}, {"cause", now.cause}});
    if (recovered) log::info("a route has recovered", {{"route", now.name}});
    if (broke || recovered || !before.last || now.failuresInARow == spec_.failureThreshold) {
      onChange_();
    }
  }

  http::Prober& prober_;
  Clock& clock_;
  metrics::Registry& registry_;
  std::function<void()> onChange_;
  api::RouteBaseline routes_;
  api::HealthSpec spec_;
  std::map<std::string, std::shared_ptr<Subject>> subjects_;
  std::vector<api::RouteEvidence> evidence_;
  Lane reserved_{std::numeric_limits<size_t>::max()};
  Lane selected_{kMostSelectedProbesInFlight};
  Lane failing_{kMostFailingProbesInFlight};
  TaskGroup workers_;
};

HealthMonitor::HealthMonitor(http::Prober& prober, Clock& clock, metrics::Registry& registry,
                             std::function<void()> onChange)
    : state_(std::make_unique<State>(prober, clock, registry, std::move(onChange))) {}

HealthMonitor::~HealthMonitor() = default;

void HealthMonitor::probe(const api::RouteBaseline& routes, const api::HealthSpec& spec) {
  state_->probe(routes, spec);
}

const std::vector<api::RouteEvidence>& HealthMonitor::evidence() const {
  return state_->evidence();
}

Task<void> HealthMonitor::run() { return state_->run(); }

}  // namespace ccmigrate::reconcilers
