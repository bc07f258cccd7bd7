#pragma once

#include "controller/api/core.h"
#include "controller/api/csr.h"
#include "controller/api/machine.h"
#include "controller/api/node.h"
#include "controller/api/openshift.h"
#include "controller/api/table.h"
#include "controller/api/workload.h"

namespace ccmigrate::api {

inline constexpr const char* kOpenShiftCcmNamespace = "openshift-cloud-controller-manager";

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
};

}  // namespace ccmigrate::api
