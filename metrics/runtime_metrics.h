#pragma once

#include <string>

#include "metrics/registry.h"

namespace ccmigrate::metrics {

struct ApiMetrics {
  explicit ApiMetrics(Registry& registry);

  // By method and code; the code is "error" when no answer came.
  Counters& requests;
  // By method. Lists and watches are left out.
  Histograms& duration;
};

struct WatchMetrics {
  explicit WatchMetrics(Registry& registry);

  // Each by resource.
  Counters& lists;
  Counters& failures;
  Gauges& objects;
  // By resource and state: how many watched tables are in it.
  Gauges& state;
};

struct QueueMetrics {
  QueueMetrics(Registry& registry, const std::string& queue);

  prometheus::Gauge& depth;
  prometheus::Counter& retries;
  prometheus::Histogram& duration;
};

// 1 while this process holds the Lease.
prometheus::Gauge& leaderGauge(Registry& registry);

}  // namespace ccmigrate::metrics
