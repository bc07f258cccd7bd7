#pragma once

#include "metrics/registry.h"

namespace ccmigrate::metrics {

// Only the leader has them: they are removed with this object.
struct MigrationMetrics {
  explicit MigrationMetrics(Registry& registry);
  MigrationMetrics(const MigrationMetrics&) = delete;
  MigrationMetrics& operator=(const MigrationMetrics&) = delete;
  ~MigrationMetrics();

  void set(Gauges& family, const prometheus::Labels& labels, double value);
  // Removes every series.
  void clear();

  // By phase.
  Gauges& phase;
  Gauges& held;
  // By state: switched, updating or waiting.
  Gauges& nodes;
  // By pool.
  Gauges& poolPaused;

 private:
  std::vector<std::pair<Gauges*, prometheus::Gauge*>> series_;
};

}  // namespace ccmigrate::metrics
