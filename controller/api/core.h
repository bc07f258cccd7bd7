#pragma once

#include <string>
#include <vector>

#include "controller/api/meta.h"
#include "controller/api/resource.h"

namespace ccmigrate::api {

inline constexpr Resource kConfigMaps{"", "v1", "configmaps", "ConfigMap"};
inline constexpr Resource kServices{"", "v1", "services", "Service"};
inline constexpr Resource kLeases{"coordination.k8s.io", "v1", "leases", "Lease"};

struct ConfigMap {
  Meta meta;
  StringMap data;

  bool operator==(const ConfigMap&) const = default;
};

struct Service {
  struct Port {
    int port = 0;
    int nodePort = 0;
    std::string protocol;
    std::string appProtocol;

    bool operator==(const Port&) const = default;
  };

  Meta meta;
  StringMap labels;
  // Only those under service.beta.kubernetes.io/, which cloud providers read.
  StringMap cloudAnnotations;
  std::string type;
  Strings clusterIps;
  std::vector<Port> ports;
  // The IPs and host names of status.loadBalancer.
  Strings loadBalancer;
  // Its externalTrafficPolicy is Local.
  bool localTraffic = false;

  bool operator==(const Service&) const = default;
};

struct Lease {
  Meta meta;
  std::string holder;
  Duration duration{};
  WallTime acquired;
  WallTime renewed;
  int64_t transitions = 0;

  bool operator==(const Lease&) const = default;
};

void decode(JsonView json, ConfigMap& map);
void decode(JsonView json, Service& service);
void decode(JsonView json, Lease& lease);
// From the status of a Service or an Ingress.
Strings decodeLoadBalancer(JsonView status);

}  // namespace ccmigrate::api
