#pragma once

#include "controller/api/bootstrap.h"
#include "controller/api/core.h"
#include "controller/api/csr.h"
#include "controller/api/disruption.h"
#include "controller/api/egress_ip.h"
#include "controller/api/machine.h"
#include "controller/api/node.h"
#include "controller/api/openshift.h"
#include "controller/api/storage.h"
#include "controller/api/table.h"
#include "controller/api/workload.h"

namespace ccmigrate::api {

inline constexpr const char* kOpenShiftCcmNamespace = "openshift-cloud-controller-manager";
// Leaves out finished pods, and those that OpenShift runs on every node from its own images.
inline constexpr const char* kPodsWithOwnImages =
    "status.phase!=Succeeded,status.phase!=Failed,"
    "metadata.namespace!=openshift-cluster-csi-drivers,"
    "metadata.namespace!=openshift-cluster-node-tuning-operator,"
    "metadata.namespace!=openshift-dns,metadata.namespace!=openshift-image-registry,"
    "metadata.namespace!=openshift-ingress-canary,"
    "metadata.namespace!=openshift-machine-config-operator,"
    "metadata.namespace!=openshift-monitoring,metadata.namespace!=openshift-multus,"
    "metadata.namespace!=openshift-network-diagnostics,"
    "metadata.namespace!=openshift-ovn-kubernetes,metadata.namespace!=openshift-sdn";

// The view of a cluster that decisions read. Watches, one-off lists and dumps all fill this struct,
// each only the tables that it needs; the rest stay Unsynced.
struct Snapshot {
  Table<Node> nodes{{kNodes}};
  Table<Machine> openShiftMachines{{kOpenShiftMachines}};
  Table<Machine> clusterApiMachines{{kClusterApiMachines}};
  Table<Csr> servingCsrs{
      {.resource = kCsrs, .fieldSelector = "spec.signerName=" + std::string(kServingSigner)}};
  Table<Csr> clientCsrs{
      {.resource = kCsrs, .fieldSelector = "spec.signerName=" + std::string(kClientSigner)}};
  // The roots of the kubelets' serving certificates.
  Table<ConfigMap> kubeletCa{{kConfigMaps, "openshift-config-managed", "csr-controller-ca"}};
  BootstrapTrust bootstrap;
  Table<EgressIp> egressIps{{kEgressIps}};
  Table<Service> apiService{{kServices, "default", "kubernetes"}};
  // Services of every type: servers before 1.31 cannot select on it.
  Table<Service> services{{kServices}};

  Table<ClusterVersion> clusterVersion{{kClusterVersions, "", "version"}};
  Table<Infrastructure> infrastructure{{kInfrastructures, "", "cluster"}};
  Table<FeatureGate> featureGate{{kFeatureGates, "", "cluster"}};
  Table<Network> network{{kNetworks, "", "cluster"}};
  Table<Proxy> proxy{{kProxies, "", "cluster"}};
  Table<HostSubnet> hostSubnets{{kHostSubnets}};
  Table<MachineConfigPool> pools{{kMachineConfigPools}};
  Table<OperatorStatus> clusterOperators{{kClusterOperators}};
  Table<OperatorStatus> kubeControllerManager{{kKubeControllerManagers, "", "cluster"}};
  Table<Workload> openShiftCcmDeployments{{kDeployments, kOpenShiftCcmNamespace}};
  Table<Lease> openShiftCcmLease{{kLeases, kOpenShiftCcmNamespace, "cloud-controller-manager"}};
  Table<MachineConfig> machineConfigs{{kMachineConfigs}};
  Table<ConfigMap> openShiftCloudConfig{{kConfigMaps, "openshift-config", "cloud-provider-config"}};
  Table<Pod> openShiftKcmPods{{.resource = kPods,
                               .ns = "openshift-kube-controller-manager",
                               .labelSelector = "app=kube-controller-manager"}};

  // Installers label kube-controller-manager differently, but none runs it from a workload.
  Table<Pod> staticPods{{.resource = kPods,
                         .ns = "kube-system",
                         .labelSelector = "!controller-revision-hash,!pod-template-hash"}};
  Table<Workload> deployments{{kDeployments}};
  Table<Workload> daemonSets{{kDaemonSets}};
  Table<PodImages> podImages{{.resource = kPods, .fieldSelector = kPodsWithOwnImages}};

  Table<PersistentVolume> volumes{{kPersistentVolumes}};
  Table<CsiDriver> csiDrivers{{kCsiDrivers}};
  Table<CsiNode> csiNodes{{kCsiNodes}};

  Table<DisruptionBudget> disruptionBudgets{{kDisruptionBudgets}};
  Table<MachineHealthCheck> openShiftHealthChecks{{kOpenShiftHealthChecks}};
  Table<MachineHealthCheck> clusterApiHealthChecks{{kClusterApiHealthChecks}};
  Table<ClusterAutoscaler> clusterAutoscalers{{kClusterAutoscalers}};
};

}  // namespace ccmigrate::api
