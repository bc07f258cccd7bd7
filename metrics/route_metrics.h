#pragma once

#include <optional>
#include <string>

#include "controller/base/time.h"
#include "metrics/registry.h"

namespace ccmigrate::metrics {

// The series of one route, from its first probe until this is destroyed.
class RouteMetrics {
 public:
  RouteMetrics(Registry& registry, const std::string& route);

  void observe(bool healthy, Duration latency, std::optional<WallTime> certificateExpiry);

 private:
  class Series {
   public:
    Series(Gauges& family, std::string route) : family_(family), route_(std::move(route)) {}
    Series(const Series&) = delete;
    Series& operator=(const Series&) = delete;
    ~Series();

    void set(double value);

   private:
    Gauges& family_;
    std::string route_;
    prometheus::Gauge* gauge_ = nullptr;
  };

  Series healthy_;
  Series latency_;
  Series certificateExpiry_;
};

}  // namespace ccmigrate::metrics
