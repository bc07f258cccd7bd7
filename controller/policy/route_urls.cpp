#include "controller/policy/route_urls.h"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>

#include "controller/base/ip.h"

namespace ccmigrate::policy {
namespace {

constexpr size_t kMostHostBytes = 253;
constexpr size_t kMostPathBytes = 128;
// Of one object, so that a single tenant cannot use up the limit on routes.
constexpr size_t kMostUrls = 8;

// How many of the first characters are letters, digits or `punctuation`.
size_t plainLength(std::string_view text, std::string_view punctuation) {
  const auto end = std::ranges::find_if(text, [&](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) == 0 && !contains(punctuation, letter);
  });
  return static_cast<size_t>(end - text.begin());
}

bool covers(std::string_view pattern, std::string_view host) {
  return pattern == host || (pattern.starts_with("*.") && host.ends_with(pattern.substr(1)));
}

void add(RouteUrls& found, const std::string& key, const std::string& url) {
  if (!url.empty() && found.urls.size() < kMostUrls) found.urls.emplace(key, url);
}

RouteUrls checked(RouteUrls found) {
  if (found.urls.empty()) return {.cause = "it has no host that can be requested"};
  return found;
}

// HTTPS first: the plain listener of a Gateway that has both often only redirects.
std::vector<api::Gateway::Listener> listenersFor(const api::HttpRoute::Parent& parent,
                                                 const api::Gateway& gateway) {
  std::vector<api::Gateway::Listener> listeners;
  for (const std::string_view protocol : {"HTTPS", "HTTP"}) {
    for (const auto& listener : gateway.listeners) {
      const bool named = parent.listener.empty() || parent.listener == listener.name;
      const bool onPort = parent.port == 0 || parent.port == listener.port;
      if (listener.protocol == protocol && named && onPort) listeners.push_back(listener);
    }
  }
  return listeners;
}

// The hosts that the route and the listener both serve.
Strings hostsOn(const api::Gateway::Listener& listener, const api::HttpRoute& route,
                const std::string& address) {
  if (route.hostnames.empty()) return {listener.hostname.empty() ? address : listener.hostname};
  Strings hosts;
  for (const std::string& host : route.hostnames) {
    if (listener.hostname.empty() || covers(listener.hostname, host)) {
      hosts.push_back(host);
    } else if (covers(host, listener.hostname)) {
      hosts.push_back(listener.hostname);
    }
  }
  return hosts;
}

}  // namespace

std::string routeUrl(std::string_view scheme, std::string_view host, int port,
                     std::string_view path) {
  const bool isName =
      !host.empty() && host.size() <= kMostHostBytes && plainLength(host, "-.") == host.size();
  if (!isName && !Ip::parse(host)) return "";
  std::string url = fmt::format("{}://{}", scheme, isName ? host : fmt::format("[{}]", host));
  const bool usualPort = (scheme == "https" && port == 443) || (scheme == "http" && port == 80);
  if (port != 0 && !usualPort) url += fmt::format(":{}", port);
  if (scheme == "tcp") return url;
  // The path of an Ingress can be a regular expression, such as /api(/|$)(.*).
  path = path.substr(0, std::min(plainLength(path, "/-_.~"), kMostPathBytes));
  return url.append(path.starts_with('/') ? path : "/");
}

RouteUrls urlsOf(const api::Route& route, const Strings& routers) {
  if (route.host.empty()) return {.cause = "no router has admitted it"};
  if (routers.empty()) return {.cause = "no router's address is known"};
  RouteUrls found{.frontDoors = routers};
  add(found, route.host, routeUrl(route.tls ? "https" : "http", route.host, 0, route.path));
  return checked(std::move(found));
}

RouteUrls urlsOf(const api::Ingress& ingress) {
  if (ingress.loadBalancer.empty()) return {.cause = "no controller has given it an address"};
  RouteUrls found{.frontDoors = ingress.loadBalancer};
  // Without rules it has a default backend.
  const std::vector<api::Ingress::Rule> anyHost(1);
  for (const auto& rule : ingress.rules.empty() ? anyHost : ingress.rules) {
    const std::string& host = rule.host.empty() ? ingress.loadBalancer.front() : rule.host;
    const bool tls = std::ranges::any_of(
        ingress.tlsHosts, [&](const std::string& pattern) { return covers(pattern, host); });
    add(found, host, routeUrl(tls ? "https" : "http", host, 0, rule.path));
  }
  return checked(std::move(found));
}

RouteUrls urlsOf(const api::HttpRoute& route, const api::Table<api::Gateway>& gateways) {
  RouteUrls found;
  for (const auto& parent : route.parents) {
    const api::Gateway* gateway = gateways.find(parent.gateway);
    if (gateway == nullptr || gateway->addresses.empty()) continue;
    for (const std::string& address : gateway->addresses) {
      if (!contains(found.frontDoors, address)) found.frontDoors.push_back(address);
    }
    for (const auto& listener : listenersFor(parent, *gateway)) {
      for (const std::string& host : hostsOn(listener, route, gateway->addresses.front())) {
        add(found, host, routeUrl(lowerCase(listener.protocol), host, listener.port, route.path));
      }
    }
  }
  if (found.frontDoors.empty()) return {.cause = "no Gateway with an address has accepted it"};
  return checked(std::move(found));
}

RouteUrls urlsOf(const api::Service& service) {
  if (service.loadBalancer.empty()) return {.cause = "its load balancer has no address"};
  RouteUrls found{.frontDoors = service.loadBalancer};
  for (const auto& port : service.ports) {
    if (!port.protocol.empty() && port.protocol != "TCP") continue;
    add(found, std::to_string(port.port),
        routeUrl("tcp", service.loadBalancer.front(), port.port, ""));
  }
  if (found.urls.empty()) return {.cause = "it has no TCP port"};
  return found;
}

}  // namespace ccmigrate::policy
