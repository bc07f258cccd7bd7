#pragma once

#include <compare>
#include <map>
#include <optional>
#include <string>

#include "controller/api/meta.h"
#include "controller/api/resource.h"

namespace ccmigrate::api {

inline constexpr std::string_view kConfigGroup = "config.openshift.io";
inline constexpr Resource kClusterOperators{kConfigGroup, "v1", "clusteroperators",
                                            "ClusterOperator"};
inline constexpr Resource kClusterVersions{kConfigGroup, "v1", "clusterversions", "ClusterVersion"};
inline constexpr Resource kFeatureGates{kConfigGroup, "v1", "featuregates", "FeatureGate"};
inline constexpr Resource kInfrastructures{kConfigGroup, "v1", "infrastructures", "Infrastructure"};
inline constexpr Resource kNetworks{kConfigGroup, "v1", "networks", "Network"};
inline constexpr Resource kProxies{kConfigGroup, "v1", "proxies", "Proxy"};
inline constexpr Resource kHostSubnets{"network.openshift.io", "v1", "hostsubnets", "HostSubnet"};
inline constexpr Resource kKubeControllerManagers{
    "operator.openshift.io", "v1", "kubecontrollermanagers", "KubeControllerManager"};
inline constexpr Resource kMachineConfigPools{"machineconfiguration.openshift.io", "v1",
                                              "machineconfigpools", "MachineConfigPool"};
inline constexpr Resource kMachineConfigs{"machineconfiguration.openshift.io", "v1",
                                          "machineconfigs", "MachineConfig"};

// On a MachineConfigPool that ccmigrate has paused, and so may resume.
inline constexpr std::string_view kPausedByAnnotation = "ccmigrate.io/paused-by";

// A ClusterOperator, or an operator's own resource such as KubeControllerManager.
struct OperatorStatus {
  Meta meta;
  Conditions conditions;

  bool operator==(const OperatorStatus&) const = default;
};

struct ClusterVersion {
  Meta meta;
  // The release that runs, or that an upgrade is moving to.
  std::string version;
  // spec.desiredUpdate.version, which the status follows after a moment.
  std::string requestedVersion;
  // The newest entry of the history is Completed.
  bool settled = false;
  Conditions conditions;

  bool operator==(const ClusterVersion&) const = default;
};

struct FeatureGate {
  struct Gates {
    Strings enabled;
    Strings disabled;

    bool operator==(const Gates&) const = default;
  };

  Meta meta;
  std::string featureSet;
  // spec.customNoUpgrade.
  Gates custom;
  // status.featureGates by release, from OpenShift 4.14.
  std::map<std::string, Gates, std::less<>> inForce;

  bool operator==(const FeatureGate&) const = default;
};

struct Infrastructure {
  Meta meta;
  // "AWS", "OpenStack", "None" and so on.
  std::string platform;
  std::string azureCloudName;
  // For the platform "External": whether it has a CCM.
  bool externalCcm = false;
  std::string infrastructureName;
  std::string controlPlaneTopology;
  std::string apiServerUrl;
  std::string apiServerInternalUrl;
  // The API and ingress addresses that move between the nodes of an on-premise cluster.
  Strings virtualIps;

  bool operator==(const Infrastructure&) const = default;
};

struct Network {
  Meta meta;
  std::string type;
  // The pod and service CIDRs.
  Strings ranges;

  bool operator==(const Network&) const = default;
};

struct Proxy {
  Meta meta;
  // From the status. The URLs can hold passwords.
  std::string httpProxy;
  std::string httpsProxy;
  std::string noProxy;

  bool operator==(const Proxy&) const = default;
};

struct HostSubnet {
  Meta meta;
  Strings egressIps;
  Strings egressCidrs;

  bool operator==(const HostSubnet&) const = default;
};

struct MachineConfigPool {
  Meta meta;
  // Only those under ccmigrate.io/.
  StringMap ownAnnotations;
  // A pool without one, or with an empty one, has no nodes.
  LabelSelector nodeSelector;
  bool paused = false;
  // spec.configuration.name, which changes even while the pool is paused.
  std::string target;
  // status.configuration.name, which moves when every node has the target.
  std::string current;
  int64_t observedGeneration = 0;
  int64_t machineCount = 0;
  int64_t updatedMachineCount = 0;
  int64_t degradedMachineCount = 0;
  Conditions conditions;

  bool operator==(const MachineConfigPool&) const = default;
};

struct MachineConfig {
  Meta meta;
  // The value of --cloud-provider in its kubelet.service, if it has that.
  std::string kubeletCloudProvider;

  bool operator==(const MachineConfig&) const = default;
};

void decode(JsonView json, MachineConfig& config);
void decode(JsonView json, OperatorStatus& status);
void decode(JsonView json, ClusterVersion& version);
void decode(JsonView json, FeatureGate& gate);
void decode(JsonView json, Infrastructure& infrastructure);
void decode(JsonView json, Network& network);
void decode(JsonView json, Proxy& proxy);
void decode(JsonView json, HostSubnet& subnet);
void decode(JsonView json, MachineConfigPool& pool);

}  // namespace ccmigrate::api
