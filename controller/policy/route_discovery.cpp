#include "controller/policy/route_discovery.h"

#include <algorithm>

#include <fmt/core.h>

#include "controller/policy/route_urls.h"

namespace ccmigrate::policy {
namespace {

using api::Availability;
using Kind = api::RouteTarget::Kind;

enum class Need { Must, May };

void account(Discovery& found, const api::TableState& table, Need need) {
  if (table.complete()) return;
  if (table.availability == Availability::Unsynced && table.problem.empty()) {
    found.pending = true;
    return;
  }
  const bool forbidden = table.availability == Availability::Forbidden;
  std::string text = fmt::format("cannot read {}: {}", table.selection.text(), table.problem);
  // A server in trouble is never a reason to record a baseline with fewer routes.
  if (need == Need::May && table.availability != Availability::Unsynced) {
    found.notes.push_back(std::move(text));
  } else {
    found.problems.push_back(text + (forbidden ? "; grant the right to list and watch them"
                                               : "; this is tried again until it works"));
  }
}

void accountForTables(Discovery& found, const api::RouteTables& tables) {
  using Tables = std::initializer_list<const api::TableState*>;
  for (const auto* table : Tables{&tables.consoleRoutes, &tables.oauthRoute, &tables.canaryRoute}) {
    account(found, *table, Need::Must);
  }
  for (const auto* table : Tables{&tables.routes, &tables.ingresses, &tables.httpRoutes,
                                  &tables.services, &tables.gateways}) {
    account(found, *table, Need::May);
  }
  if (tables.consoleRoutes.availability != Availability::Synced) return;
  for (const auto* table :
       Tables{&tables.routerServices, &tables.ingressCertificate, &tables.oauthCertificate,
              &tables.clusterTrust, &tables.clusterConfig}) {
    account(found, *table, Need::May);
  }
}

void addTrust(Discovery& found, const api::ConfigMap* map) {
  if (map == nullptr) return;
  const std::string_view pem = lookUp(map->data, "ca-bundle.crt");
  if (found.routes.caBundle.size() + pem.size() <= kMostTrustBytes) {
    addCertificates(found.routes.caBundle, pem);
  } else {
    found.notes.push_back(fmt::format("the CAs of ConfigMap {} are not used: the limit is {} KiB",
                                      map->meta.key(), kMostTrustBytes / 1024));
  }
}

// A cluster can be installed without a console, and can sign users in without OAuth.
void addPlatformRoute(Discovery& found, Strings& routers, const api::Route* route,
                      api::RouteTarget target) {
  if (route == nullptr) return;
  const std::string_view path = target.kind == Kind::OAuth ? "/healthz" : "/";
  target.url = routeUrl(route->tls ? "https" : "http", route->host, 0, path);
  if (target.url.empty()) {
    found.problems.push_back(
        fmt::format("no router has admitted the route {}; see why with: oc -n {} describe route {}",
                    route->meta.key(), route->meta.ns, route->meta.name));
    return;
  }
  addCertificates(found.routes.caBundle, route->certificates);
  routers.push_back(route->host);
  found.routes.targets.push_back(std::move(target));
}

// Returns where the cluster's routers are: what the platform's own hosts resolve to, which also
// holds where they stand behind a load balancer that the cluster does not know of.
Strings addPlatform(Discovery& found, const api::RouteTables& tables) {
  Strings routers;
  // With a custom host, the route "console" only redirects.
  const api::Route* console = tables.consoleRoutes.find("openshift-console/console-custom");
  if (console == nullptr) console = tables.consoleRoutes.find("openshift-console/console");
  addPlatformRoute(found, routers, console, {Kind::Console, "console"});
  addPlatformRoute(found, routers, tables.oauthRoute.one(), {Kind::OAuth, "oauth-openshift"});
  addPlatformRoute(found, routers, tables.canaryRoute.one(), {Kind::Canary, "canary"});
  for (const auto& [key, service] : tables.routerServices.objects) {
    routers.insert(routers.end(), service.loadBalancer.begin(), service.loadBalancer.end());
  }

  addTrust(found, tables.ingressCertificate.one());
  addTrust(found, tables.oauthCertificate.one());
  if (const api::ClusterTrust* trust = tables.clusterTrust.one()) {
    addTrust(found, tables.clusterConfig.find("openshift-config/" + trust->configMap));
  }
  return routers;
}

void addSelected(api::RouteBaseline& routes, const std::string& name, const RouteUrls& found) {
  if (found.urls.empty()) routes.leftOut.push_back({name, found.cause});
  for (const auto& [key, url] : found.urls) {
    routes.targets.push_back({Kind::Selected,
                              found.urls.size() == 1 ? name : fmt::format("{}/{}", name, key), url,
                              found.frontDoors});
  }
}

bool isPlatformRoute(const api::RouteTables& tables, std::string_view key) {
  return key == "openshift-console/console" || key == "openshift-console/console-custom" ||
         tables.oauthRoute.find(key) != nullptr || tables.canaryRoute.find(key) != nullptr;
}

api::RouteBaseline selectedRoutes(const api::RouteTables& tables, const Strings& routers) {
  api::RouteBaseline routes;
  for (const auto& [key, route] : tables.routes.objects) {
    if (!isPlatformRoute(tables, key)) addSelected(routes, "route/" + key, urlsOf(route, routers));
  }
  for (const auto& [key, ingress] : tables.ingresses.objects) {
    addSelected(routes, "ingress/" + key, urlsOf(ingress));
  }
  for (const auto& [key, route] : tables.httpRoutes.objects) {
    addSelected(routes, "httproute/" + key, urlsOf(route, tables.gateways));
  }
  for (const auto& [key, service] : tables.services.objects) {
    if (service.type == "LoadBalancer") addSelected(routes, "service/" + key, urlsOf(service));
  }
  return routes;
}

}  // namespace

void addCertificates(std::string& bundle, std::string_view pem) {
  constexpr std::string_view kBegin = "-----BEGIN CERTIFICATE-----";
  constexpr std::string_view kEnd = "-----END CERTIFICATE-----";
  for (size_t at = pem.find(kBegin); at != std::string_view::npos; at = pem.find(kBegin, at + 1)) {
    const size_t end = pem.find("-----", at + kBegin.size());
    if (end == std::string_view::npos || !pem.substr(end).starts_with(kEnd)) continue;
    const std::string_view block = pem.substr(at, end + kEnd.size() - at);
    if (bundle.find(block) == std::string::npos) bundle.append(block).append("\n");
  }
}

Discovery discoverRoutes(const api::RouteTables& tables) {
  Discovery found;
  accountForTables(found, tables);
  if (found.pending) return found;

  api::RouteBaseline selected = selectedRoutes(tables, addPlatform(found, tables));
  const size_t count = selected.targets.size() + selected.leftOut.size();
  if (count > kMostSelectedRoutes) {
    found.problems.push_back(
        fmt::format("the label selector chooses {} routes, and the limit is {}; narrow it", count,
                    kMostSelectedRoutes));
    return found;
  }
  std::ranges::move(selected.targets, std::back_inserter(found.routes.targets));
  found.routes.leftOut = std::move(selected.leftOut);
  return found;
}

}  // namespace ccmigrate::policy
