#pragma once

#include <string>
#include <vector>

#include "controller/api/health.h"
#include "controller/api/route.h"

namespace ccmigrate::policy {

// Keeps a baseline well inside what the API server stores in one object.
inline constexpr size_t kMostSelectedRoutes = 1000;
inline constexpr size_t kMostTrustBytes = size_t{256} * 1024;

struct Discovery {
  // A table has had no answer from the API server yet.
  bool pending = false;
  // Why no baseline may be recorded, each with its way out.
  Strings problems;
  // What could not be looked at, without that being a reason to stop.
  Strings notes;
  api::RouteBaseline routes;

  [[nodiscard]] bool complete() const { return !pending && problems.empty(); }
};

// Certificates alone, since people paste keys beside them and what is stored is widely readable.
void addCertificates(std::string& bundle, std::string_view pem);

[[nodiscard]] Discovery discoverRoutes(const api::RouteTables& tables);

// How to probe each recorded route, each of the administrator's URLs and the Prometheus query.
[[nodiscard]] std::vector<api::HealthCheck> healthChecks(const api::RouteBaseline& routes,
                                                         const api::HealthSpec& spec);

// A Prometheus query alone does not count.
[[nodiscard]] inline bool nothingToProbe(const api::RouteBaseline& routes,
                                         const api::HealthSpec& spec) {
  return routes.targets.empty() && spec.probes.empty();
}

}  // namespace ccmigrate::policy
