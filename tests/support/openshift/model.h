#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "controller/base/time.h"
#include "tests/support/objects.h"
#include "tests/support/openshift/routes.h"

namespace ccmigrate::testing {

namespace openshift {
struct World;
}

inline constexpr const char* kCcmNamespace = "openshift-cloud-controller-manager";
// What OpenShift's installer puts in openshift-config/cloud-provider-config on OpenStack.
inline constexpr const char* kStockCloudConfig =
    "[Global]\nsecret-name = openstack-credentials\nsecret-namespace = kube-system\n";

struct ClusterShape {
  struct Pool {
    // Its nodes are NAME-0, NAME-1 and so on. Those of a custom pool carry the worker role too.
    std::string name;
    int nodes = 1;
  };

  // OpenStack, AWS, Azure, GCP or VSphere. On any other the gate does nothing.
  std::string platform = "OpenStack";
  // From 4.14 the FeatureGate has a status. Where the release is external already, so is the model.
  std::string version = "4.11.58";
  std::vector<Pool> pools = {{"master", 1}, {"worker", 3}};
  // Networks on each machine. Only the first carries the pod network.
  int interfaces = 2;
  // Whether kubelets have --node-ip. Without it the CCM puts the last network first, unless the
  // cloud config has `internal-network-name = machines`, and the pod network goes down.
  // Before 4.11 it does so in spite of either. Before 4.13 a CCM that runs already sees a new
  // cloud config only once its pods are deleted.
  bool nodeIpPinned = true;
  // How long things take.
  Duration reboot = 800ms;
  Duration handover = 1s;
};

struct ClusterFaults {
  // The CCM's Deployment is there, but no pod becomes ready.
  bool ccmDown = false;
  // Its pods are ready, but none holds the Lease.
  bool ccmLeaderless = false;
  // kube-controller-manager never gives up its cloud controllers.
  bool handoverStuck = false;
  // The machine-config operator renders nothing new.
  bool renderStuck = false;
  // These stay NotReady in their reboot.
  std::set<std::string> stuckNodes;
  // Their daemons report Degraded, in place of rebooting.
  std::set<std::string> degradedNodes;
  // Their kubelets ask for an address that their Machines lack.
  std::set<std::string> strayAddressNodes;
};

struct ClusterRecord {
  // In the order in which their reboots began.
  Strings rebooted;
  // Those of them that began while no CCM ran.
  Strings rebootedBeforeCcm;
  // Those that are back.
  Strings returned;
  size_t mostAtOnce = 0;
  // From the end of one reboot to the start of the next, with no node down between.
  std::vector<Duration> gaps;
  // Pools seen unpaused while a member had not been given the target.
  std::set<std::string> ranFree;
  // The names of the serving CSRs that kubelets have filed: csr-NODE-N after reboot number N.
  Strings csrs;
  bool gateOn = false;
  bool ccmRuns = false;
};

// Called inside tick(), just before the cluster can see the event.
struct ClusterHooks {
  std::function<void()> onCcmStart;
  std::function<void(const std::string& node)> onReboot;
  std::function<void(const std::string& node)> onReturn;
};

// OpenShift's operators, its kubelets and the cloud, as far as a migration sees them. It has no
// thread, clock or socket: it acts in tick(), through an Api.
class OpenShiftModel {
 public:
  // Creates an object in a collection, as that node's kubelet.
  using AsKubelet = std::function<void(const std::string& node, const std::string& collection,
                                       const Json& object)>;

  OpenShiftModel(ClusterShape shape, Api& api, AsKubelet asKubelet, Routes& routes);
  ~OpenShiftModel();

  // Creates a healthy cluster's objects. openShiftCrds() must be served.
  void install(const std::string& ingressCa, WallTime now);
  // One round of every operator. After an Error, the next round takes up what was left.
  void tick(WallTime now);

  ClusterFaults faults;
  ClusterHooks hooks;
  [[nodiscard]] const ClusterRecord& record() const;
  [[nodiscard]] Strings nodeNames() const;
  // As the cloud knows it.
  [[nodiscard]] const Host& host(const std::string& node) const;

  // As an autoscaler does. Returns the new node's name.
  std::string scaleUp(const std::string& pool);
  void scaleDown(const std::string& node);
  // As a new MachineConfig does: the pool gets another target.
  void changeConfig(const std::string& pool);
  // An admitted Route NAME with the host Routes::hostOf(NAME), which the router serves.
  void addRoute(const std::string& ns, const std::string& name);
  // Sets a ClusterOperator. The model does so only when the pod network goes down or comes back.
  void setOperator(const std::string& name, bool available, bool degraded);

 private:
  std::unique_ptr<openshift::World> world_;
};

}  // namespace ccmigrate::testing
