#include <algorithm>

#include "tests/demo/scenarios.h"
#include "tests/demo/stage.h"

namespace ccmigrate::demo {
namespace {

using testing::OpenShift;

constexpr size_t kNodeCount = 4;
constexpr const char* kFix = R"(
    data:
      config: |
        [Global]
        secret-name = openstack-credentials
        secret-namespace = kube-system
        [Networking]
        internal-network-name = machines)";

testing::ClusterShape fragileCluster() {
  return {.version = "4.11.58",
          .pools = {{"master", 1}, {"worker", kNodeCount - 1}},
          .interfaces = 2,
          .nodeIpPinned = false,
          .reboot = 1500ms,
          .handover = 2s};
}

// "Soak", or "Soak, HELD".
std::string phaseOf(OpenShift& cluster) {
  const Json migration = cluster.admin().get("/apis/ccmigrate.io/v1alpha1/cloudmigrations/cluster");
  const bool held = testing::conditionOf(migration, "Held")["status"].text() == "True";
  return migration["status"]["phase"].string() + (held ? ", HELD" : "");
}

void playBareGate() {
  OpenShift cluster(fragileCluster());
  heading("1. The feature gate alone");
  say("OpenShift 4.11 on OpenStack. Each of its four machines is on two networks, \"machines\" and "
      "\"storage\". The administrator turns the external cloud provider on.");
  type(cluster, {"kubectl", "patch", "featuregate", "cluster", "--type=merge", "--patch",
                 R"({"spec": {"featureSet": "CustomNoUpgrade",
    "customNoUpgrade": {"enabled": ["ExternalCloudProvider"]}}})"});
  watch(
      cluster, [&] { return cluster.record().returned.size() == kNodeCount; },
      [&] { return cluster.record().ccmRuns ? "CCM runs" : ""; });
  require(!consoleAnswers(cluster), "the bare gate would take the console down");
  say("The new cloud controller manager (CCM) listed each node's storage address first, and the "
      "pod "
      "network followed it. Every node rebooted anyway, and nobody can log in. The outage is that "
      "of Red Hat bug 2029034; its report names no cause, and this is a plausible one.");
}

void forceTheStart(OpenShift& cluster, const testing::Operator& running) {
  say("The preflight names the cause. Suppose the administrator overrules it.");
  type(cluster,
       {"ccmigrate", "start", "--yes", "--accept=node-ip-unpinned", "--soak=5s", "--settle=1s"});
  const auto heldAfterSwitch = [&] {
    return cluster.record().ccmRuns && phaseOf(cluster).ends_with("HELD") &&
           running.metric("ccmigrate_route_healthy", {{"route", "console"}}) == 0;
  };
  watch(cluster, heldAfterSwitch, [&] { return phaseOf(cluster); });
  type(cluster, {"ccmigrate", "status"}, 1);
  require(cluster.record().rebooted.empty(), "no node would reboot under the hold");
}

void mendTheCloudConfig(OpenShift& cluster) {
  heading("3. The fix");
  say("The routes are down, but the pools are paused and no node has rebooted. From 4.11 the CCM "
      "can be told which network is the internal one. The last two lines are new:");
  type(cluster, {"kubectl", "-n", "openshift-config", "patch", "configmap", "cloud-provider-config",
                 "--patch", kFix});
  say("On this release the CCM reads its config only as it starts.");
  type(cluster,
       {"kubectl", "-n", testing::kCcmNamespace, "delete", "pods", "--all", "--output=name"});
}

void migrate(OpenShift& cluster, const testing::Operator& running) {
  heading("2. The same cluster, with ccmigrate");
  say("`ccmigrate run` is at work in the background, as the operator's pod would be.");
  type(cluster, {"ccmigrate", "check"}, 1);
  forceTheStart(cluster, running);
  mendTheCloudConfig(cluster);
  watch(cluster, [&] { return phaseOf(cluster) == "Completed"; }, [&] { return phaseOf(cluster); });
  type(cluster, {"ccmigrate", "status"});

  const testing::ClusterRecord record = cluster.record();
  const auto approved = [&](const std::string& csr) {
    return testing::csrState(cluster.admin(), csr) == "Approved";
  };
  require(record.returned.size() == kNodeCount && record.mostAtOnce == 1 &&
              record.returned.back() == "master-0",
          "the nodes would reboot one at a time, the control plane last");
  require(std::ranges::all_of(record.csrs, approved), "every kubelet's CSR would be approved");
  require(consoleAnswers(cluster) && cluster.pausedPools().empty(), "the cluster would be whole");
  say("The hold ended by itself. The nodes rebooted one at a time and the control plane last, each "
      "with its new serving certificate approved and the routes healthy. docs/runbook-openshift.md "
      "is the "
      "runbook for a real cluster.");
}

void playWithCcmigrate() {
  OpenShift cluster(fragileCluster());
  const auto running = cluster.ccmigrate().startOperator({});
  try {
    migrate(cluster, *running);
  } catch (const Error& error) {
    const std::string status = cluster.ccmigrate().run({"status"}).text();
    const testing::Outcome end = running->stop();
    throw Error("{}\n{}\nThe operator exited {} after logging:\n{}", error.what(), status, end.exit,
                end.err);
  }
}

}  // namespace

void playMigration() {
  say("Real here: ccmigrate, etcd, kube-apiserver and the HTTPS to the routes, all on loopback. "
      "Simulated: OpenShift's operators, its router, the kubelets and the cloud, with seconds "
      "where a cluster takes minutes.");
  playBareGate();
  playWithCcmigrate();
}

}  // namespace ccmigrate::demo
