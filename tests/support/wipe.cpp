#include "tests/support/wipe.h"

#include <algorithm>
#include <array>

#include "controller/api/core.h"
#include "controller/api/csr.h"
#include "controller/api/node.h"
#include "controller/api/workload.h"

namespace ccmigrate::testing {
namespace {

constexpr auto kBuiltIn = std::to_array<api::Resource>({
    {"admissionregistration.k8s.io", "v1", "validatingwebhookconfigurations"},
    {"admissionregistration.k8s.io", "v1", "mutatingwebhookconfigurations"},
    api::kNodes,
    api::kCsrs,
    api::kLeases,
    api::kConfigMaps,
    api::kServices,
    api::kDeployments,
    api::kDaemonSets,
    api::kPods,
    {"", "v1", "events"},
    {"", "v1", "secrets"},
    {"", "v1", "persistentvolumes"},
    {"", "v1", "persistentvolumeclaims"},
    {"networking.k8s.io", "v1", "ingresses"},
    {"policy", "v1", "poddisruptionbudgets"},
    {"storage.k8s.io", "v1", "csidrivers"},
    {"storage.k8s.io", "v1", "csinodes"},
    {"storage.k8s.io", "v1", "storageclasses"},
});

bool belongsToApiServer(const api::Meta& meta) {
  return meta.key() == "default/kubernetes" ||
         (meta.ns == "kube-system" && meta.name.find("apiserver-") != std::string::npos);
}

void removeAll(Api& api, const api::Resource& resource) {
  for (const Json& object : api.list(resource.path())) {
    const api::Meta meta = api::decodeMeta(object);
    if (belongsToApiServer(meta)) continue;
    const std::string path = resource.path(meta.ns, meta.name);
    if (object["metadata"]["finalizers"].exists()) {
      api.patch(path, Json::parse(R"({"metadata": {"finalizers": null}})"));
    }
    api.remove(path + "?gracePeriodSeconds=0");
  }
}

}  // namespace

void wipe(Api& api, const Crds& kept) {
  for (const api::Resource& resource : kBuiltIn) removeAll(api, resource);
  for (const Json& definition : api.list(kCrdResource.path())) {
    const JsonView spec = definition["spec"];
    const api::Resource resource{spec["group"].text(),
                                 definition["status"]["storedVersions"].at(0).text(),
                                 spec["names"]["plural"].text()};
    if (api.find(resource.path())) removeAll(api, resource);
    const bool wanted = std::ranges::any_of(kept, [&](const Crd& crd) {
      return crd.resource.path() == resource.path() &&
             definitionOf(crd)["spec"]["versions"] == spec["versions"];
    });
    if (!wanted) removeCrd(api, resource.fullName());
  }
}

}  // namespace ccmigrate::testing
