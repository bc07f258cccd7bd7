#pragma once

#include <string>
#include <vector>

#include "controller/api/core.h"
#include "controller/api/meta.h"
#include "controller/api/resource.h"
#include "controller/api/table.h"

// The objects by which a cluster publishes an application.
namespace ccmigrate::api {

inline constexpr std::string_view kGatewayGroup = "gateway.networking.k8s.io";
inline constexpr Resource kRoutes{"route.openshift.io", "v1", "routes", "Route"};
inline constexpr Resource kIngresses{"networking.k8s.io", "v1", "ingresses", "Ingress"};
inline constexpr Resource kHttpRoutes{kGatewayGroup, "v1", "httproutes", "HTTPRoute", "v1beta1"};
inline constexpr Resource kGateways{kGatewayGroup, "v1", "gateways", "Gateway", "v1beta1"};

struct Route {
  Meta meta;
  // As a router has admitted it, the default router before others. Empty when none has.
  std::string host;
  std::string path;
  bool tls = false;
  // PEM: a custom certificate and its CA.
  std::string certificates;

  bool operator==(const Route&) const = default;
};

struct Ingress {
  struct Rule {
    // Empty for any host.
    std::string host;
    // The first of the rule's paths.
    std::string path;

    bool operator==(const Rule&) const = default;
  };

  Meta meta;
  std::vector<Rule> rules;
  // These can be wildcards.
  Strings tlsHosts;
  Strings loadBalancer;

  bool operator==(const Ingress&) const = default;
};

struct HttpRoute {
  struct Parent {
    // "namespace/name".
    std::string gateway;
    // These narrow it to some of the Gateway's listeners.
    std::string listener;
    int port = 0;

    bool operator==(const Parent&) const = default;
  };

  Meta meta;
  Strings hostnames;
  std::string path;
  // Only those that have accepted the route and resolved its backends.
  std::vector<Parent> parents;

  bool operator==(const HttpRoute&) const = default;
};

struct Gateway {
  struct Listener {
    std::string name;
    std::string hostname;
    std::string protocol;
    int port = 0;

    bool operator==(const Listener&) const = default;
  };

  Meta meta;
  std::vector<Listener> listeners;
  // From the status.
  Strings addresses;

  bool operator==(const Gateway&) const = default;
};

// The name of the ConfigMap in openshift-config that holds the cluster's own CAs.
struct ClusterTrust {
  Meta meta;
  std::string configMap;

  bool operator==(const ClusterTrust&) const = default;
};

// What discovery reads. These are apart from Snapshot because they depend on a selector, and are
// needed only until a baseline has been recorded.
struct RouteTables {
  explicit RouteTables(const LabelSelector& selector);

  Table<Route> consoleRoutes;
  Table<Route> oauthRoute;
  Table<Route> canaryRoute;
  Table<Service> routerServices;
  Table<ConfigMap> ingressCertificate;
  Table<ConfigMap> oauthCertificate;
  Table<ClusterTrust> clusterTrust;
  Table<ConfigMap> clusterConfig;

  // The API server applies the selector to these.
  Table<Route> routes;
  Table<Ingress> ingresses;
  Table<HttpRoute> httpRoutes;
  Table<Service> services;

  Table<Gateway> gateways;
};

void decode(JsonView json, Route& route);
void decode(JsonView json, Ingress& ingress);
void decode(JsonView json, HttpRoute& route);
void decode(JsonView json, Gateway& gateway);
void decode(JsonView json, ClusterTrust& trust);

}  // namespace ccmigrate::api
