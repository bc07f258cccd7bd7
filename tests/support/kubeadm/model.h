#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>

#include "controller/base/time.h"
#include "tests/support/objects.h"
#include "tests/support/openshift/routes.h"

namespace ccmigrate::testing {

namespace kubeadm {
struct World;
}

inline constexpr const char* kKubeadmCcm = "openstack-cloud-controller-manager";

struct KubeadmShape {
  // Leader Migration is used from 1.22.
  std::string version = "v1.25.16";
  // Named cp-0, worker-0 and so on.
  int controlPlanes = 1;
  int workers = 3;
  // Without --node-ip, cloud-node puts each machine's second network first, and the routes fail.
  bool nodeIpPinned = true;
  // The pods default/web-N. Their PodDisruptionBudget lets one be away at a time.
  int webPods = 3;
  // Whether the model also renews kube-controller-manager's Leases and keeps the budget's status.
  bool playsKcm = true;
  // Whether the administrator deploys and removes the CCM by hand, in place of `step` and `abort`.
  bool ccmByHand = true;
  // Of a static pod, a kubelet, the CCM or an application's pod.
  Duration restart = 500ms;
  Duration leaseDuration = 15s;
};

struct KubeadmFaults {
  // Nobody follows the instructions, or runs the tool.
  bool administratorAway = false;
  bool toolAway = false;
  // The CCM has no available pod.
  bool ccmDown = false;
  // It may not take the Lease of Leader Migration.
  bool ccmLacksMigrationLease = false;
  // New pods of the application do not become ready, so its budget stays used up.
  bool webPodsStuck = false;
  // Their kubelets do not come back.
  std::set<std::string> stuckNodes;
};

struct KubeadmRecord {
  // In order: "kcm-leader-migration", "kcm-loops-off", "kcm-external" and "kcm-original" once every
  // host has that form; "ccm-started", "cloud-node" and "ccm-removed".
  Strings changes;
  // In the order in which their kubelets were restarted.
  Strings switched;
  size_t mostCordonedAtOnce = 0;
  // What a migration must never bring about: two managers in the cloud loops, a kubelet switched
  // with pods on it or without cloud-node, two control-plane nodes out at once.
  std::set<std::string> violations;
};

// Called inside tick().
struct KubeadmHooks {
  // A static pod starts with these arguments.
  std::function<void(const std::string& host, const Strings& arguments)> onKcmStart;
  // The administrator runs a `kubectl create` of the instructions.
  std::function<void(const Strings& command)> onCommand;
  std::function<void()> onCloudNode;
  std::function<void(const std::string& node)> onSwitch;
};

// A plain cluster on OpenStack, as far as a migration sees it: static pods, kubelets, a CCM, an
// application with the route "shop", the administrator who follows the instructions in the status,
// and the tool that switches labelled nodes. It has no thread, clock or socket: it acts in tick(),
// through an Api.
class KubeadmModel {
 public:
  KubeadmModel(KubeadmShape shape, Api& api, Routes& routes);
  ~KubeadmModel();

  void install(WallTime now);
  // One round of everyone. After an Error, the next round takes up what was left.
  void tick(WallTime now);

  KubeadmFaults faults;
  KubeadmHooks hooks;
  [[nodiscard]] const KubeadmRecord& record() const;
  [[nodiscard]] Strings nodeNames() const;
  // As in the host's static pod manifest.
  [[nodiscard]] const Strings& kcmArguments(const std::string& host) const;

 private:
  std::unique_ptr<kubeadm::World> world_;
};

// The Deployment kube-system/kKubeadmCcm, which passes the preflight, with further arguments.
Json ccmDeployment(const Strings& arguments = {});
// A running pod in the namespace default. `controller` is a ReplicaSet's name, or empty.
Json podObject(const std::string& name, const std::string& node, const std::string& controller,
               bool ready = true);

}  // namespace ccmigrate::testing
