#include "metrics/network_metrics.h"

namespace ccmigrate::metrics {

ProxyMetrics::ProxyMetrics(Registry& registry)
    : info(
          registry.gauges("ccmigrate_proxy_info",
                          "The proxy in force for the API server and for probes, and its source.")),
      fallback(registry
                   .gauges("ccmigrate_proxy_fallback",
                           "1 while the proxy settings in force do not reach the API server, and "
                           "earlier ones are used.")
                   .Add({})) {}

Gauges& staleBootstrapCas(Registry& registry) {
  return registry.gauges("ccmigrate_bootstrap_ca_stale",
                         "1 when the CA that joining nodes get from this source is stale.");
}

}  // namespace ccmigrate::metrics
