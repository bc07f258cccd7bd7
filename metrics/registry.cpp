#include "metrics/registry.h"

#include <prometheus/text_serializer.h>

namespace ccmigrate::metrics {

Counters& Registry::counters(const std::string& name, const std::string& help) {
  return prometheus::BuildCounter().Name(name).Help(help).Register(registry_);
}

Gauges& Registry::gauges(const std::string& name, const std::string& help) {
  return prometheus::BuildGauge().Name(name).Help(help).Register(registry_);
}

Histograms& Registry::histograms(const std::string& name, const std::string& help) {
  return prometheus::BuildHistogram().Name(name).Help(help).Register(registry_);
}

Subscription Registry::beforeScrape(std::function<void()> refresh) {
  return refreshers_.add(std::move(refresh));
}

std::string Registry::render() {
  refreshers_.notify();
  return prometheus::TextSerializer().Serialize(registry_.Collect());
}

const std::vector<double>& latencyBuckets() {
  static const std::vector<double> buckets{0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1,
                                           0.25,  0.5,    1,     2.5,  5,     15,   60};
  return buckets;
}

}  // namespace ccmigrate::metrics
