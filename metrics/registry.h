#pragma once

#include <map>
#include <string>
#include <vector>

#include <prometheus/counter.h>
#include <prometheus/family.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include "controller/base/subscription.h"

// Each area declares its metrics as one struct in this folder. No label holds the name of a node
// or a CSR.
namespace ccmigrate::metrics {

using Counters = prometheus::Family<prometheus::Counter>;
using Gauges = prometheus::Family<prometheus::Gauge>;
using Histograms = prometheus::Family<prometheus::Histogram>;

// Asking twice for one name gives the same family.
class Registry {
 public:
  Counters& counters(const std::string& name, const std::string& help);
  Gauges& gauges(const std::string& name, const std::string& help);
  Histograms& histograms(const std::string& name, const std::string& help);

  // Runs `refresh` before each scrape, for gauges that are cheaper to compute than to maintain.
  [[nodiscard]] Subscription beforeScrape(std::function<void()> refresh);

  // In Prometheus's text format.
  std::string render();

 private:
  prometheus::Registry registry_;
  Observers<> refreshers_;
};

// Bounds in seconds, from a millisecond to a minute.
const std::vector<double>& latencyBuckets();

}  // namespace ccmigrate::metrics
