#include "tests/support/crds.h"

#include "controller/api/machine.h"
#include "controller/api/openshift.h"
#include "controller/base/error.h"
#include "tests/support/eventually.h"
#include "tests/support/objects.h"

namespace ccmigrate::testing {
namespace {

constexpr std::string_view kGatewayGroup = "gateway.networking.k8s.io";

// For five seconds after a CRD is established, the server delays each creation by two seconds so
// that its peers can catch up. This one has no peers.
bool backdateOnceEstablished(Api& api, const std::string& path) {
  Json definition = api.get(path);
  if (conditionOf(definition, "Established")["status"].text() != "True") return false;
  JsonRef all = definition.child("status").child("conditions");
  for (size_t i = 0; i < all.size(); ++i) {
    all.item(i).set("lastTransitionTime", "2020-01-01T00:00:00Z");
  }
  api.patch(path + "/status", definition);
  return true;
}

bool discoverable(Api& api, const api::Resource& resource) {
  const Json group = api.get("/apis/" + resource.apiVersion());
  return contains(api::fieldOfEach(group["resources"], "name"), resource.plural);
}

}  // namespace

Crds machineApiCrds() { return {{.resource = api::kOpenShiftMachines, .namespaced = true}}; }

Crds openShiftCrds() {
  return machineApiCrds() + Crds{{.resource = kRouteResource, .namespaced = true},
                                 {.resource = api::kHostSubnets, .statusSubresource = false},
                                 {api::kMachineConfigPools},
                                 {api::kKubeControllerManagers},
                                 {api::kClusterOperators},
                                 {api::kClusterVersions},
                                 {api::kFeatureGates},
                                 {api::kInfrastructures},
                                 {api::kNetworks},
                                 {api::kProxies}};
}

Crds clusterApiCrds(std::string_view version) {
  // A Resource keeps views, so they must be of literals.
  const std::string_view group = api::kClusterApiMachines.group;
  const std::string_view served = version == "v1beta1" ? "v1beta1" : "v1beta2";
  return {{.resource = {group, served, "machines", "Machine"}, .namespaced = true},
          {.resource = {group, served, "clusters", "Cluster"}, .namespaced = true}};
}

Crds gatewayApiCrds() {
  return {{.resource = {kGatewayGroup, "v1", "gateways", "Gateway"}, .namespaced = true},
          {.resource = {kGatewayGroup, "v1", "httproutes", "HTTPRoute"}, .namespaced = true}};
}

Crds operator+(Crds first, const Crds& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Json definitionOf(const Crd& crd) {
  const api::Resource& resource = crd.resource;
  Json version = Json::parse(R"({"served": true, "storage": true, "schema": {"openAPIV3Schema":
      {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}})");
  version.set("name", resource.version);
  if (crd.statusSubresource) version.child("subresources").set("status", Json::object());

  Json definition = objectOf(kCrdResource, {}, resource.fullName());
  definition.set(
      "spec",
      Json::object({{"group", resource.group},
                    {"scope", crd.namespaced ? "Namespaced" : "Cluster"},
                    {"names", Json::object({{"plural", resource.plural}, {"kind", resource.kind}})},
                    {"versions", Json::array({version})}}));
  if (resource.group.ends_with(".k8s.io")) {
    definition.child("metadata")
        .child("annotations")
        .set("api-approved.kubernetes.io", "unapproved, a stand-in for tests");
  }
  return definition;
}

void installCrds(Api& api, const Crds& crds) {
  Crds added;
  for (const Crd& crd : crds) {
    if (api.find(kCrdResource.path({}, crd.resource.fullName()))) continue;
    api.create(kCrdResource.path(), definitionOf(crd));
    added.push_back(crd);
  }
  for (const Crd& crd : added) {
    const std::string name = crd.resource.fullName();
    const bool served =
        eventually([&] { return backdateOnceEstablished(api, kCrdResource.path({}, name)); }) &&
        eventually(
            [&] { return discoverable(api, crd.resource) && api.find(crd.resource.path()); });
    if (!served) throw Error("the API server does not serve {}", name);
  }
}

void removeCrd(Api& api, const std::string& fullName) {
  const std::string path = kCrdResource.path({}, fullName);
  api.remove(path);
  if (!eventually([&] { return !api.find(path); })) throw Error("{} does not go away", fullName);
}

}  // namespace ccmigrate::testing
