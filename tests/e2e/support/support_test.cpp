// The other suites trust these to be faithful.

#include <gmock/gmock.h>

#include "controller/api/core.h"
#include "controller/api/node.h"
#include "controller/api/openshift.h"
#include "controller/api/workload.h"
#include "tests/support/openshift/cluster.h"

namespace ccmigrate::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::string firstAddress(Api& api, const std::string& node) {
  return api.get(api::kNodes.path({}, node))["status"]["addresses"].at(0)["address"].string();
}

// curl, so that the router is checked by a client other than the product's.
Outcome visit(OpenShift& cluster, const std::string& route) {
  const Scratch scratch;
  return runProgram(
      {{"curl", "-fsS", "--cacert", scratch.write("ca", cluster.ingressCa()), Routes::urlOf(route)},
       cluster.ccmigrate().environment});
}

void pause(Api& api, const std::string& pool) {
  api.patch(api::kMachineConfigPools.path({}, pool), Json::parse(R"({"spec": {"paused": true}})"));
}

TEST(Process, GetsItsInputAndNothingOfOurEnvironment) {
  setenv("HTTPS_PROXY", "http://127.0.0.1:1", 1);
  const Outcome outcome = runProgram(
      {{"sh", "-c", "cat; echo \"$A$HTTPS_PROXY\" >&2; exit 3"}, {{"A", "given"}}, "input"});
  unsetenv("HTTPS_PROXY");
  EXPECT_EQ(outcome.exit, 3);
  EXPECT_EQ(outcome.out, "input");
  EXPECT_EQ(outcome.err, "given\n");
}

TEST(ControlPlane, SignsTheCsrOfANodeOnceItIsApproved) {
  ControlPlane& plane = ControlPlane::shared(machineApiCrds());
  plane.startControllerManager();
  const Host host = numberedHost("worker-0", 0, 2);
  addLinkedHost(plane.admin(), host);

  const Json csr = addCsr(*plane.as(nodeUser(host.name)),
                          csrObject("csr", certificateRequest(servingSubject(host))));
  EXPECT_EQ(csr["spec"]["username"].text(), "system:node:worker-0");
  EXPECT_EQ(csrState(plane.admin(), "csr"), "Pending");

  Json approval;
  approval.child("status").set("conditions", conditions({{"Approved", true}}));
  plane.admin().patch(api::kCsrs.path({}, "csr") + "/approval", approval);
  EXPECT_TRUE(eventually([&] { return !issuedCertificate(plane.admin(), "csr").empty(); }));
}

TEST(ControlPlane, IsEmptiedForTheNextTest) {
  Api& api = ControlPlane::shared(clusterApiCrds() + gatewayApiCrds()).admin();
  addNode(api, numberedHost("worker-0", 0));
  addMachine(api, clusterApiMachineObject(numberedHost("worker-0", 0)));

  ControlPlane::shared(clusterApiCrds("v1beta1"));
  EXPECT_THAT(api.list(api::kNodes.path()), IsEmpty());
  EXPECT_THAT(api.list("/apis/cluster.x-k8s.io/v1beta1/machines"), IsEmpty());
  EXPECT_EQ(api.list(kCrdResource.path()).size(), 2);
}

TEST(ControlPlane, GivesTokensOnlyTheRightsThatAreGranted) {
  ControlPlane& plane = ControlPlane::shared();
  const auto statusFor = [&](const std::string& token) {
    return connect(plane.kubeconfigForToken(token))->call({.path = api::kNodes.path()}).status;
  };
  const std::string token = plane.serviceAccountToken("tools", "reader");
  EXPECT_EQ(statusFor(plane.bootstrapToken()), 403);
  EXPECT_EQ(statusFor(token), 403);
  plane.grant("system:serviceaccount:tools:reader", "cluster-admin");
  EXPECT_EQ(statusFor(token), 200);
}

TEST(ControlPlane, KeepsItsDataUnderANewCa) {
  ControlPlane& plane = ControlPlane::shared();
  addNode(plane.admin(), numberedHost("worker-0", 0));
  const std::string stale = plane.kubeconfig();

  plane.rotateServerCa();
  EXPECT_EQ(plane.admin().list(api::kNodes.path()).size(), 1);
  EXPECT_THROW(connect(stale)->get("/api"), Error);
}

TEST(OpenShift, RouterFailsInEachWay) {
  OpenShift cluster;
  EXPECT_THAT(visit(cluster, "canary").out, HasSubstr("Healthcheck requested"));
  for (const auto& [fault, complaint] : {std::pair{RouteFault::Eof, "Empty reply"},
                                         {RouteFault::Unavailable, "503"},
                                         {RouteFault::BadCertificate, "certificate"},
                                         {RouteFault::Unreachable, "502"}}) {
    cluster.routes().set("console", fault);
    EXPECT_THAT(visit(cluster, "console").err, HasSubstr(complaint));
  }
  cluster.routes().heal();
  EXPECT_EQ(visit(cluster, "console").out, "ok");
}

TEST(OpenShift, BareGateRebootsEveryNodeAndKillsTheRoutesUntilTheNetworkIsNamed) {
  OpenShift cluster({.nodeIpPinned = false, .reboot = 100ms});
  cluster.turnGateOn();
  ASSERT_TRUE(eventually([&] { return cluster.record().returned.size() == 4; }));
  ASSERT_TRUE(eventually([&] { return visit(cluster, "canary").exit != 0; }));
  EXPECT_THAT(cluster.record().ranFree, ElementsAre("master", "worker"));
  EXPECT_EQ(cluster.record().csrs.size(), 4);
  EXPECT_EQ(firstAddress(cluster.admin(), "master-0"), "198.19.0.10");

  Json fix;
  fix.child("data").set("config", std::string(kStockCloudConfig) +
                                      "[Networking]\ninternal-network-name = machines\n");
  cluster.admin().patch(api::kConfigMaps.path("openshift-config", "cloud-provider-config"), fix);
  EXPECT_TRUE(consistently([&] { return visit(cluster, "canary").exit != 0; }, 300ms));
  cluster.admin().remove(api::kPods.path(kCcmNamespace));
  EXPECT_TRUE(eventually([&] { return visit(cluster, "canary").exit == 0; }));
  EXPECT_EQ(firstAddress(cluster.admin(), "master-0"), "198.18.0.10");
}

TEST(OpenShift, PausedPoolRebootsOnlyTheNodeThatIsGivenTheTarget) {
  OpenShift cluster({.platform = "GCP", .version = "4.14.9"});
  Api& api = cluster.admin();
  pause(api, "master");
  pause(api, "worker");
  cluster.turnGateOn();
  ASSERT_TRUE(eventually([&] { return cluster.record().ccmRuns; }));
  const Json gate = api.get(api::kFeatureGates.path({}, "cluster"));
  EXPECT_THAT(api::fieldOfEach(gate["status"]["featureGates"].at(0)["enabled"], "name"),
              ElementsAre("ExternalCloudProvider"));

  Json release;
  release.child("metadata")
      .child("annotations")
      .set(api::kDesiredConfigAnnotation, "rendered-worker-external");
  api.patch(api::kNodes.path({}, "worker-1"), release);
  ASSERT_TRUE(eventually([&] { return !cluster.record().returned.empty(); }));
  EXPECT_THAT(cluster.record().rebooted, ElementsAre("worker-1"));
  EXPECT_THAT(cluster.record().ranFree, IsEmpty());
  EXPECT_EQ(csrState(api, "csr-worker-1-1"), "Pending");
}

TEST(OpenShift, ScalesUpAndDownWithoutAReboot) {
  OpenShift cluster({.platform = "Azure", .version = "4.16.3"});
  EXPECT_TRUE(cluster.record().ccmRuns);
  std::string added;
  cluster.change([&](OpenShiftModel& model) {
    added = model.scaleUp("worker");
    model.scaleDown("worker-0");
  });
  ASSERT_TRUE(eventually([&] { return !cluster.record().csrs.empty(); }));
  EXPECT_THAT(cluster.nodeNames(), ElementsAre("master-0", "worker-1", "worker-2", added));
  EXPECT_THAT(cluster.record().rebooted, IsEmpty());
}

}  // namespace
}  // namespace ccmigrate::testing
