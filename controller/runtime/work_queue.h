#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "controller/base/clock.h"
#include "metrics/runtime_metrics.h"

namespace ccmigrate::runtime {

// What a reconcile asks for when it returns. One that throws Error is logged and retried.
struct Next {
  std::optional<Duration> after;
  bool backOff = false;

  static Next done() { return {}; }
  static Next againIn(Duration delay) { return {.after = delay}; }
  // Soon, and later each time in a row: after a conflict, say.
  static Next retry() { return {.backOff = true}; }
};

// Keys that wait to be reconciled, first come first served. A key waits at most once and never runs
// twice at once; added while it runs, it runs again afterwards.
class WorkQueue {
 public:
  using Reconcile = std::function<Task<Next>(std::string key)>;

  WorkQueue(std::string name, Clock& clock, metrics::Registry& registry);

  void add(const std::string& key);
  // Of two delayed adds the earlier wins.
  void addAfter(const std::string& key, Duration delay);

  // Reconciles up to `workers` keys at once, until it is cancelled.
  Task<void> run(size_t workers, Reconcile reconcile);

 private:
  Task<void> work(const Reconcile& reconcile);
  Task<void> releaseDelayed();
  void finish(const std::string& key, Next next);
  Duration retryDelay(const std::string& key);

  std::string name_;
  Clock& clock_;
  metrics::QueueMetrics metrics_;
  std::deque<std::string> ready_;
  // Keys that must run: those in `ready_`, and running ones that were added again.
  std::set<std::string> dirty_;
  std::set<std::string> running_;
  std::map<std::string, Instant> dueTimes_;
  std::set<std::pair<Instant, std::string>> delayed_;
  std::map<std::string, int> failures_;
  Instant nextRetrySlot_;
  Signal readyChanged_;
  Signal delayedChanged_;
};

}  // namespace ccmigrate::runtime
