// Kubelets, the tool that switches them, and an application with a PodDisruptionBudget.

#include <fmt/core.h>

#include "controller/api/disruption.h"
#include "controller/api/node.h"
#include "controller/api/workload.h"
#include "tests/support/kubeadm/world.h"

namespace ccmigrate::testing::kubeadm {
namespace {

Json readiness(bool ready) {
  return Json::object({{"conditions", conditions({{"Ready", ready}})}});
}

bool isCordoned(JsonView node) { return node["spec"]["unschedulable"].boolean() == true; }

void publishAddresses(World& world, Server& server) {
  const bool reordered = world.cloudNodeRuns() && !world.shape.nodeIpPinned;
  if (reordered == server.reordered) return;
  HostAddresses addresses = server.host.addresses;
  std::swap(addresses[0], addresses[1]);
  if (!reordered) addresses.erase(addresses.begin());
  world.api.patchStatus(api::kNodes.path({}, server.host.name),
                        Json::object({{"addresses", addressList(addresses)}}));
  server.reordered = reordered;
  world.routes.setNetworkDown(reordered);
}

void restartKubelet(World& world, Server& server, JsonView node) {
  const std::string& name = server.host.name;
  const auto pods =
      world.api.list(api::kPods.path("default") + "?fieldSelector=spec.nodeName%3D" + name);
  auto& violations = world.record.violations;
  if (!pods.empty() || !isCordoned(node)) violations.insert(name + " was switched undrained");
  if (!contains(world.record.changes, "cloud-node")) {
    violations.insert(name + " was switched without cloud-node");
  }
  if (world.hooks.onSwitch) world.hooks.onSwitch(name);
  world.api.patchStatus(api::kNodes.path({}, name), readiness(false));
  server.upAt = world.now + world.shape.restart;
  world.record.switched.push_back(name);
}

void runTool(World& world, Server& server, JsonView node) {
  const std::string path = api::kNodes.path({}, server.host.name);
  if (server.upAt) {
    if (world.now < *server.upAt || world.faults.stuckNodes.contains(server.host.name)) return;
    world.api.patchStatus(path, readiness(true));
    world.api.patch(
        path, Json::parse(R"({"metadata": {"annotations": {"ccmigrate.io/switched": "true"}}})"));
    server.external = true;
    server.upAt.reset();
  } else if (node["metadata"]["labels"]["ccmigrate.io/batch"].text() == "current" &&
             !server.external && !world.faults.toolAway) {
    restartKubelet(world, server, node);
  }
}

// The emptiest worker that takes pods; empty when there is none.
std::string schedule(World& world, std::map<std::string, int>& load) {
  std::string best;
  for (const Json& node : world.api.list(api::kNodes.path())) {
    const std::string name = node["metadata"]["name"].string();
    if (isCordoned(node) || world.kcms.contains(name)) continue;
    if (best.empty() || load[name] < load[best]) best = name;
  }
  ++load[best];
  return best;
}

}  // namespace

void runKubelets(World& world) {
  size_t cordoned = 0;
  int controlPlaneOut = 0;
  for (const Json& node : world.api.list(api::kNodes.path())) {
    const auto server = world.servers.find(node["metadata"]["name"].string());
    if (server == world.servers.end()) continue;
    publishAddresses(world, server->second);
    runTool(world, server->second, node);
    cordoned += isCordoned(node) ? 1 : 0;
    controlPlaneOut += isCordoned(node) && world.kcms.contains(server->first) ? 1 : 0;
  }
  world.record.mostCordonedAtOnce = std::max(world.record.mostCordonedAtOnce, cordoned);
  if (controlPlaneOut > 1) world.record.violations.insert("two control-plane nodes were out");
}

void runApplication(World& world) {
  const bool installing = world.podsMade < world.shape.webPods;
  std::map<std::string, int> load;
  int existing = 0;
  int healthy = 0;
  for (const Json& pod : world.api.list(api::kPods.path("default"))) {
    const api::Meta meta = api::decodeMeta(pod);
    const std::string path = api::kPods.path(meta.ns, meta.name);
    if (meta.deleting) world.api.remove(path + "?gracePeriodSeconds=0");
    if (meta.deleting || pod["metadata"]["labels"]["app"].text() != "web") continue;
    ++existing;
    ++load[pod["spec"]["nodeName"].string()];
    if (conditionOf(pod, "Ready")["status"].text() == "True") {
      ++healthy;
    } else if (!world.faults.webPodsStuck && world.now >= world.podsReadyAt[meta.name]) {
      world.api.patchStatus(path, readiness(true));
    }
  }
  for (; existing < world.shape.webPods; ++existing) {
    const std::string node = schedule(world, load);
    if (node.empty()) break;
    const std::string name = fmt::format("web-{}", world.podsMade);
    world.api.ensure(api::kPods.path("default"), podObject(name, node, "web", installing));
    world.podsReadyAt[name] = world.now + world.shape.restart;
    ++world.podsMade;
    healthy += installing ? 1 : 0;
  }
  if (!world.shape.playsKcm || world.shape.webPods == 0) return;
  const int needed = world.shape.webPods - 1;
  world.api.patchStatus(api::kDisruptionBudgets.path("default", "web"),
                        Json::object({{"observedGeneration", 1},
                                      {"expectedPods", existing},
                                      {"currentHealthy", healthy},
                                      {"desiredHealthy", needed},
                                      {"disruptionsAllowed", std::max(healthy - needed, 0)}}));
}

}  // namespace ccmigrate::testing::kubeadm
