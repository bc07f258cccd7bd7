#include "controller/api/node.h"

#include "controller/base/json.h"

namespace ccmigrate::api {

bool Node::isControlPlane() const {
  return labels.contains("node-role.kubernetes.io/control-plane") ||
         labels.contains("node-role.kubernetes.io/master");
}

bool Node::hasTaint(std::string_view key) const {
  return std::ranges::find(taints, key, &Taint::key) != taints.end();
}

void decode(JsonView json, Node& node) {
  const JsonView annotations = json["metadata"]["annotations"];
  const JsonView spec = json["spec"];
  const JsonView status = json["status"];
  node.labels = json["metadata"]["labels"].stringMap();
  node.ownAnnotations = decodeAnnotations(json, kOwnPrefix);
  node.providedNodeIp = annotations["alpha.kubernetes.io/provided-node-ip"].text();
  node.config = {.current = annotations["machineconfiguration.openshift.io/currentConfig"].string(),
                 .desired = annotations[kDesiredConfigAnnotation].string(),
                 .state = annotations["machineconfiguration.openshift.io/state"].string(),
                 .reason = annotations["machineconfiguration.openshift.io/reason"].string()};
  node.providerId = spec["providerID"].text();
  node.unschedulable = spec["unschedulable"].boolean().value_or(false);
  for (const JsonView taint : spec["taints"].items()) {
    node.taints.push_back(
        {taint["key"].string(), taint["value"].string(), taint["effect"].string()});
  }
  node.addresses = decodeAddresses(status["addresses"]);
  node.kubeletVersion = status["nodeInfo"]["kubeletVersion"].text();
  node.kubeletPort =
      static_cast<int>(status["daemonEndpoints"]["kubeletEndpoint"]["Port"].integer().value_or(0));
  const Conditions conditions = decodeConditions(status["conditions"]);
  node.ready = statusOf(conditions, "Ready");
  node.networkUnavailable = statusOf(conditions, "NetworkUnavailable") == Truth::True;
}

}  // namespace ccmigrate::api
