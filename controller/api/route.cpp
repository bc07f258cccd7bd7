#include "controller/api/route.h"

#include "controller/api/openshift.h"
#include "controller/api/selector.h"
#include "controller/base/json.h"

namespace ccmigrate::api {
namespace {

Selection chosenBy(const Resource& resource, const LabelSelector& selector) {
  return {.resource = resource, .labelSelector = formatSelector(selector)};
}

int portOf(JsonView object) { return static_cast<int>(object["port"].integer().value_or(0)); }

}  // namespace

RouteTables::RouteTables(const LabelSelector& selector)
    : consoleRoutes({kRoutes, "openshift-console"}),
      oauthRoute({kRoutes, "openshift-authentication", "oauth-openshift"}),
      canaryRoute({kRoutes, "openshift-ingress-canary", "canary"}),
      routerServices({kServices, "openshift-ingress"}),
      ingressCertificate({kConfigMaps, "openshift-config-managed", "default-ingress-cert"}),
      oauthCertificate({kConfigMaps, "openshift-config-managed", "oauth-serving-cert"}),
      clusterTrust({kProxies, "", "cluster"}),
      clusterConfig({kConfigMaps, "openshift-config"}),
      routes(chosenBy(kRoutes, selector)),
      ingresses(chosenBy(kIngresses, selector)),
      httpRoutes(chosenBy(kHttpRoutes, selector)),
      services(chosenBy(kServices, selector)),
      gateways({kGateways}) {}

void decode(JsonView json, Route& route) {
  const JsonView tls = json["spec"]["tls"];
  route.path = json["spec"]["path"].text();
  route.tls = tls.exists();
  for (const auto* field : {"certificate", "caCertificate"}) {
    if (tls[field].exists()) route.certificates += tls[field].string() + "\n";
  }
  for (const JsonView ingress : json["status"]["ingress"].items()) {
    if (statusOf(decodeConditions(ingress["conditions"]), "Admitted") != Truth::True) continue;
    if (route.host.empty() || ingress["routerName"].text() == "default") {
      route.host = ingress["host"].text();
    }
  }
}

void decode(JsonView json, Ingress& ingress) {
  const JsonView spec = json["spec"];
  for (const JsonView rule : spec["rules"].items()) {
    ingress.rules.push_back({rule["host"].string(), rule["http"]["paths"].at(0)["path"].string()});
  }
  for (const JsonView tls : spec["tls"].items()) {
    for (const JsonView host : tls["hosts"].items()) ingress.tlsHosts.push_back(host.string());
  }
  ingress.loadBalancer = decodeLoadBalancer(json["status"]);
}

void decode(JsonView json, HttpRoute& route) {
  route.hostnames = json["spec"]["hostnames"].strings();
  route.path = json["spec"]["rules"].at(0)["matches"].at(0)["path"]["value"].text();
  for (const JsonView parent : json["status"]["parents"].items()) {
    const JsonView ref = parent["parentRef"];
    const Conditions conditions = decodeConditions(parent["conditions"]);
    // In a service mesh the parent is a Service.
    if (ref["kind"].exists() && ref["kind"].text() != "Gateway") continue;
    if (statusOf(conditions, "Accepted") != Truth::True) continue;
    if (statusOf(conditions, "ResolvedRefs") == Truth::False) continue;
    const std::string ns = ref["namespace"].exists() ? ref["namespace"].string() : route.meta.ns;
    route.parents.push_back(
        {ns + "/" + ref["name"].string(), ref["sectionName"].string(), portOf(ref)});
  }
}

void decode(JsonView json, Gateway& gateway) {
  for (const JsonView listener : json["spec"]["listeners"].items()) {
    gateway.listeners.push_back({listener["name"].string(), listener["hostname"].string(),
                                 listener["protocol"].string(), portOf(listener)});
  }
  gateway.addresses = fieldOfEach(json["status"]["addresses"], "value");
}

void decode(JsonView json, ClusterTrust& trust) {
  trust.configMap = json["spec"]["trustedCA"]["name"].text();
}

}  // namespace ccmigrate::api
