#include <fstream>
#include <set>

#include <gmock/gmock.h>

#include "controller/base/file.h"
#include "controller/policy/preflight/review.h"
#include "tests/unit/preflight/cluster.h"

namespace ccmigrate::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Result = policy::RuleOutcome::Result;

struct Case {
  std::string rule;
  // A severity; else "passed", "not checked" or "not applicable".
  std::string outcome;
  std::string cluster;
  std::string changes;
  // Part of the first finding's object, message, remedy or command; else of the reason.
  std::string says;
  std::string cloudConfig;
  policy::OAuthToken token = policy::OAuthToken::No;
};

std::string change(std::string_view kind, std::string_view name, std::string_view fields) {
  return fmt::format("---\n{{kind: {}, name: {}, {}}}\n", kind, name, fields);
}
std::string node(std::string_view fields) { return change("Node", "worker-0", fields); }
std::string machine(std::string_view fields) { return change("Machine", "worker-0", fields); }
std::string pool(std::string_view fields) { return change("MachineConfigPool", "worker", fields); }
std::string pinned(std::string_view ip) {
  return node(
      fmt::format("metadata: {{annotations: {{alpha.kubernetes.io/provided-node-ip: '{}'}}}}", ip));
}
std::string withId(std::string_view id) {
  return node(fmt::format("spec: {{providerID: '{}'}}", id));
}
// worker-0's own two, and one more.
std::string alsoAt(std::string_view address, std::string_view type = "InternalIP") {
  return fmt::format(
      "status: {{addresses: [{{type: InternalIP, address: 10.0.0.11}}, {{type: {}, "
      "address: '{}'}}, {{type: Hostname, address: worker-0}}]}}",
      type, address);
}
std::string ccmPod(std::string_view fields) {
  return change("DaemonSet", "ccm", fmt::format("spec: {{template: {{spec: {{{}}}}}}}", fields));
}
std::string ccm(std::string_view fields) {
  return ccmPod(fmt::format("containers: [{{name: cloud-controller-manager, {}}}]", fields));
}
std::string kcm(std::string_view fields) {
  return change(
      "Pod", "kcm",
      fmt::format("spec: {{containers: [{{name: kube-controller-manager, {}}}]}}", fields));
}
std::string pod(std::string_view image, std::string_view secret = "default-dockercfg-x") {
  return change("Pod", "web",
                fmt::format("metadata: {{namespace: shop}}, spec: {{containers: [{{image: '{}'}}], "
                            "imagePullSecrets: [{{name: {}}}]}}",
                            image, secret));
}
std::string volume(std::string_view spec, std::string_view labels = "") {
  return change(
      "PersistentVolume", "data",
      fmt::format(
          "metadata: {{labels: {{{}}}}}, spec: {{claimRef: {{namespace: shop, name: db}}, {}}}, "
          "status: {{phase: Bound}}",
          labels, spec));
}
std::string inZone(std::string_view zone) {
  return fmt::format(
      "nodeAffinity: {{required: {{nodeSelectorTerms: [{{matchExpressions: [{{key: "
      "topology.kubernetes.io/zone, operator: In, values: [{}]}}]}}]}}}}",
      zone);
}
std::string balancer(std::string_view spec, std::string_view annotation = "") {
  return change(
      "Service", "ingress",
      fmt::format("metadata: {{namespace: shop, annotations: {{{}}}}}, spec: {{type: LoadBalancer, "
                  "ports: [{{port: 80, appProtocol: http}}], {}}}",
                  annotation, spec));
}
std::string healthCheck(std::string_view type, std::string_view timeout,
                        std::string_view more = "") {
  return change(
      "MachineHealthCheck", "workers",
      fmt::format("spec: {{unhealthyConditions: [{{type: {}, status: 'False', timeout: {}}}]}}, {}",
                  type, timeout, more));
}
std::string budget(int allowed, int expected) {
  return change(
      "PodDisruptionBudget", "db",
      fmt::format(
          "metadata: {{namespace: shop}}, status: {{disruptionsAllowed: {}, expectedPods: {}}}",
          allowed, expected));
}

constexpr const char* kStock =
    "[Global]\nsecret-name = openstack-credentials\nsecret-namespace = kube-system\n";

std::vector<Case> switchCases() {
  const std::string stack = openShiftOn("OpenStack");
  const std::string gateOn =
      change("FeatureGate", "cluster", "spec: {featureSet: TechPreviewNoUpgrade}");
  const std::string newTarget = pool("spec: {configuration: {name: rendered-2}}");
  const std::string ours =
      pool("spec: {paused: true}, metadata: {annotations: {ccmigrate.io/paused-by: x}}");
  return {
      {"gate-does-nothing", "passed", stack},
      {"gate-does-nothing", "passed", stack, gateOn},
      {"gate-does-nothing", "blocker", openShiftOn("GCP", "4.9.1"), "", "works from 4.10"},
      {"gate-does-nothing", "blocker", openShiftOn("OpenStack", "4.12.0"), "", "external already"},
      {"gate-does-nothing", "blocker", openShiftOn("BareMetal"), "", "no cloud provider"},
      {"gate-does-nothing", "not checked", openShiftOn("AWS", ""), "", "version is unknown"},
      {"gate-does-nothing", "not applicable", kubernetesOn("aws")},
      {"gate-forfeits-upgrades", "warning", stack, "", "OpenShift 4.12 switches OpenStack"},
      {"gate-forfeits-upgrades", "not applicable", stack, gateOn},
      {"pool-paused", "blocker", stack, pool("spec: {paused: true}"),
       "oc patch machineconfigpool/worker"},
      {"pool-paused", "passed", stack, ours},
      {"pool-updating", "blocker", stack, newTarget, "rendered-2"},
      {"pool-updating", "blocker", stack, pool("status: {degradedMachineCount: 1}"), "degraded"},
      {"pool-updating", "warning", stack, newTarget + gateOn},
      {"pool-updating", "passed", stack, newTarget + ours},
      {"upgrade-in-progress", "blocker", stack,
       change("ClusterVersion", "version", "status: {history: [{state: Partial}]}")},
      {"upgrade-in-progress", "blocker", stack,
       change("ClusterVersion", "version", "spec: {desiredUpdate: {version: 4.12.1}}"),
       "4.12.1 is requested"},
      {"upgrade-in-progress", "passed", stack,
       change("ClusterVersion", "version", "spec: {desiredUpdate: {version: 4.11.58}}")},
      {"oauth-token", "blocker", stack, "", "auth/kubeconfig", "", policy::OAuthToken::Driving},
      {"oauth-token", "warning", stack, "", "", "", policy::OAuthToken::Watching},
      {"oauth-token", "not checked", stack, "", "", "", policy::OAuthToken::Unknown},
      {"oauth-token", "passed", stack},
  };
}

std::vector<Case> addressCases() {
  const std::string stack = openShiftOn("OpenStack");
  const std::string old = openShiftOn("OpenStack", "4.10.3");
  const std::string second = machine(alsoAt("10.1.0.11"));
  const std::string both = second + node(alsoAt("10.1.0.11"));
  const std::string pin = pinned("10.0.0.11");
  const std::string twoPorts =
      machine("spec: {providerSpec: {value: {networks: [{}], ports: [{}]}}}");
  const std::string chosen = "[Networking]\ninternal-network-name = machines\n";
  const std::string vip = change("Infrastructure", "cluster",
                                 "status: {platformStatus: {vsphere: {ingressIP: 10.0.0.3}}}");
  const std::string egress = change("HostSubnet", "worker-0", "egressIPs: [10.0.0.99]");
  const std::string rival =
      change("Machine", "spare", "status: {addresses: [{type: InternalIP, address: 10.1.0.11}]}");
  const std::string unlinked = machine("status: {nodeRef: null}");
  return {
      {"node-ip-unpinned", "blocker", stack, both, "internal-network-name"},
      {"node-ip-unpinned", "blocker", stack, twoPorts, "2 network interfaces"},
      {"node-ip-unpinned", "blocker", stack, both + pinned("0.0.0.0")},
      {"node-ip-unpinned", "blocker", old, both + pin, "Upgrade to 4.11", chosen},
      {"node-ip-unpinned", "blocker", kubernetesOn("aws"), second,
       "kubectl annotate node/worker-0 --overwrite alpha.kubernetes.io/provided-node-ip=10.0.0.11"},
      {"node-ip-unpinned", "passed", stack, both + pin},
      {"node-ip-unpinned", "passed", stack, both, "", chosen},
      {"node-ip-unpinned", "passed", stack, node(alsoAt("fd00::11"))},
      {"node-ip-unpinned", "passed", stack, machine(alsoAt("10.0.0.99")) + egress},
      {"node-ip-unpinned", "passed", openShiftOn("VSphere"), machine(alsoAt("10.0.0.3")) + vip},
      {"node-address-flap", "blocker", stack, second, "10.1.0.11"},
      {"node-address-flap", "warning", stack, machine(alsoAt("203.0.113.1", "ExternalIP"))},
      {"node-address-flap", "info", stack, second + pin},
      {"node-address-flap", "passed", stack, machine(alsoAt("fe80::1"))},
      {"node-address-flap", "passed", kubernetesOn("aws"), second},
      {"node-address-flap", "not checked", stack, unlinked, "no Machine is linked to worker-0"},
      {"node-ip-not-in-cloud", "blocker", stack, pinned("10.0.0.11,fd00::1"), "is fd00::1, but"},
      {"node-ip-not-in-cloud", "warning", openShiftOn("VSphere"),
       vip + machine("status: {addresses: [{type: InternalIP, address: 10.0.0.3}]}")},
      {"node-ip-not-in-cloud", "passed", stack, pin},
      {"machine-addresses-incomplete", "blocker", stack, twoPorts + pin, "asks for 2 networks"},
      {"machine-addresses-incomplete", "blocker", old, node(alsoAt("10.1.0.11")), "Upgrade first"},
      {"machine-addresses-incomplete", "warning", kubernetesOn("aws"), node(alsoAt("10.1.0.11"))},
      {"machine-addresses-incomplete", "passed", stack, twoPorts + second},
      {"csr-egress-ip", "warning", stack, egress, "10.0.0.99"},
      {"csr-egress-ip", "passed", stack, change("HostSubnet", "worker-0", "egressIPs: []")},
      {"csr-rehearsal", "blocker", stack, node(alsoAt("10.1.0.11")), "10.1.0.11"},
      // Only the prediction has the address that two Machines claim.
      {"csr-rehearsal", "blocker", stack, second + rival, "would get \"wait\""},
      {"csr-rehearsal", "passed", stack, second + rival + pin},
      {"csr-rehearsal", "not checked", stack, twoPorts, "cannot be predicted"},
      {"csr-rehearsal", "warning", stack, unlinked},
      {"csr-rehearsal", "not checked", kubernetesOn("aws"), unlinked, "vouches for worker-0"},
  };
}

std::vector<Case> nodeCases() {
  const std::string aws = kubernetesOn("aws");
  const std::string label = node("metadata: {labels: {kubernetes.io/hostname: other}}");
  const auto hostname = [](const std::string& name) {
    return node("status: {addresses: [{type: Hostname, address: " + name + "}]}");
  };
  return {
      {"provider-id-missing", "blocker", aws, withId(""),
       R"(-p '{"spec":{"providerID":"aws:///us-east-1a/i-0abc1"}}')"},
      {"provider-id-missing", "blocker", aws, withId("") + machine("spec: null"), "kubectl taint"},
      {"provider-id-missing", "passed", aws,
       withId("") +
           node("spec: {taints: [{key: node.cloudprovider.kubernetes.io/uninitialized}]}")},
      {"provider-id-malformed", "blocker", aws, withId("aws:///us-east-1a/vol-1")},
      {"provider-id-malformed", "blocker", kubernetesOn("azure"), withId("azure:///vm-1")},
      {"provider-id-malformed", "blocker", kubernetesOn("gce"), withId("gce://zone/vm")},
      {"provider-id-malformed", "blocker", kubernetesOn("openstack"), withId("openstack://id")},
      {"provider-id-malformed", "blocker", kubernetesOn("vsphere"), withId("vsphere://vm-1")},
      {"provider-id-malformed", "passed", aws, withId("i-0abc")},
      {"provider-id-malformed", "passed", aws, withId("aws:///i-0abc")},
      {"provider-id-malformed", "passed", kubernetesOn("openstack"),
       withId("openstack://region/id")},
      {"provider-id-malformed", "passed", kubernetesOn("openstack"), withId("/id")},
      {"provider-id-malformed", "passed", kubernetesOn("vsphere"),
       withId("4237AB01-0000-4000-8000-00000000000F")},
      {"provider-id-malformed", "not checked", kubernetesOn("hcloud")},
      {"node-name-mismatch", "blocker", aws, label, "--hostname-override"},
      {"node-name-mismatch", "warning", aws, hostname("other")},
      {"node-name-mismatch", "passed", kubernetesOn("gce"), hostname("worker-0.c.shop.internal")},
      {"node-name-mismatch", "not applicable", openShiftOn("AWS"), label},
      {"node-not-ready", "blocker", aws, node("status: {conditions: []}"), "Unknown"},
      {"node-not-ready", "blocker", aws, change("Node", "\"a'; b\"", "spec: {}"),
       R"(describe 'node/a'\''; b')"},
      {"node-not-ready", "passed", aws},
      {"node-not-in-cloud", "blocker", aws, withId("metal3://host"), "uninitialized-"},
      {"bootstrap-ca-stale", "warning", aws,
       change("ConfigMap", "cluster-info", "metadata: {namespace: kube-public}")},
      {"bootstrap-ca-stale", "passed", aws},
      {"node-not-in-cloud", "passed", aws, withId("i-0abc")},
      {"kubelet-kubeconfig-stale", "warning", aws,
       node("metadata: {creationTimestamp: '2022-01-31T00:00:00Z'}"), "2022-01-31"},
      {"kubelet-kubeconfig-stale", "passed", aws,
       node("metadata: {creationTimestamp: '2022-02-02T00:00:00Z'}")},
  };
}

std::vector<Case> managerCases() {
  const std::string aws = kubernetesOn("aws");
  const std::string stack = kubernetesOn("openstack");
  const std::string named = kcm("args: [--cloud-provider=openstack, --cluster-name, shop]");
  const std::string routes = kcm("args: [--allocate-node-cidrs, --cluster-cidr=10.244.0.0/16]");
  const std::string proxied = kcm("env: [{name: https_proxy, value: 'http://u:secret@p'}]");
  const std::string noCcm = ccmPod("containers: []");
  const std::string uninitialized =
      "{key: node.cloudprovider.kubernetes.io/uninitialized, value: 'true'}";
  return {
      {"cluster-name-mismatch", "blocker", stack, named, "--cluster-name=shop"},
      {"cluster-name-mismatch", "warning", aws, ccm("args: [--cluster-name=shop]")},
      {"cluster-name-mismatch", "passed", stack,
       named + ccm("args: ['--cluster-name=$(N)'], env: [{name: 'N', value: shop}]")},
      {"cluster-name-mismatch", "not checked", stack, ccm("args: ['--cluster-name=$(N)']"),
       "variable"},
      {"cluster-name-mismatch", "not checked", stack, noCcm, "--ccm"},
      {"cloud-routes-mismatch", "blocker", aws, ccm("args: []"), "--configure-cloud-routes=false"},
      {"cloud-routes-mismatch", "blocker", aws, routes, "--cluster-cidr=10.244.0.0/16"},
      {"cloud-routes-mismatch", "blocker", aws, routes + ccm("args: []"), "no --cluster-cidr"},
      {"cloud-routes-mismatch", "warning", stack, ccm("args: []")},
      {"cloud-routes-mismatch", "blocker", stack, ccm("args: []"), "", "[Route]\nrouter-id=r"},
      {"cloud-routes-mismatch", "passed", aws,
       routes + ccm("args: [--cluster-cidr=10.244.0.0/16]")},
      {"cloud-cidr-allocator", "blocker", kubernetesOn("gce"),
       kcm("args: [--cidr-allocator-type=CloudAllocator]")},
      {"cloud-cidr-allocator", "passed", kubernetesOn("gce"),
       kcm("args: [--cidr-allocator-type=RangeAllocator]")},
      {"ccm-tolerations", "blocker", aws, ccmPod("tolerations: []"), "uninitialized"},
      {"ccm-tolerations", "blocker", aws, ccmPod("tolerations: [" + uninitialized + "]"),
       "tolerate node-role.kubernetes.io/master"},
      {"ccm-tolerations", "warning", aws,
       ccmPod("tolerations: [" + uninitialized + ", {key: node-role.kubernetes.io/master}]"),
       "not-ready"},
      {"ccm-tolerations", "passed", aws,
       ccmPod("tolerations: [{operator: Exists, effect: NoSchedule}]")},
      {"ccm-tolerations", "not applicable", openShiftOn("AWS")},
      {"ccm-host-network", "warning", aws, ccmPod("hostNetwork: null"),
       "kubectl -n kube-system edit daemonset/ccm"},
      {"ccm-host-network", "passed", aws},
      {"ccm-proxy-missing", "blocker", aws, proxied},
      {"ccm-proxy-missing", "passed", aws, proxied + ccm("env: [{name: HTTPS_PROXY}]")},
      {"ccm-proxy-missing", "not checked", aws, proxied + ccm("envFrom: [{}]")},
  };
}

std::vector<Case> cloudCases() {
  const std::string openShift = openShiftOn("OpenStack");
  const std::string stack = kubernetesOn("openstack");
  const std::string azure = kubernetesOn("azure");
  const std::string newCcm = ccm("image: 'r/azure-cloud-controller-manager:v1.28.2'");
  return {
      {"cloud-config-legacy-keys", "passed", openShift},
      {"cloud-config-legacy-keys", "passed", openShift, "", "",
       "\xEF\xBB\xBF[global]\r\n; kubeconfig-path = x\r\nsecret-name=\"openstack-credentials\" # "
       "stock\r\nsecret-namespace = kube-system\r\n"},
      {"cloud-config-legacy-keys", "passed", openShift, "", "",
       "[Global]\nsecret-name\u00A0=\u00A0openstack-credentials\nsecret-namespace = "
       "kube-system\u00A0"},
      {"cloud-config-legacy-keys", "blocker", openShift, "", "kubeconfig-path",
       kStock + std::string("kubeconfig-path = /k")},
      {"cloud-config-legacy-keys", "warning", openShiftOn("OpenStack", "4.10.3"), "", "fixed",
       "[LoadBalancer]\nuse-octavia = true"},
      {"cloud-config-legacy-keys", "blocker", stack, "", "ignores", kStock},
      {"cloud-config-legacy-keys", "passed", stack, "", "", "[Global]\nauth-url = https://k:5000"},
      {"cloud-config-legacy-keys", "not checked", stack, "", "--cloud-config"},
      {"ccm-ca-missing", "blocker", stack, "", "/etc/configs/ca.pem",
       "[Global]\nca-file=/etc/configs/ca.pem"},
      {"ccm-ca-missing", "passed", stack, "", "", "[Global]\nca-file=/etc/config/ca.pem"},
      {"azure-probe-path", "blocker", azure, balancer(""), "-n shop annotate service/ingress"},
      {"azure-probe-path", "passed", azure, balancer("externalTrafficPolicy: Local")},
      {"azure-probe-path", "passed", azure,
       balancer("", "service.beta.kubernetes.io/port_80_health-probe_protocol: Tcp")},
      {"azure-probe-path", "passed", azure,
       balancer("", "service.beta.kubernetes.io/azure-load-balancer-health-probe-request-path: /")},
      {"azure-vm-type", "blocker", azure, newCcm, "", R"({"cloud": "x", "vmType": ""})"},
      {"azure-vm-type", "warning", azure, "", "", "{}"},
      {"azure-vm-type", "passed", azure, newCcm, "", R"({"secret":"a#b","vmType":"standard"})"},
      {"azure-vm-type", "passed", azure,
       newCcm + withId("azure:///s/virtualMachineScaleSets/s/virtualMachines/0"), "", "{}"},
  };
}

std::vector<Case> workloadCases() {
  const std::string aws = openShiftOn("AWS");
  const std::string gce = kubernetesOn("gce");
  const std::string ecr = "1.dkr.ecr.us-east-1.amazonaws.com/web:1";
  const std::string ebs = volume("awsElasticBlockStore: {volumeID: v}");
  const std::string driver = change("CSIDriver", "ebs.csi.aws.com", "spec: {}");
  const std::string onWorker =
      change("CSINode", "worker-0", "spec: {drivers: [{name: ebs.csi.aws.com}]}");
  const auto autoscaler = [](const std::string& flag) {
    return change("Deployment", "ca",
                  "spec: {template: {spec: {containers: [{image: r/cluster-autoscaler, args: [" +
                      flag + "]}]}}}");
  };
  return {
      {"registry-credentials", "blocker", aws, pod(ecr), "namespace/shop"},
      {"registry-credentials", "warning", gce, pod("eu.gcr.io/shop/web")},
      {"registry-credentials", "warning", kubernetesOn("azure"), pod("shop.azurecr.io/web")},
      {"registry-credentials", "passed", aws, pod(ecr, "ecr")},
      {"registry-credentials", "passed", gce, pod("k8s.gcr.io/pause")},
      {"topology-labels", "blocker", aws, volume(inZone("b")), "topology.kubernetes.io/zone"},
      {"topology-labels", "blocker", aws, volume("", "failure-domain.beta.kubernetes.io/zone: a")},
      {"topology-labels", "passed", aws, volume(inZone("a"), "topology.kubernetes.io/zone: b__a")},
      {"in-tree-volumes", "blocker", aws, ebs, "no CSIDriver ebs.csi.aws.com"},
      {"in-tree-volumes", "blocker", aws, ebs + driver, "node/worker-0"},
      {"in-tree-volumes", "warning", aws, ebs + kcm("args: [--external-cloud-volume-plugin=aws]")},
      {"in-tree-volumes", "passed", aws, ebs + driver + onWorker},
      {"pdb-blocks-drain", "blocker", aws, budget(0, 1), "poddisruptionbudget/shop/db"},
      {"pdb-blocks-drain", "passed", aws, budget(0, 0)},
      {"pdb-blocks-drain", "passed", aws, budget(1, 3)},
      {"node-auto-deletion", "warning", aws, healthCheck("Ready", "300s"),
       "cluster.x-k8s.io/paused="},
      {"node-auto-deletion", "blocker", gce,
       change("MachineHealthCheck", "w",
              "apiVersion: cluster.x-k8s.io/v1beta2, spec: {checks: {unhealthyNodeConditions: "
              "[{type: Ready, status: Unknown, timeoutSeconds: 30}]}}"),
       "machinehealthchecks.cluster.x-k8s.io/w"},
      {"node-auto-deletion", "warning", aws, change("ClusterAutoscaler", "default", "spec: {}")},
      {"node-auto-deletion", "warning", gce, autoscaler("--v=1")},
      {"node-auto-deletion", "passed", gce, autoscaler("--scale-down-enabled=false")},
      {"node-auto-deletion", "passed", aws, healthCheck("Terminating", "0s")},
      {"node-auto-deletion", "passed", aws,
       healthCheck("Ready", "300s", "metadata: {annotations: {cluster.x-k8s.io/paused: ''}}")},
  };
}

std::vector<Case> allCases() {
  std::vector<Case> all;
  for (const auto& cases : {switchCases(), addressCases(), nodeCases(), managerCases(),
                            cloudCases(), workloadCases()}) {
    all.insert(all.end(), cases.begin(), cases.end());
  }
  return all;
}

policy::RuleOutcome outcomeOf(const policy::Preflight& result, const std::string& rule) {
  return *std::ranges::find(result.outcomes, rule, &policy::RuleOutcome::rule);
}

TEST(Rules, JudgeEachCase) {
  for (const Case& each : allCases()) {
    SCOPED_TRACE(fmt::format("{} should be {} with\n{}{}", each.rule, each.outcome, each.changes,
                             each.cloudConfig));
    api::Snapshot snapshot;
    load(snapshot, each.cluster, each.changes);
    policy::PreflightInputs inputs = ordinaryInputs();
    inputs.oauthToken = each.token;
    if (!each.cloudConfig.empty()) inputs.cloudConfigs = {{"file/cloud.conf", each.cloudConfig}};
    const policy::Preflight result = runPreflight(snapshot, inputs);

    const auto found = std::ranges::find(result.findings, each.rule, &policy::Finding::rule);
    if (found != result.findings.end()) {
      const std::string text = join({found->object, found->message, found->remedy, found->command});
      EXPECT_EQ(nameOf(found->severity), each.outcome) << text;
      EXPECT_THAT(text, HasSubstr(each.says));
      EXPECT_NE(found->remedy, "");
      continue;
    }
    const policy::RuleOutcome outcome = outcomeOf(result, each.rule);
    const Strings names{"passed", "found", "not checked", "not applicable"};
    EXPECT_EQ(names.at(static_cast<size_t>(outcome.result)), each.outcome) << outcome.reason;
    EXPECT_THAT(outcome.reason, HasSubstr(each.says));
  }
}

TEST(Rules, EachHasACaseThatTripsItAndOneThatDoesNot) {
  std::set<std::pair<std::string, bool>> covered;
  for (const Case& each : allCases()) {
    if (each.outcome == "not checked") continue;
    covered.emplace(each.rule, each.outcome != "passed" && each.outcome != "not applicable");
  }
  for (const auto& rule : policy::preflight::allRules()) {
    EXPECT_TRUE(covered.contains({std::string(rule.id), true})) << rule.id;
    EXPECT_TRUE(covered.contains({std::string(rule.id), false})) << rule.id;
  }
}

TEST(Rules, FindNothingButTheConsentOnHealthyClusters) {
  for (const std::string& cluster :
       {openShiftOn("AWS"), openShiftOn("Azure"), openShiftOn("GCP", "4.14.3"),
        openShiftOn("OpenStack", "4.10.3"), openShiftOn("VSphere"), kubernetesOn("aws"),
        kubernetesOn("azure"), kubernetesOn("gce"), kubernetesOn("openstack"),
        kubernetesOn("vsphere")}) {
    api::Snapshot snapshot;
    load(snapshot, cluster);
    const policy::Preflight result = runPreflight(snapshot, ordinaryInputs());
    for (const policy::Finding& finding : result.findings) {
      EXPECT_EQ(finding.rule, policy::kGateForfeitsUpgrades) << finding.message;
    }
    // The two rounds have read every table that a rule asks for.
    for (const policy::RuleOutcome& outcome : result.outcomes) {
      EXPECT_FALSE(outcome.unreadable) << outcome.rule << ": " << outcome.reason;
    }
  }
}

TEST(Rules, PassNothingWithoutInput) {
  const policy::Preflight result = runPreflight(api::Snapshot(), ordinaryInputs());
  EXPECT_THAT(result.findings, IsEmpty());
  for (const policy::RuleOutcome& outcome : result.outcomes) {
    // That one reads the kubeconfig.
    EXPECT_TRUE(outcome.result != Result::Passed || outcome.rule == "oauth-token") << outcome.rule;
  }
}

TEST(Rules, ReportWhatADamagedTableShowsButDoNotCallItChecked) {
  api::Snapshot snapshot;
  load(snapshot, openShiftOn("AWS"), budget(0, 1));
  snapshot.disruptionBudgets.availability = api::Availability::Damaged;
  policy::Preflight result = runPreflight(snapshot, ordinaryInputs());
  EXPECT_EQ(result.blockers().size(), 1);
  EXPECT_EQ(outcomeOf(result, "pdb-blocks-drain").result, Result::NotChecked);

  snapshot.disruptionBudgets.availability = api::Availability::Forbidden;
  result = runPreflight(snapshot, ordinaryInputs());
  EXPECT_THAT(result.blockers(), IsEmpty());
  EXPECT_THAT(outcomeOf(result, "pdb-blocks-drain").reason, HasSubstr("forbidden"));
}

TEST(Rules, AreAcceptedWholeOrForOneObject) {
  api::Snapshot snapshot;
  load(snapshot, openShiftOn("AWS"),
       node("status: {conditions: []}") + change("Node", "master-0", "status: {conditions: []}"));
  const auto blockersWith = [&](const std::string& id) {
    policy::PreflightInputs inputs = ordinaryInputs();
    inputs.accepted = {id};
    return runPreflight(snapshot, inputs).blockers().size();
  };
  EXPECT_EQ(blockersWith("node-not-ready:node/worker"), 2);
  EXPECT_EQ(blockersWith("node-not-ready:node/worker-0"), 1);
  EXPECT_EQ(blockersWith("node-not-ready"), 0);
}

TEST(Rules, LeaveTheGateOutOfAnUpgrade) {
  api::Snapshot snapshot;
  load(snapshot, openShiftOn("AWS", "4.8.1"), pool("spec: {paused: true}") + budget(0, 1));
  policy::PreflightInputs inputs = ordinaryInputs();
  inputs.switchBy = policy::SwitchBy::Upgrade;
  const policy::Preflight result = runPreflight(snapshot, inputs);
  ASSERT_EQ(result.findings.size(), 1);
  EXPECT_EQ(result.findings[0].rule, "pdb-blocks-drain");
}

// UPDATE_DOCS=1 rewrites the page.
TEST(Rules, AreAllInTheManual) {
  std::string page =
      "# Preflight rules\n\n<!-- Generated from the rules: UPDATE_DOCS=1 "
      "build/tests/unit_preflight "
      "-->\n\nA blocker means that the migration will break something. "
      "[preflight.md](preflight.md) "
      "says how to\nrun the rules and accept a finding.\n";
  for (const auto& rule : policy::preflight::allRules()) {
    page += fmt::format("\n## {}\n\n{}\n\n- Found when: {}\n- Severity: {}\n", rule.id, rule.harm,
                        rule.detects, rule.severity);
  }
  if (!environmentVariable("UPDATE_DOCS").empty()) std::ofstream("docs/rules.md") << page;
  EXPECT_EQ(readFile("docs/rules.md", page.size() * 2), page);
}

}  // namespace
}  // namespace ccmigrate::testing
