#include "controller/api/core.h"

#include "controller/base/json.h"

namespace ccmigrate::api {

void decode(JsonView json, ConfigMap& map) { map.data = json["data"].stringMap(); }

void decode(JsonView json, Service& service) {
  const JsonView spec = json["spec"];
  service.labels = json["metadata"]["labels"].stringMap();
  service.cloudAnnotations = decodeAnnotations(json, "service.beta.kubernetes.io/");
  service.type = spec["type"].text();
  service.localTraffic = spec["externalTrafficPolicy"].text() == "Local";
  service.clusterIps = spec["clusterIPs"].strings();
  if (service.clusterIps.empty() && spec["clusterIP"].exists()) {
    service.clusterIps.push_back(spec["clusterIP"].string());
  }
  for (const JsonView port : spec["ports"].items()) {
    service.ports.push_back({.port = static_cast<int>(port["port"].integer().value_or(0)),
                             .nodePort = static_cast<int>(port["nodePort"].integer().value_or(0)),
                             .protocol = port["protocol"].string(),
                             .appProtocol = port["appProtocol"].string()});
  }
  service.loadBalancer = decodeLoadBalancer(json["status"]);
}

void decode(JsonView json, Lease& lease) {
  const JsonView spec = json["spec"];
  lease.holder = spec["holderIdentity"].text();
  lease.duration = 1s * static_cast<int32_t>(spec["leaseDurationSeconds"].integer().value_or(0));
  lease.acquired = decodeTime(spec["acquireTime"]);
  lease.renewed = decodeTime(spec["renewTime"]);
  lease.transitions = spec["leaseTransitions"].integer().value_or(0);
}

Strings decodeLoadBalancer(JsonView status) {
  Strings addresses;
  for (const JsonView ingress : status["loadBalancer"]["ingress"].items()) {
    for (const auto* field : {"ip", "hostname"}) {
      if (!ingress[field].text().empty()) addresses.push_back(ingress[field].string());
    }
  }
  return addresses;
}

}  // namespace ccmigrate::api
