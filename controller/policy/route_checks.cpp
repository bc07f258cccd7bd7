#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "controller/policy/route_discovery.h"

namespace ccmigrate::policy {
namespace {

using Kind = api::RouteTarget::Kind;
using Origin = api::HealthCheck::Origin;

// The platform's routes are judged as their own operators judge them.
api::HealthCheck checkOf(const api::RouteTarget& target, const std::string& trust) {
  api::HealthCheck check{target.name, Origin::Platform, {.url = target.url}};
  api::Probe& probe = check.probe;
  switch (target.kind) {
    case Kind::Console:
      probe.caBundle = trust;
      probe.highestStatus = 200;
      break;
    case Kind::OAuth:
      probe.caBundle = trust;
      break;
    case Kind::Canary:
      probe.verifyCertificate = false;
      probe.highestStatus = 200;
      probe.bodyContains = "Healthcheck requested";
      probe.timeout = 10s;
      break;
    case Kind::Selected:
      // We know neither the application's CA nor what it serves to a stranger, and send it nothing
      // secret. Any answer of its own will do; a router without a backend answers 5xx.
      check.origin = Origin::Selected;
      probe.verifyCertificate = false;
      probe.followRedirects = false;
      probe.highestStatus = 499;
      probe.reach = api::Probe::Reach::Listed;
      probe.allowedHosts = target.allowedHosts;
      break;
  }
  return check;
}

std::string bothBundles(const std::string& first, const std::string& second) {
  return second.empty() ? first : first + second + "\n";
}

api::HealthCheck checkOf(const api::UserProbe& user, const std::string& trust) {
  api::Probe probe{.url = user.url,
                   .caBundle = bothBundles(trust, user.caBundle),
                   .verifyCertificate = !user.insecureSkipVerify,
                   .followRedirects = user.status / 100 != 3,
                   .bodyContains = user.bodyContains,
                   .timeout = user.timeout};
  if (user.status != 0) probe.lowestStatus = probe.highestStatus = user.status;
  std::string name(user.name.empty() ? api::withoutQuery(user.url) : user.name);
  return {std::move(name), Origin::User, std::move(probe)};
}

api::HealthCheck checkOf(const api::PrometheusQuery& query, const std::string& trust) {
  const std::string server = query.url.substr(0, query.url.find_last_not_of('/') + 1);
  return {"prometheus",
          Origin::Query,
          {.url = fmt::format("{}/api/v1/query?query={}", server, urlComponent(query.query)),
           .caBundle = bothBundles(trust, query.caBundle)}};
}

}  // namespace

std::vector<api::HealthCheck> healthChecks(const api::RouteBaseline& routes,
                                           const api::HealthSpec& spec) {
  std::vector<api::HealthCheck> checks;
  checks.reserve(routes.targets.size() + spec.probes.size());
  for (const auto& target : routes.targets) checks.push_back(checkOf(target, routes.caBundle));
  for (const auto& user : spec.probes) {
    api::HealthCheck check = checkOf(user, routes.caBundle);
    if (!contains(checks, check)) checks.push_back(std::move(check));
  }
  if (spec.prometheus) checks.push_back(checkOf(*spec.prometheus, routes.caBundle));

  std::set<std::string> taken;
  for (api::HealthCheck& check : checks) {
    const std::string name = check.name;
    for (int n = 2; !taken.insert(check.name).second; ++n) {
      check.name = fmt::format("{} ({})", name, n);
    }
  }
  std::ranges::stable_sort(checks, {}, &api::HealthCheck::origin);
  return checks;
}

}  // namespace ccmigrate::policy
