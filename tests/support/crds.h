#pragma once

#include <vector>

#include "controller/api/resource.h"
#include "tests/support/api.h"

// Stand-ins for other projects' CRDs: the real names, scopes and subresources, and any content.
namespace ccmigrate::testing {

inline constexpr api::Resource kCrdResource{
    "apiextensions.k8s.io", "v1", "customresourcedefinitions", "CustomResourceDefinition"};
inline constexpr api::Resource kRouteResource{"route.openshift.io", "v1", "routes", "Route"};

struct Crd {
  api::Resource resource;
  bool namespaced = false;
  bool statusSubresource = true;
};
using Crds = std::vector<Crd>;

// machines.machine.openshift.io alone.
Crds machineApiCrds();
// Those, with Routes, pools, HostSubnets, KubeControllerManagers and config.openshift.io.
Crds openShiftCrds();
// Machines and Clusters, served in that version only.
Crds clusterApiCrds(std::string_view version = "v1beta2");
// Gateways and HTTPRoutes.
Crds gatewayApiCrds();

Crds operator+(Crds first, const Crds& second);

Json definitionOf(const Crd& crd);
// Returns once they are served. Some may be there already.
void installCrds(Api& api, const Crds& crds);
// With its objects. Returns once it is gone.
void removeCrd(Api& api, const std::string& fullName);

}  // namespace ccmigrate::testing
