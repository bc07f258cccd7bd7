#pragma once

#include "metrics/registry.h"

namespace ccmigrate::metrics {

struct ProxyMetrics {
  explicit ProxyMetrics(Registry& registry);

  // By traffic, source and proxy.
  Gauges& info;
  prometheus::Gauge& fallback;
};

// By source.
Gauges& staleBootstrapCas(Registry& registry);

}  // namespace ccmigrate::metrics
