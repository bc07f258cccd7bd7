#pragma once

#include "metrics/registry.h"

namespace ccmigrate::metrics {

struct ApprovalMetrics {
  explicit ApprovalMetrics(Registry& registry);

  // By signer, verdict and reason.
  Counters& decisions;
  prometheus::Histogram& latency;
  prometheus::Gauge& pending;
  prometheus::Gauge& oldestPending;
};

struct LinkMetrics {
  explicit LinkMetrics(Registry& registry);

  // By match.
  Counters& links;
  prometheus::Gauge& unlinked;
};

// Those of OpenShift's cluster-machine-approver, on which its alert is built.
struct StockApproverMetrics {
  explicit StockApproverMetrics(Registry& registry);

  prometheus::Gauge& pending;
  prometheus::Gauge& limit;
};

struct SettingsMetrics {
  explicit SettingsMetrics(Registry& registry);

  prometheus::Gauge& valid;
  prometheus::Counter& reloads;
};

}  // namespace ccmigrate::metrics
