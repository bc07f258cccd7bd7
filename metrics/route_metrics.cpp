#include "metrics/route_metrics.h"

namespace ccmigrate::metrics {

RouteMetrics::RouteMetrics(Registry& registry, const std::string& route)
    : healthy_(registry.gauges("ccmigrate_route_healthy", "1 if the route's last probe passed."),
               route),
      // A histogram for each of a thousand routes would be most of the scrape.
      latency_(registry.gauges("ccmigrate_route_probe_duration_seconds",
                               "Time of the route's last probe."),
               route),
      certificateExpiry_(
          registry.gauges("ccmigrate_route_certificate_expiry_timestamp_seconds",
                          "When the certificate that the route last showed expires."),
          route) {}

void RouteMetrics::observe(bool healthy, Duration latency,
                           std::optional<WallTime> certificateExpiry) {
  healthy_.set(healthy ? 1 : 0);
  latency_.set(toSeconds(latency));
  if (certificateExpiry) certificateExpiry_.set(toSeconds(certificateExpiry->time_since_epoch()));
}

RouteMetrics::Series::~Series() {
  if (gauge_ != nullptr) family_.Remove(gauge_);
}

void RouteMetrics::Series::set(double value) {
  if (gauge_ == nullptr) gauge_ = &family_.Add({{"route", route_}});
  gauge_->Set(value);
}

}  // namespace ccmigrate::metrics
