#include <algorithm>

#include <fmt/core.h>

#include "controller/api/core.h"
#include "controller/api/openshift.h"
#include "controller/api/workload.h"
#include "tests/support/openshift/world.h"

namespace ccmigrate::testing::openshift {
namespace {

constexpr const char* kCcm = "cloud-controller-manager";
constexpr Duration kRenewalPeriod = 500ms;

std::string deploymentName(const World& world) { return world.release.provider() + "-" + kCcm; }

void setCloudOwner(Api& api, const std::string& path, bool owner) {
  Json object = api.get(path);
  if (conditionOf(object, "CloudControllerOwner").exists()) return;
  object.child("status")
      .child("conditions")
      .push(conditions({{"CloudControllerOwner", owner}}).at(0));
  api.patchStatus(path, object["status"]);
}

Json workloadOf(const api::Resource& resource, const std::string& name, const Strings& arguments) {
  const StringMap labels{{"app", name}};
  Json pod = Json::parse(R"({"hostNetwork": true, "tolerations": [{"operator": "Exists"}]})");
  pod.child("containers")
      .push(
          Json::object({{"name", "manager"}, {"image", "release.test/ccm"}, {"args", arguments}}));
  Json workload = objectOf(resource, kCcmNamespace, name);
  JsonRef spec = workload.child("spec");
  spec.child("selector").set("matchLabels", labels);
  spec.set("template",
           Json::object({{"metadata", Json::object({{"labels", labels}})}, {"spec", pod}}));
  return workload;
}

// As on a real cluster, the ClusterOperator claims ownership without waiting for any pod.
void deployCcm(World& world) {
  Api& api = world.api;
  if (world.release.shakesHands()) {
    setCloudOwner(api, api::kKubeControllerManagers.path({}, "cluster"), false);
  }
  Json deployment = workloadOf(api::kDeployments, deploymentName(world),
                               {"--cloud-provider=" + world.release.provider(),
                                "--cluster-name=cluster", "--configure-cloud-routes=false"});
  deployment.child("spec").set("replicas", 2);
  api.ensure(api::kDeployments.path(kCcmNamespace), deployment);
  if (world.release.platform == "Azure") {
    api.ensure(api::kDaemonSets.path(kCcmNamespace),
               workloadOf(api::kDaemonSets, "azure-cloud-node-manager", {}));
  }
  api.ensure(api::kLeases.path(kCcmNamespace), objectOf(api::kLeases, kCcmNamespace, kCcm));
  if (world.release.shakesHands()) setCloudOwner(api, api::kClusterOperators.path({}, kCcm), true);
  world.ccmDeployed = true;
}

std::string podName(const World& world, int replica) {
  return fmt::format("{}-{}", deploymentName(world), replica);
}

bool restartsForNewConfig(World& world) {
  return world.ccmCloudConfig != world.cloudConfig &&
         (world.release.restartsCcmForConfig() ||
          !world.api.find(api::kPods.path(kCcmNamespace, podName(world, 0))));
}

void runPods(World& world, bool ready) {
  const Json deployment =
      world.api.get(api::kDeployments.path(kCcmNamespace, deploymentName(world)));
  for (const int replica : {0, 1}) {
    Json pod = objectOf(api::kPods, kCcmNamespace, podName(world, replica),
                        deployment["spec"]["template"]);
    pod.set("status",
            Json::object({{"phase", "Running"}, {"conditions", conditions({{"Ready", ready}})}}));
    world.api.ensure(api::kPods.path(kCcmNamespace), pod);
  }
  world.ccmCloudConfig = world.cloudConfig;

  const int replicas = ready ? 2 : 0;
  world.api.patchStatus(api::kDeployments.path(kCcmNamespace, deploymentName(world)),
                        Json::object({{"observedGeneration", 1},
                                      {"replicas", 2},
                                      {"updatedReplicas", 2},
                                      {"readyReplicas", replicas},
                                      {"availableReplicas", replicas},
                                      {"unavailableReplicas", 2 - replicas},
                                      {"conditions", conditions({{"Available", ready}})}}));
  if (world.release.platform == "Azure") {
    const size_t nodes = world.servers.size();
    world.api.patchStatus(api::kDaemonSets.path(kCcmNamespace, "azure-cloud-node-manager"),
                          Json::object({{"observedGeneration", 1},
                                        {"desiredNumberScheduled", nodes},
                                        {"currentNumberScheduled", nodes},
                                        {"updatedNumberScheduled", nodes},
                                        {"numberReady", ready ? nodes : 0},
                                        {"numberAvailable", ready ? nodes : 0}}));
  }
  world.ccmPodsReady = ready;
}

void holdLease(World& world, bool held) {
  if (held == world.record.ccmRuns && (!held || world.now < world.leaseRenewed + kRenewalPeriod)) {
    return;
  }
  const Json spec = Json::object({{"holderIdentity", held ? "master-0" : ""},
                                  {"leaseDurationSeconds", 137},
                                  {"renewTime", formatMicroTime(world.now)}});
  world.api.patch(api::kLeases.path(kCcmNamespace, kCcm), Json::object({{"spec", spec}}));
  world.leaseRenewed = world.now;
  world.record.ccmRuns = held;
}

bool namesInternalNetwork(std::string config) {
  std::erase_if(config, [](char each) { return each == ' ' || each == '"'; });
  const size_t section = config.find("[Networking]\n");
  return config.find("\ninternal-network-name=machines", section) != std::string::npos;
}

HostAddresses addressesFromCloud(const World& world, const Server& server) {
  HostAddresses addresses = server.host.addresses;
  const auto endOfIps = addresses.begin() + world.shape.interfaces;
  const bool hinted = world.release.ccmTakesHints();
  if (hinted && world.release.platform == "OpenStack" &&
      namesInternalNetwork(world.ccmCloudConfig)) {
    addresses.erase(addresses.begin() + 1, endOfIps);
  } else if (!hinted || !world.shape.nodeIpPinned) {
    std::reverse(addresses.begin(), endOfIps);
  }
  return addresses;
}

// openshift-sdn follows each Node's first InternalIP, whichever network that is on.
void publishAddresses(World& world) {
  for (auto& [name, server] : world.servers) {
    const HostAddresses addresses = addressesFromCloud(world, server);
    if (addresses == server.published || !world.api.find(api::kNodes.path({}, name))) continue;
    world.api.patchStatus(api::kNodes.path({}, name),
                          Json::object({{"addresses", addressList(addresses)}}));
    world.api.patch(api::kHostSubnets.path({}, name),
                    Json::object({{"hostIP", addresses.front().second}}));
    server.published = addresses;
  }
}

void followPodNetwork(World& world) {
  const bool down = std::ranges::any_of(world.servers, [](const auto& entry) {
    return entry.second.published.front() != entry.second.host.addresses.front();
  });
  if (down == world.networkDown) return;
  world.routes.setNetworkDown(down);
  for (const char* name : {"authentication", "console"}) setOperator(world, name, !down, false);
  world.networkDown = down;
}

}  // namespace

void followConfiguration(World& world) {
  const std::string gatePath = api::kFeatureGates.path({}, "cluster");
  const Json gate = world.api.get(gatePath);
  if (world.release.publishesGates()) {
    const Json status =
        Json::object({{"featureGates", Json::array({world.release.gatesInForce(gate["spec"])})}});
    if (gate["status"] != status) world.api.patchStatus(gatePath, status);
  }
  if (!world.switchedAt && world.release.wantsCcm(gate["spec"])) world.switchedAt = world.now;
  world.record.gateOn = world.switchedAt.has_value();

  // Each node has a copy of the cloud config, so a change to it is a new config for every pool.
  const auto source =
      world.api.find(api::kConfigMaps.path("openshift-config", "cloud-provider-config"));
  if (!source || (*source)["data"]["config"].text() == world.cloudConfig) return;
  world.cloudConfig = (*source)["data"]["config"].string();
  for (const ClusterShape::Pool& pool : world.shape.pools) ++world.revisions[pool.name];
}

void runCloudControllers(World& world) {
  if (!world.ccmDeployed) {
    if (world.faults.handoverStuck || !world.switchedFor(world.shape.handover * 3 / 4)) return;
    deployCcm(world);
  }
  const bool podsReady = !world.faults.ccmDown && world.switchedFor(world.shape.handover);
  const bool leads = podsReady && !world.faults.ccmLeaderless;
  if (leads && !world.record.ccmRuns && world.hooks.onCcmStart) world.hooks.onCcmStart();
  if (world.ccmPodsReady != podsReady || restartsForNewConfig(world)) runPods(world, podsReady);
  holdLease(world, leads);
  if (leads) publishAddresses(world);
  followPodNetwork(world);
}

}  // namespace ccmigrate::testing::openshift
