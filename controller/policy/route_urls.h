#pragma once

#include <string>
#include <string_view>

#include "controller/api/route.h"

// Where to probe each kind of object. A tenant writes hosts and paths, so none is taken on trust.
namespace ccmigrate::policy {

struct RouteUrls {
  // By host, or by port for a Service.
  StringMap urls;
  // The addresses that a controller, not the tenant, has published for the object.
  Strings frontDoors;
  // Why there are no URLs.
  std::string cause;
};

// Empty unless `host` is one DNS name or IP address. `path` is cut where it stops being plain.
[[nodiscard]] std::string routeUrl(std::string_view scheme, std::string_view host, int port,
                                   std::string_view path);

// A project's administrator can write a Route's status, so `routers` must come from elsewhere.
[[nodiscard]] RouteUrls urlsOf(const api::Route& route, const Strings& routers);
[[nodiscard]] RouteUrls urlsOf(const api::Ingress& ingress);
[[nodiscard]] RouteUrls urlsOf(const api::HttpRoute& route,
                               const api::Table<api::Gateway>& gateways);
[[nodiscard]] RouteUrls urlsOf(const api::Service& service);

}  // namespace ccmigrate::policy
