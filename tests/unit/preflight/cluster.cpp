#include "tests/unit/preflight/cluster.h"

#include "controller/api/feed.h"
#include "controller/cli/dump/objects.h"
#include "reconcilers/preflight_facts.h"
#include "tests/support/objects.h"

namespace ccmigrate::testing {
namespace {

std::string providerId(std::string_view provider, int number) {
  if (provider == "aws") return fmt::format("aws:///us-east-1a/i-0abc{}", number);
  if (provider == "gce") return fmt::format("gce://shop/us-east1-b/vm-{}", number);
  if (provider == "azure") {
    return fmt::format(
        "azure:///subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/virtualMachines/"
        "vm-{}",
        number);
  }
  return fmt::format("{}4237ab01-0000-4000-8000-00000000000{}",
                     provider == "vsphere" ? "vsphere://" : "openstack:///", number);
}

std::string hosts(std::string_view provider, std::string_view kubelet) {
  std::string text;
  for (const int number : {0, 1}) {
    text += fmt::format(R"(
---
kind: Node
metadata:
  name: {role}-0
  creationTimestamp: "2023-01-01T00:00:00Z"
  labels: {{kubernetes.io/hostname: {role}-0, node-role.kubernetes.io/{role}: "",
           topology.kubernetes.io/zone: a}}
spec: {{providerID: "{id}", taints: [{taint}]}}
status:
  addresses: [{{type: InternalIP, address: 10.0.0.1{n}}}, {{type: Hostname, address: {role}-0}}]
  conditions: [{{type: Ready, status: "True"}}]
  nodeInfo: {{kubeletVersion: {kubelet}}}
---
kind: Machine
apiVersion: machine.openshift.io/v1beta1
metadata: {{name: {role}-0, namespace: machines}}
spec: {{providerID: "{id}"}}
status:
  nodeRef: {{name: {role}-0}}
  addresses: [{{type: InternalIP, address: 10.0.0.1{n}}}, {{type: InternalDNS, address: {role}-0}}]
)",
                        fmt::arg("role", number == 0 ? "master" : "worker"), fmt::arg("n", number),
                        fmt::arg("id", providerId(provider, number)), fmt::arg("kubelet", kubelet),
                        fmt::arg("taint", number == 0 ? "{key: node-role.kubernetes.io/master, "
                                                        "effect: NoSchedule}"
                                                      : ""));
  }
  return text;
}

std::string kcm(std::string_view ns, std::string_view provider) {
  return fmt::format(R"(
---
kind: Pod
metadata: {{name: kcm, namespace: {}, labels: {{app: kube-controller-manager}}}}
spec:
  containers:
  - name: kube-controller-manager
    command: [kube-controller-manager, --cloud-provider={}]
)",
                     ns, provider);
}

std::vector<Json> objectsOf(const std::string& cluster, const std::string& changes) {
  std::vector<Json> objects;
  for (Document& each : parseDocuments(cluster, "cluster")) objects.push_back(std::move(each.root));
  for (Document& change : parseDocuments(changes, "changes")) {
    const std::string name = change.root["name"].string();
    change.root.child("metadata").set("name", name);
    const auto found = std::ranges::find_if(objects, [&](const Json& object) {
      return object["kind"] == change.root["kind"] && object["metadata"]["name"].text() == name;
    });
    merge(found != objects.end() ? *found : objects.emplace_back(), change.root);
  }
  return objects;
}

}  // namespace

std::string openShiftOn(const std::string& platform, const std::string& version) {
  const std::string provider = platform == "GCP" ? "gce" : lowerCase(platform);
  return hosts(provider, "v1.24.16") + kcm("openshift-kube-controller-manager", provider) +
         fmt::format(R"(
---
kind: ClusterVersion
metadata: {{name: version}}
status: {{desired: {{version: "{}"}}, history: [{{state: Completed}}]}}
---
kind: Infrastructure
metadata: {{name: cluster}}
status: {{platformStatus: {{type: {}}}}}
---
kind: FeatureGate
metadata: {{name: cluster}}
---
kind: MachineConfigPool
metadata: {{name: worker}}
spec: {{configuration: {{name: rendered-1}}}}
status: {{configuration: {{name: rendered-1}}, machineCount: 1, updatedMachineCount: 1}}
---
kind: ConfigMap
metadata: {{name: cloud-provider-config, namespace: openshift-config}}
data:
  config: "[Global]\nsecret-name = openstack-credentials\nsecret-namespace = kube-system\n"
)",
                     version, platform);
}

std::string kubernetesOn(const std::string& provider) {
  return hosts(provider, "v1.25.4") + kcm("kube-system", provider) + R"(
---
kind: DaemonSet
metadata: {name: ccm, namespace: kube-system}
spec:
  template:
    spec:
      hostNetwork: true
      nodeSelector: {node-role.kubernetes.io/master: ""}
      tolerations: [{operator: Exists}]
      containers:
      - name: cloud-controller-manager
        args: [--configure-cloud-routes=false]
        volumeMounts: [{mountPath: /etc/config}]
)";
}

void load(api::Snapshot& snapshot, const std::string& cluster, const std::string& changes) {
  const std::vector<Json> objects = objectsOf(cluster, changes);
  for (const auto round : reconcilers::kRounds) {
    for (const auto& feed : reconcilers::preflightFeeds(snapshot, round)) {
      const api::Resource& resource = feed->selection().resource;
      cli::dump::Batch batch;
      for (const Json& object : objects) {
        const bool clusterApi = object["apiVersion"].text().starts_with("cluster.x-k8s.io");
        if (object["kind"].text() == resource.kind &&
            clusterApi == (resource.group == "cluster.x-k8s.io")) {
          batch.objects.push_back(object);
        }
      }
      feed->beginList();
      for (const JsonView object : cli::dump::select(batch, feed->selection())) feed->stage(object);
      feed->commitList();
    }
  }
}

policy::PreflightInputs ordinaryInputs() { return {.now = *parseTime("2023-02-01T00:00:00Z")}; }

}  // namespace ccmigrate::testing
