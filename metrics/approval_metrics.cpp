#include "metrics/approval_metrics.h"

namespace ccmigrate::metrics {
namespace {

prometheus::Gauge& gauge(Registry& registry, const char* name, const char* help) {
  return registry.gauges(name, help).Add({});
}

}  // namespace

ApprovalMetrics::ApprovalMetrics(Registry& registry)
    : decisions(registry.counters("ccmigrate_csr_decisions_total",
                                  "Verdicts on CSRs. One counts again only when it changes.")),
      latency(registry
                  .histograms("ccmigrate_csr_decision_duration_seconds",
                              "From seeing a CSR, or a change that bears on it, to the verdict and "
                              "its write.")
                  .Add({}, latencyBuckets())),
      pending(gauge(registry, "ccmigrate_csr_pending",
                    "Pending serving CSRs of nodes, and pending joins.")),
      oldestPending(gauge(registry, "ccmigrate_csr_oldest_pending_age_seconds",
                          "The age of the oldest pending CSR, or 0.")) {}

LinkMetrics::LinkMetrics(Registry& registry)
    : links(registry.counters("ccmigrate_machine_links_total",
                              "Machines linked to their Nodes, by what matched.")),
      unlinked(gauge(registry, "ccmigrate_machines_unlinked", "Live Machines without a Node.")) {}

StockApproverMetrics::StockApproverMetrics(Registry& registry)
    : pending(gauge(registry, "mapi_current_pending_csr",
                    "Pending node CSRs that are younger than an hour.")),
      limit(gauge(registry, "mapi_max_pending_csr",
                  "The larger of the counts of Machines and Nodes, plus 100. It stops nothing.")) {}

SettingsMetrics::SettingsMetrics(Registry& registry)
    : valid(gauge(registry, "ccmigrate_settings_valid",
                  "0 while the settings file is faulty, and the last good settings are in force.")),
      reloads(registry
                  .counters("ccmigrate_settings_reloads_total",
                            "Changes of the settings file that were put in force.")
                  .Add({})) {}

}  // namespace ccmigrate::metrics
