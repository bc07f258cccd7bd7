#include <gmock/gmock.h>

#include "controller/api/snapshot.h"
#include "controller/base/file.h"
#include "tests/support/openshift/cluster.h"

namespace ccmigrate::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

Strings blockersOf(const Outcome& outcome) {
  const Json result = outcome.json();
  Strings ids;
  for (const JsonView finding : result["findings"].items()) {
    if (finding["severity"].text() == "blocker") ids.push_back(finding["id"].string());
  }
  return ids;
}

Strings notCheckedIn(const Outcome& outcome) {
  return api::fieldOfEach(outcome.json()["notChecked"], "rule");
}

TEST(Check, PassesAHealthyClusterAndNamesTheNodeThatWouldBreak) {
  OpenShift cluster;
  const Outcome healthy = cluster.ccmigrate().run({"check", "-o", "json"});
  ASSERT_EQ(healthy.exit, 0) << healthy.text();
  EXPECT_THAT(api::fieldOfEach(healthy.json()["findings"], "rule"),
              ElementsAre("gate-forfeits-upgrades"));
  EXPECT_THAT(healthy.json()["passed"].strings(), Contains("csr-rehearsal"));
  EXPECT_EQ(healthy.json()["standing"].text(), "in-tree");

  cluster.admin().patch(api::kOpenShiftMachines.path(kMachineNamespace, "worker-1"),
                        Json::parse(R"({"spec": {"providerSpec": {"value": {"ports": [{}]}}}})"));
  const Outcome broken = cluster.ccmigrate().run({"check", "-o", "json"});
  EXPECT_EQ(broken.exit, 1);
  const std::string id = "machine-addresses-incomplete:node/worker-1";
  EXPECT_THAT(blockersOf(broken), ElementsAre(id));
  EXPECT_EQ(cluster.ccmigrate().run({"check", "--accept", id}).exit, 0);
}

TEST(Check, BlocksAnOAuthTokenUnlessAnOperatorRuns) {
  OpenShift cluster;
  const Ccmigrate person{cluster.plane().kubeconfigForToken(ControlPlane::kOAuthToken)};
  const Outcome alone = person.run({"check", "-o", "json"});
  EXPECT_THAT(blockersOf(alone), ElementsAre("oauth-token:kubeconfig"));
  EXPECT_THAT(alone.text(), Not(HasSubstr(ControlPlane::kOAuthToken)));

  const auto running = cluster.ccmigrate().startOperator({});
  EXPECT_TRUE(eventually([&] { return person.run({"check"}).exit == 0; }));
}

TEST(Check, DoesNotPassWhatItMayNotRead) {
  OpenShift cluster;
  const Ccmigrate reader{cluster.plane().kubeconfigFor({"node-reader"})};
  const Outcome blind = reader.run({"check", "-o", "json"});
  EXPECT_EQ(blind.exit, 2);
  EXPECT_THAT(notCheckedIn(blind), Contains("node-not-ready"));

  // It may read Nodes, and none of OpenShift's objects.
  cluster.plane().grant("node-reader", "system:node-proxier");
  ASSERT_TRUE(eventually([&] { return reader.run({"check"}).exit == 0; }));
  const Outcome partial = reader.run({"check", "-o", "json"});
  EXPECT_THAT(partial.json()["passed"].strings(), Contains("node-not-ready"));
  for (const auto* rule :
       {"gate-does-nothing", "pool-paused", "machine-addresses-incomplete", "pdb-blocks-drain"}) {
    EXPECT_THAT(notCheckedIn(partial), Contains(rule));
  }
}

TEST(Check, JudgesManifestsAgainstAPlainCluster) {
  auto& plane = ControlPlane::shared();
  addNode(plane.admin(), numberedHost("worker-0", 1));
  add(plane.admin(), api::kPods, "kube-system", "kube-controller-manager-master-0", Json::parse(R"({
    "metadata": {"annotations": {"kubernetes.io/config.mirror": "1"}},
    "spec": {"nodeName": "worker-0", "containers": [{"name": "kube-controller-manager",
      "image": "registry.example/kube-controller-manager:v1.25.4",
      "command": ["kube-controller-manager", "--cloud-provider=openstack", "--cluster-name=shop"]}]}})"));
  const Scratch scratch;
  scratch.write("ccm/daemonset.yaml", R"(
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: ccm, namespace: kube-system}
spec:
  template:
    spec:
      hostNetwork: true
      tolerations: [{operator: Exists}]
      containers:
      - image: registry.example/openstack-cloud-controller-manager:v1.25.6
        args: [--cloud-config=/etc/config/openstack.ini]
        volumeMounts: [{mountPath: /etc/config}]
---
apiVersion: v1
kind: Secret
metadata: {name: cloud, namespace: kube-system}
data:
  openstack.ini: )" + encodeBase64("[Global]\npassword=hunter2\nca-file=/etc/ca.pem\n"));

  EXPECT_THAT(notCheckedIn(plane.ccmigrate().run({"check", "-o", "json"})),
              Contains("ccm-tolerations"));
  const Outcome outcome =
      plane.ccmigrate().run({"check", "--ccm", scratch.path("ccm"), "-o", "json"});
  EXPECT_EQ(outcome.exit, 1);
  EXPECT_THAT(blockersOf(outcome), ElementsAre("cluster-name-mismatch:daemonset/kube-system/ccm",
                                               "ccm-ca-missing:daemonset/kube-system/ccm"));
  EXPECT_EQ(outcome.json()["platform"]["version"].text(), "v1.25.4");
  EXPECT_THAT(outcome.text(), Not(HasSubstr("hunter2")));
}

TEST(Check, ReadsADumpWithoutAKubeconfig) {
  Launch launch = Ccmigrate{}.launch({"check", "--from", "-", "-o", "json"});
  launch.input = readFile("tests/samples/cluster.yaml", 1 << 20);
  const Outcome outcome = runProgram(launch);
  EXPECT_EQ(outcome.exit, 1);
  EXPECT_THAT(blockersOf(outcome),
              ElementsAre("pool-paused:machineconfigpool/worker", "node-ip-unpinned:node/worker-0",
                          "machine-addresses-incomplete:node/worker-0"));
  // The node was young on the day of the dump.
  EXPECT_THAT(outcome.json()["passed"].strings(), Contains("kubelet-kubeconfig-stale"));
  EXPECT_THAT(outcome.err, IsEmpty());
}

TEST(Check, ShowsOneFaultOfManyNodesAsOneEntryInEightyColumns) {
  std::string nodes;
  for (int i = 0; i < 500; ++i) {
    nodes += fmt::format(
        "---\n{{kind: Node, metadata: {{name: \"w{}\\e[2J\"}}, spec: {{providerID: "
        "'aws:///i-{}'}}}}\n",
        i, i);
  }
  const Scratch scratch;
  const std::string dump = scratch.write("nodes.yaml", nodes);
  const Outcome outcome = Ccmigrate{}.run({"check", "--from", dump});
  EXPECT_THAT(outcome.out, HasSubstr("blocker: node-not-ready (500 nodes)"));
  EXPECT_THAT(outcome.out, Not(HasSubstr("\033")));
  EXPECT_LT(split(outcome.out, '\n').size(), 80);
  for (const std::string_view line : split(outcome.out, '\n')) EXPECT_LE(line.size(), 80) << line;
  EXPECT_THAT(Ccmigrate{}.run({"check", "--from", dump, "--all"}).out, HasSubstr("node/w499"));
}

TEST(Check, RehearsesADumpWithoutMachinesAgainstTheInventory) {
  const Scratch scratch;
  const std::string dump = scratch.write(
      "nodes.json", nodeObject({"edge", {{"InternalIP", "192.0.2.7"}}, "aws:///i-1"}).dump());
  EXPECT_THAT(notCheckedIn(Ccmigrate{}.run({"check", "--from", dump, "-o", "json"})),
              Contains("csr-rehearsal"));
  const std::string settings =
      scratch.write("settings.yaml", "approval: {inventory: {edge: [192.0.2.7]}}");
  const Outcome outcome =
      Ccmigrate{}.run({"check", "--from", dump, "--config", settings, "-o", "json"});
  EXPECT_THAT(outcome.json()["passed"].strings(), Contains("csr-rehearsal")) << outcome.text();
}

TEST(Check, RefusesAMistypedRule) {
  const Outcome outcome = Ccmigrate{}.run({"check", "--accept", "node-not-redy"});
  EXPECT_EQ(outcome.exit, 2);
  EXPECT_THAT(outcome.err, HasSubstr("node-not-ready"));
}

}  // namespace
}  // namespace ccmigrate::testing
