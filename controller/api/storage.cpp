#include "controller/api/storage.h"

#include <array>

#include "controller/base/json.h"

namespace ccmigrate::api {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kSuccessors{{
    {"awsElasticBlockStore", "ebs.csi.aws.com"},
    {"azureDisk", "disk.csi.azure.com"},
    {"azureFile", "file.csi.azure.com"},
    {"cinder", "cinder.csi.openstack.org"},
    {"gcePersistentDisk", "pd.csi.storage.gke.io"},
    {"vsphereVolume", "csi.vsphere.vmware.com"},
}};

LabelSelector decodeNodeTerm(JsonView term) {
  // Gt and Lt exist only in node selectors, and say nothing of topology.
  Json expressions = Json::array();
  for (const JsonView expression : term["matchExpressions"].items()) {
    const std::string_view op = expression["operator"].text();
    if (op != "Gt" && op != "Lt") expressions.push(expression);
  }
  return decodeSelector(Json::object({{"matchExpressions", expressions}}));
}

}  // namespace

bool isTopologyLabel(std::string_view key) {
  return key.starts_with("topology.kubernetes.io/") ||
         key.starts_with("failure-domain.beta.kubernetes.io/");
}

void decode(JsonView json, PersistentVolume& volume) {
  const JsonView spec = json["spec"];
  for (const auto& [plugin, successor] : kSuccessors) {
    if (!spec[plugin].exists()) continue;
    volume.inTreePlugin = plugin;
    volume.successor = successor;
  }
  if (json["status"]["phase"].text() == "Bound") {
    volume.claim = spec["claimRef"]["namespace"].string() + "/" + spec["claimRef"]["name"].string();
  }
  for (const auto& [key, value] : json["metadata"]["labels"].members()) {
    if (isTopologyLabel(key)) volume.topology.emplace(key, value.text());
  }
  for (const JsonView term : spec["nodeAffinity"]["required"]["nodeSelectorTerms"].items()) {
    volume.nodeTerms.push_back(decodeNodeTerm(term));
  }
}

void decode(JsonView /*json*/, CsiDriver& /*driver*/) {}

void decode(JsonView json, CsiNode& node) {
  node.drivers = fieldOfEach(json["spec"]["drivers"], "name");
}

}  // namespace ccmigrate::api
