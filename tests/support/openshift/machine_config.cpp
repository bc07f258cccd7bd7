#include <algorithm>

#include <fmt/core.h>

#include "controller/api/openshift.h"
#include "tests/support/openshift/world.h"

namespace ccmigrate::testing::openshift {
namespace {

using Members = std::vector<api::Node*>;

api::Node nodeOf(JsonView object) {
  api::Node node{.meta = api::decodeMeta(object)};
  decode(object, node);
  return node;
}

void annotate(World& world, api::Node& node, const api::NodeConfig& change,
              const Json& spec = Json::object()) {
  const Json metadata = Json::object({{"annotations", configAnnotations(change)}});
  const Json stored = world.api.patch(api::kNodes.path({}, node.meta.name),
                                      Json::object({{"metadata", metadata}, {"spec", spec}}));
  node = nodeOf(stored);
}

void reportReady(World& world, const std::string& node, bool ready) {
  world.api.patchStatus(api::kNodes.path({}, node),
                        Json::object({{"conditions", conditions({{"Ready", ready}})}}));
}

void fileServingCsr(World& world, const Server& server) {
  const std::string& node = server.host.name;
  const std::string name =
      fmt::format("csr-{}-{}", node, std::ranges::count(world.record.rebooted, node));
  if (!world.api.find(api::kCsrs.path({}, name))) {
    Subject subject = servingSubject({.name = node, .addresses = server.published});
    if (world.faults.strayAddressNodes.contains(node)) subject.ips.emplace_back("203.0.113.66");
    world.asKubelet(node, api::kCsrs.path(), csrObject(name, certificateRequest(subject)));
  }
  if (!contains(world.record.csrs, name)) world.record.csrs.push_back(name);
}

void beginReboot(World& world, Server& server, api::Node& node) {
  const std::string name = node.meta.name;
  if (world.hooks.onReboot) world.hooks.onReboot(name);
  annotate(world, node, {.state = "Working"}, Json::object({{"unschedulable", true}}));
  reportReady(world, name, false);
  server.state = Server::State::Rebooting;
  server.upAt = world.now + world.shape.reboot;
  server.bootConfig = node.config.desired;

  ClusterRecord& record = world.record;
  const size_t down = std::ranges::count_if(world.servers, [](const auto& entry) {
    return entry.second.state == Server::State::Rebooting;
  });
  record.rebooted.push_back(name);
  record.mostAtOnce = std::max(record.mostAtOnce, down);
  if (!record.ccmRuns) record.rebootedBeforeCcm.push_back(name);
  if (down == 1 && world.lastReturn) record.gaps.push_back(world.now - *world.lastReturn);
}

void finishBoot(World& world, Server& server, api::Node& node) {
  const std::string name = node.meta.name;
  const bool rebooted = server.state == Server::State::Rebooting;
  if (rebooted && world.hooks.onReturn) world.hooks.onReturn(name);
  fileServingCsr(world, server);
  reportReady(world, name, true);
  if (rebooted) {
    annotate(world, node, {.current = server.bootConfig, .state = "Done"},
             Json::object({{"unschedulable", nullptr}}));
    world.record.returned.push_back(name);
    world.lastReturn = world.now;
  }
  server.state = Server::State::Up;
}

// A node's daemon knows nothing of pools or their pause: it obeys desiredConfig.
void runDaemon(World& world, Server& server, api::Node& node) {
  const std::string name = node.meta.name;
  if (server.state != Server::State::Up) {
    if (world.now >= server.upAt && !world.faults.stuckNodes.contains(name)) {
      finishBoot(world, server, node);
    }
  } else if (node.config.desired == node.config.current) {
    return;
  } else if (!world.faults.degradedNodes.contains(name)) {
    beginReboot(world, server, node);
  } else if (node.config.state != "Degraded") {
    annotate(world, node, {.state = "Degraded", .reason = "failed to drain node"});
  }
}

bool available(const api::Node* node) {
  return node->ready == api::Truth::True && !node->unschedulable &&
         node->config.current == node->config.desired && node->config.state == "Done";
}

void releaseMembers(World& world, JsonView pool, const Members& members) {
  const std::string target = pool["spec"]["configuration"]["name"].string();
  const auto limit = api::decodeCountOrPercent(pool["spec"]["maxUnavailable"]);
  const size_t budget = limit.value_or(api::CountOrPercent{}).of(members.size());
  size_t unavailable = members.size() - std::ranges::count_if(members, available);
  for (api::Node* node : members) {
    if (node->config.desired == target) continue;
    world.record.ranFree.insert(pool["metadata"]["name"].string());
    if (unavailable >= budget || !available(node)) continue;
    annotate(world, *node, {.desired = target});
    ++unavailable;
  }
}

void reportPool(World& world, const Json& pool, const Members& members) {
  const std::string_view target = pool["spec"]["configuration"]["name"].text();
  size_t updated = 0;
  size_t ready = 0;
  size_t degraded = 0;
  for (const api::Node* node : members) {
    const bool onTarget = node->config.current == target && node->config.desired == target;
    updated += onTarget && node->config.state == "Done" ? 1 : 0;
    ready += onTarget && available(node) ? 1 : 0;
    degraded += node->config.state == "Degraded" ? 1 : 0;
  }
  const bool done = updated == members.size();
  Json status = Json::object(
      {{"observedGeneration", pool["metadata"]["generation"]},
       {"configuration", pool[done ? "spec" : "status"]["configuration"]},
       {"machineCount", members.size()},
       {"updatedMachineCount", updated},
       {"readyMachineCount", ready},
       {"unavailableMachineCount", members.size() - std::ranges::count_if(members, available)},
       {"degradedMachineCount", degraded},
       {"conditions", conditions({{"Updated", done},
                                  {"Updating", !done && pool["spec"]["paused"].boolean() != true},
                                  {"Degraded", degraded > 0}})}});
  if (status == pool["status"]) return;
  world.api.patchStatus(api::kMachineConfigPools.path({}, pool["metadata"]["name"].text()), status);
}

// Of the pools that select a node, master wins over a custom pool, and that over worker.
std::string poolOf(const api::Node& node, const std::vector<Json>& pools) {
  std::string chosen;
  for (const Json& pool : pools) {
    const std::string name = pool["metadata"]["name"].string();
    if (!api::decodeSelector(pool["spec"]["nodeSelector"]).matches(node.labels)) continue;
    if (chosen.empty() || chosen == "worker" || name == "master") chosen = name;
  }
  return chosen;
}

void runPool(World& world, Json pool, const Members& members) {
  const std::string name = pool["metadata"]["name"].string();
  const std::string target = targetOf(world, name);
  if (!world.faults.renderStuck && pool["spec"]["configuration"]["name"].text() != target) {
    Json change;
    change.child("spec").child("configuration").set("name", target);
    pool = world.api.patch(api::kMachineConfigPools.path({}, name), change);
  }
  if (pool["spec"]["paused"].boolean() != true) releaseMembers(world, pool, members);
  reportPool(world, pool, members);
}

}  // namespace

std::string targetOf(const World& world, const std::string& pool) {
  const auto revision = world.revisions.find(pool);
  return fmt::format("rendered-{}-{}{}", pool,
                     world.switchedFor(world.shape.handover / 2) ? "external" : "in-tree",
                     revision == world.revisions.end() ? "" : fmt::format("-{}", revision->second));
}

StringMap configAnnotations(const api::NodeConfig& config) {
  const std::string prefix = "machineconfiguration.openshift.io/";
  StringMap annotations;
  if (!config.current.empty()) annotations[prefix + "currentConfig"] = config.current;
  if (!config.desired.empty()) annotations[prefix + "desiredConfig"] = config.desired;
  if (!config.state.empty()) {
    annotations[prefix + "state"] = config.state;
    annotations[prefix + "reason"] = config.reason;
  }
  return annotations;
}

void runMachineConfig(World& world) {
  std::vector<api::Node> nodes;
  for (const Json& object : world.api.list(api::kNodes.path())) {
    nodes.push_back(nodeOf(object));
  }
  for (api::Node& node : nodes) {
    const auto server = world.servers.find(node.meta.name);
    if (server != world.servers.end()) runDaemon(world, server->second, node);
  }

  const std::vector<Json> pools = world.api.list(api::kMachineConfigPools.path());
  std::map<std::string, Members> members;
  for (api::Node& node : nodes) members[poolOf(node, pools)].push_back(&node);
  for (const Json& pool : pools) runPool(world, pool, members[pool["metadata"]["name"].string()]);
}

}  // namespace ccmigrate::testing::openshift
