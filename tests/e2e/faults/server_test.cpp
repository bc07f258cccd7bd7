// The API server fails in each of its ways, and one operator process carries on through it.

#include <csignal>

#include <gmock/gmock.h>

#include "controller/api/machine.h"
#include "tests/e2e/faults/fixture.h"

namespace ccmigrate::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* kMachines = "machines.machine.openshift.io";

class ServerFaults : public ::testing::Test {
 protected:
  explicit ServerFaults(ControlPlane& cluster = ControlPlane::shared(machineApiCrds()))
      : plane(cluster) {}

  void start(const std::string& kubeconfig, const Strings& flags = {"--leader-elect=false"}) {
    kubelet.join();
    running = Ccmigrate{kubeconfig}.startOperator(flags);
    ASSERT_TRUE(approves(kubelet.ask())) << running->log();
  }

  bool approves(const std::string& csr) {
    return eventually([&] { return isApproved(plane, csr); });
  }

  bool counts(std::string_view metric, const StringMap& labels, double least = 1) {
    return eventually([&] { return running->metric(metric, labels) >= least; });
  }

  bool machinesAre(const std::string& state) {
    return counts("ccmigrate_cache_state", {{"resource", kMachines}, {"state", state}});
  }

  void TearDown() override {
    if (!running) return;
    EXPECT_EQ(running->stop().exit, 0);
    if (HasFailure()) std::cout << running->log();
  }

  ControlPlane& plane;
  Relay relay{plane.port()};
  Kubelet kubelet{plane, 1};
  std::unique_ptr<Operator> running;
};

TEST_F(ServerFaults, ApprovalsResumeAfterARestart) {
  start(plane.kubeconfig(), {});
  plane.killApiServer();
  ASSERT_TRUE(eventually([&] { return running->metric("ccmigrate_leader") == 0; }));
  EXPECT_EQ(httpGet(running->metricsPort(), "/healthz").status, 200);
  EXPECT_TRUE(eventually([&] { return httpGet(running->metricsPort(), "/readyz").status == 503; }));

  plane.startApiServer();
  const std::string csr = kubelet.ask();
  EXPECT_TRUE(
      timed("from the server's return to an approval", [&] { return isApproved(plane, csr); }));
}

TEST_F(ServerFaults, ASilentConnectionIsGivenUp) {
  start(kubeconfigThrough(relay, plane, adminToken()));
  relay.silence();
  const std::string csr = kubelet.ask();
  EXPECT_TRUE(timed("from silence to an approval", [&] { return isApproved(plane, csr); }, 4min));
}

TEST_F(ServerFaults, AThrottledWriteIsMadeOnceItIsLetIn) {
  const std::string flow = "/apis/flowcontrol.apiserver.k8s.io/v1";
  plane.grant("throttled", "cluster-admin");
  start(plane.kubeconfigFor({"throttled"}));
  plane.admin().create(flow + "/prioritylevelconfigurations", Json::parse(R"({
    "metadata": {"name": "shut"},
    "spec": {"type": "Limited", "limited": {"nominalConcurrencyShares": 0,
             "borrowingLimitPercent": 0, "limitResponse": {"type": "Reject"}}}})"));
  plane.admin().create(flow + "/flowschemas", Json::parse(R"({
    "metadata": {"name": "shut"},
    "spec": {"priorityLevelConfiguration": {"name": "shut"}, "matchingPrecedence": 2, "rules": [{
      "subjects": [{"kind": "User", "user": {"name": "throttled"}}],
      "resourceRules": [{"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"], "clusterScope": true}]}]}})"));

  // Even a level without shares admits one request at a time, so several must meet.
  std::vector<Kubelet> kubelets;
  for (int number = 2; number < 10; ++number) kubelets.emplace_back(plane, number).join();
  Strings csrs;
  ASSERT_TRUE(eventually([&] {
    running->signal(SIGSTOP);
    for (Kubelet& each : kubelets) csrs.push_back(each.ask());
    running->signal(SIGCONT);
    return running->metric("ccmigrate_api_requests_total", {{"code", "429"}}) >= 1;
  }));
  plane.admin().remove(flow + "/flowschemas/shut");
  for (const std::string& csr : csrs) EXPECT_TRUE(approves(csr)) << csr;
}

TEST_F(ServerFaults, ACrdMayVanishAndComeBack) {
  start(plane.kubeconfig());
  removeCrd(plane.admin(), kMachines);
  ASSERT_TRUE(machinesAre("Absent"));
  const std::string csr = kubelet.ask();
  EXPECT_TRUE(counts("ccmigrate_csr_decisions_total", {{"verdict", "wait"}}));
  EXPECT_FALSE(isApproved(plane, csr));

  installCrds(plane.admin(), machineApiCrds());
  addMachine(plane.admin(), machineObject(kubelet.host, kubelet.host.name));
  EXPECT_TRUE(timed("from a new CRD to an approval", [&] { return isApproved(plane, csr); }));
}

TEST_F(ServerFaults, ARevokedRightIsNamedAndCanBeGivenBack) {
  const std::string user = "system:serviceaccount:default:revoked";
  const std::string token = plane.serviceAccountToken("default", "revoked");
  plane.grant(user, "cluster-admin");
  start(kubeconfigThrough(relay, plane, Json::object({{"token", token}})));

  plane.admin().remove("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/" + user +
                       ":cluster-admin");
  // An open watch outlives its right.
  relay.cut();
  ASSERT_TRUE(machinesAre("Unsynced"));
  relay.reopen();
  ASSERT_TRUE(machinesAre("Forbidden"));
  EXPECT_THAT(running->log(), HasSubstr(R"(cannot list resource \"machines\")"));

  const std::string csr = kubelet.ask();
  plane.grant(user, "cluster-admin");
  EXPECT_TRUE(approves(csr));
}

ControlPlane& forgetfulPlane() {
  static ControlPlane plane(
      {.crds = machineApiCrds(),
       .apiServerFlags = {"--watch-cache=false", "--etcd-compaction-interval=1s"}});
  return plane;
}

class Compaction : public ServerFaults {
 protected:
  Compaction() : ServerFaults(forgetfulPlane()) {}
};

TEST_F(Compaction, WhatHappenedMeanwhileIsFoundByANewList) {
  start(kubeconfigThrough(relay, plane, adminToken()));
  relay.cut();
  ASSERT_TRUE(machinesAre("Unsynced"));

  const std::string machines = api::kOpenShiftMachines.path(kMachineNamespace);
  plane.admin().remove(machines + "/" + kubelet.host.name);
  const std::string missed = plane.admin().get(machines)["metadata"]["resourceVersion"].string();
  const std::string orphan = kubelet.ask();
  Kubelet newcomer(plane, 2);
  newcomer.join();
  const std::string fresh = newcomer.ask();
  ASSERT_TRUE(eventually([&] {
    return plane.admin()
               .call({.path = machines + "?resourceVersionMatch=Exact&resourceVersion=" + missed})
               .status == 410;
  }));

  relay.reopen();
  EXPECT_TRUE(approves(fresh));
  EXPECT_TRUE(counts("ccmigrate_watch_lists_total", {{"resource", kMachines}}, 2));
  EXPECT_TRUE(counts("ccmigrate_csr_decisions_total", {{"verdict", "wait"}}));
  EXPECT_FALSE(isApproved(plane, orphan));
}

}  // namespace
}  // namespace ccmigrate::testing
