#include "tests/support/kubeadm/model.h"

#include <fmt/core.h>

#include "controller/api/core.h"
#include "controller/api/disruption.h"
#include "controller/api/workload.h"
#include "tests/support/kubeadm/world.h"

namespace ccmigrate::testing {
namespace {

void addServer(kubeadm::World& world, const std::string& name, bool controlPlane) {
  Host host = numberedHost(name, static_cast<int>(world.servers.size()), 2);
  if (controlPlane) host.labels["node-role.kubernetes.io/control-plane"] = "";
  world.servers[name].host = host;
  // The in-tree provider shows only the first network.
  host.addresses.erase(host.addresses.begin() + 1);
  Json node = nodeObject(host);
  node.child("status").child("nodeInfo").set("kubeletVersion", world.shape.version);
  world.api.create("/api/v1/nodes", node);
  if (!controlPlane) return;
  world.kcms[name].wanted = {"kube-controller-manager", "--cloud-provider=openstack",
                             "--cluster-name=kubernetes",
                             "--controllers=*,bootstrapsigner,tokencleaner", "--leader-elect=true"};
}

}  // namespace

KubeadmModel::KubeadmModel(KubeadmShape shape, Api& api, Routes& routes)
    : world_(new kubeadm::World{std::move(shape), api, routes, faults, hooks}) {}

KubeadmModel::~KubeadmModel() = default;

void KubeadmModel::install(WallTime now) {
  kubeadm::World& world = *world_;
  const KubeadmShape& shape = world.shape;
  world.routes.set("shop");
  for (int i = 0; i < shape.controlPlanes; ++i) addServer(world, fmt::format("cp-{}", i), true);
  for (int i = 0; i < shape.workers; ++i) addServer(world, fmt::format("worker-{}", i), false);
  const StringMap config{{"ClusterConfiguration",
                          "apiVersion: kubeadm.k8s.io/v1beta3\nkind: ClusterConfiguration\n"
                          "controllerManager:\n  extraArgs:\n    cloud-provider: openstack\n"}};
  add(world.api, api::kConfigMaps, "kube-system", "kubeadm-config",
      Json::object({{"data", config}}));
  if (shape.webPods > 0) {
    Json budget = Json::parse(R"({"spec": {"selector": {"matchLabels": {"app": "web"}}}})");
    budget.child("spec").set("minAvailable", shape.webPods - 1);
    add(world.api, api::kDisruptionBudgets, "default", "web", budget);
  }
  tick(now);
}

void KubeadmModel::tick(WallTime now) {
  world_->now = now;
  kubeadm::followInstructions(*world_);
  kubeadm::runStaticPods(*world_);
  kubeadm::runCcm(*world_);
  kubeadm::runElections(*world_);
  kubeadm::runKubelets(*world_);
  kubeadm::runApplication(*world_);
}

const KubeadmRecord& KubeadmModel::record() const { return world_->record; }

Strings KubeadmModel::nodeNames() const {
  Strings names;
  for (const auto& [name, server] : world_->servers) names.push_back(name);
  return names;
}

const Strings& KubeadmModel::kcmArguments(const std::string& host) const {
  return world_->kcms.at(host).wanted;
}

Json ccmDeployment(const Strings& arguments) {
  Json fields = Json::parse(R"({"spec": {
    "replicas": 1,
    "selector": {"matchLabels": {"app": "ccm"}},
    "template": {"metadata": {"labels": {"app": "ccm"}}, "spec": {
      "hostNetwork": true,
      "serviceAccountName": "cloud-controller-manager",
      "tolerations": [{"operator": "Exists"}],
      "containers": [{
        "name": "openstack-cloud-controller-manager",
        "image": "registry.test/openstack-cloud-controller-manager:v1",
        "args": ["--cloud-provider=openstack", "--configure-cloud-routes=false"]}]}}}})");
  JsonRef pod = fields.child("spec").child("template").child("spec");
  for (const std::string& each : arguments)
    pod.child("containers").item(0).child("args").push(each);
  return objectOf(api::kDeployments, "kube-system", kKubeadmCcm, fields);
}

Json podObject(const std::string& name, const std::string& node, const std::string& controller,
               bool ready) {
  Json pod = objectOf(api::kPods, "default", name, Json::parse(R"({
    "spec": {"containers": [{"name": "app", "image": "registry.test/app:v1"}]},
    "status": {"phase": "Running"}})"));
  pod.child("spec").set("nodeName", node);
  pod.child("status").set("conditions", conditions({{"Ready", ready}}));
  if (controller.empty()) return pod;
  JsonRef meta = pod.child("metadata");
  meta.set("labels", StringMap{{"app", controller}});
  meta.child("ownerReferences")
      .push(Json::object({{"apiVersion", "apps/v1"},
                          {"kind", "ReplicaSet"},
                          {"name", controller},
                          {"uid", controller},
                          {"controller", true}}));
  return pod;
}

}  // namespace ccmigrate::testing
