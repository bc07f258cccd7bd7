#include "metrics/runtime_metrics.h"

namespace ccmigrate::metrics {

ApiMetrics::ApiMetrics(Registry& registry)
    : requests(registry.counters("ccmigrate_api_requests_total", "Requests to the API server.")),
      duration(registry.histograms("ccmigrate_api_request_duration_seconds",
                                   "Time of API requests other than lists and watches.")) {}

WatchMetrics::WatchMetrics(Registry& registry)
    : lists(registry.counters("ccmigrate_watch_lists_total", "Full lists that filled a cache.")),
      failures(
          registry.counters("ccmigrate_watch_failures_total", "Lists and watches that failed.")),
      objects(registry.gauges("ccmigrate_cache_objects", "Objects in the caches of a resource.")),
      state(registry.gauges("ccmigrate_cache_state", "Caches of a resource that are in a state.")) {
}

QueueMetrics::QueueMetrics(Registry& registry, const std::string& queue)
    : depth(registry.gauges("ccmigrate_queue_depth", "Keys that wait to be reconciled.")
                .Add({{"queue", queue}})),
      retries(registry.counters("ccmigrate_queue_retries_total", "Reconciles that are tried again.")
                  .Add({{"queue", queue}})),
      duration(registry.histograms("ccmigrate_reconcile_duration_seconds", "Time of one reconcile.")
                   .Add({{"queue", queue}}, latencyBuckets())) {}

prometheus::Gauge& leaderGauge(Registry& registry) {
  return registry.gauges("ccmigrate_leader", "1 while this process holds the Lease.").Add({});
}

}  // namespace ccmigrate::metrics
