#include "metrics/migration_metrics.h"

namespace ccmigrate::metrics {

MigrationMetrics::MigrationMetrics(Registry& registry)
    : phase(registry.gauges("ccmigrate_migration_phase",
                            "1 for the phase that the migration is in, and 0 for the others.")),
      held(registry.gauges("ccmigrate_migration_held", "1 while a gate holds the migration.")),
      nodes(registry.gauges("ccmigrate_migration_nodes",
                            "The migration's nodes, by state: switched, updating or waiting.")),
      poolPaused(registry.gauges("ccmigrate_pool_paused_seconds",
                                 "How long ccmigrate has kept a MachineConfigPool paused.")) {}

MigrationMetrics::~MigrationMetrics() { clear(); }

void MigrationMetrics::set(Gauges& family, const prometheus::Labels& labels, double value) {
  prometheus::Gauge& gauge = family.Add(labels);
  gauge.Set(value);
  series_.emplace_back(&family, &gauge);
}

void MigrationMetrics::clear() {
  for (const auto& [family, gauge] : series_) family->Remove(gauge);
  series_.clear();
}

}  // namespace ccmigrate::metrics
