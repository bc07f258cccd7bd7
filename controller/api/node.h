#pragma once

#include <string>
#include <vector>

#include "controller/api/address.h"
#include "controller/api/meta.h"
#include "controller/api/resource.h"

namespace ccmigrate::api {

inline constexpr Resource kNodes{"", "v1", "nodes", "Node"};

inline constexpr std::string_view kDesiredConfigAnnotation =
    "machineconfiguration.openshift.io/desiredConfig";
// On a Node that an external kubelet registered, until a CCM has initialized it.
inline constexpr std::string_view kUninitializedTaint =
    "node.cloudprovider.kubernetes.io/uninitialized";

struct Taint {
  std::string key;
  std::string value;
  std::string effect;

  bool operator==(const Taint&) const = default;
};

// What OpenShift's machine-config operator writes on a Node.
struct NodeConfig {
  std::string current;
  std::string desired;
  // Done, Working, Degraded or Unreconcilable.
  std::string state;
  std::string reason;

  bool operator==(const NodeConfig&) const = default;
};

struct Node {
  Meta meta;
  StringMap labels;
  // Only those under ccmigrate.io/.
  StringMap ownAnnotations;
  std::string providerId;
  std::vector<Taint> taints;
  // Written by the node's own kubelet, so never proof of anything.
  Addresses addresses;
  // The kubelet's --node-ip: one address, or one of each family with a comma between.
  std::string providedNodeIp;
  NodeConfig config;
  std::string kubeletVersion;
  int kubeletPort = 0;
  Truth ready = Truth::Unknown;
  bool networkUnavailable = false;
  bool unschedulable = false;

  [[nodiscard]] bool isControlPlane() const;
  [[nodiscard]] bool hasTaint(std::string_view key) const;
  bool operator==(const Node&) const = default;
};

void decode(JsonView json, Node& node);

}  // namespace ccmigrate::api
