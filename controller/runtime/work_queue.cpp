#include "controller/runtime/work_queue.h"

#include <algorithm>

#include "controller/base/error.h"
#include "controller/base/log.h"

namespace ccmigrate::runtime {
namespace {

// Each key doubles its own delay. The ceiling is low because a node waits on every retry; the
// shared limit below is what protects the server.
constexpr Duration kFirstRetry = 5ms;
constexpr int kMostDoublings = 10;
// All keys together: 10 retries a second, after a burst of 100, as in client-go.
constexpr Duration kRetrySpacing = 100ms;
constexpr int kRetryBurst = 100;

}  // namespace

WorkQueue::WorkQueue(std::string name, Clock& clock, metrics::Registry& registry)
    : name_(std::move(name)), clock_(clock), metrics_(registry, name_) {
  metrics_.depth.Set(0);
}

void WorkQueue::add(const std::string& key) {
  if (!dirty_.insert(key).second || running_.contains(key)) return;
  ready_.push_back(key);
  metrics_.depth.Set(static_cast<double>(ready_.size()));
  readyChanged_.notify();
}

void WorkQueue::addAfter(const std::string& key, Duration delay) {
  const Instant due = clock_.now() + delay;
  const auto [entry, added] = dueTimes_.try_emplace(key, due);
  if (!added && entry->second <= due) return;
  delayed_.erase({std::exchange(entry->second, due), key});
  delayed_.emplace(due, key);
  if (delayed_.begin()->first == due) delayedChanged_.notify();
}

Task<void> WorkQueue::run(size_t workers, Reconcile reconcile) {
  TaskGroup group;
  group.spawn(releaseDelayed());
  for (size_t i = 0; i < workers; ++i) group.spawn(work(reconcile));
  co_await group.join();
}

Task<void> WorkQueue::work(const Reconcile& reconcile) {
  for (;;) {
    while (ready_.empty()) co_await readyChanged_.wait();
    const std::string key = std::move(ready_.front());
    ready_.pop_front();
    metrics_.depth.Set(static_cast<double>(ready_.size()));
    running_.insert(dirty_.extract(key));

    const Instant start = clock_.now();
    Next next = Next::retry();
    try {
      next = co_await reconcile(key);
    } catch (const Error& error) {
      log::warning("reconcile failed; trying again",
                   {{"queue", name_}, {"key", key}, {"cause", error.what()}});
    }
    metrics_.duration.Observe(toSeconds(clock_.now() - start));
    finish(key, next);
  }
}

void WorkQueue::finish(const std::string& key, Next next) {
  running_.erase(key);
  if (dirty_.erase(key) > 0) add(key);
  if (next.backOff) {
    metrics_.retries.Increment();
    addAfter(key, retryDelay(key));
    return;
  }
  failures_.erase(key);
  if (next.after) addAfter(key, *next.after);
}

Duration WorkQueue::retryDelay(const std::string& key) {
  int& failures = failures_[key];
  const Duration own = kFirstRetry * (1 << failures);
  failures = std::min(failures + 1, kMostDoublings);
  // A key that an event woke early still has its retry ahead of it, and needs no second slot.
  if (!dueTimes_.contains(key)) {
    nextRetrySlot_ =
        std::max(nextRetrySlot_, clock_.now() - kRetryBurst * kRetrySpacing) + kRetrySpacing;
  }
  return std::max(own, nextRetrySlot_ - clock_.now());
}

Task<void> WorkQueue::releaseDelayed() {
  for (;;) {
    if (delayed_.empty()) {
      co_await delayedChanged_.wait();
    } else if (const Duration wait = delayed_.begin()->first - clock_.now(); wait > 0s) {
      co_await race(delayedChanged_.wait(), clock_.sleep(wait));
    } else {
      const std::string key = delayed_.extract(delayed_.begin()).value().second;
      dueTimes_.erase(key);
      add(key);
    }
  }
}

}  // namespace ccmigrate::runtime
