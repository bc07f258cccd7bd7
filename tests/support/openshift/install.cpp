#include <fmt/core.h>

#include "controller/api/core.h"
#include "controller/api/openshift.h"
#include "tests/support/crds.h"
#include "tests/support/openshift/world.h"

namespace ccmigrate::testing::openshift {
namespace {

std::string roleLabel(const std::string& pool) { return "node-role.kubernetes.io/" + pool; }

Json withStatus(const Json& status, const Json& spec = Json::object()) {
  return Json::object({{"spec", spec}, {"status", status}});
}

Json operatorStatus(bool available, bool degraded) {
  return Json::object(
      {{"conditions",
        conditions({{"Available", available}, {"Progressing", false}, {"Degraded", degraded}})}});
}

void addConfiguration(World& world) {
  const Release& release = world.release;
  Api& api = world.api;
  add(api, api::kFeatureGates, {}, "cluster", Json::object({{"spec", Json::object()}}));
  add(api, api::kProxies, {}, "cluster", Json::object({{"spec", Json::object()}}));

  const Json network = Json::parse(R"({"networkType": "OpenShiftSDN",
      "clusterNetwork": [{"cidr": "10.128.0.0/14"}], "serviceNetwork": ["172.30.0.0/16"]})");
  add(api, api::kNetworks, {}, "cluster", withStatus(network, network));

  const bool single = world.shape.pools.size() == 1 && world.shape.pools[0].nodes == 1;
  add(api, api::kInfrastructures, {}, "cluster",
      withStatus(
          Json::object({{"infrastructureName", "cluster"},
                        {"controlPlaneTopology", single ? "SingleReplica" : "HighlyAvailable"},
                        {"platform", release.platform},
                        {"platformStatus", Json::object({{"type", release.platform}})}})));

  const Json installed = Json::object({{"version", release.version}, {"state", "Completed"}});
  add(api, api::kClusterVersions, {}, "version",
      withStatus(Json::object(
          {{"observedGeneration", 1},
           {"desired", Json::object({{"version", release.version}})},
           {"history", Json::array({installed})},
           {"conditions",
            conditions({{"Available", true}, {"Progressing", false}, {"Failing", false}})}})));

  world.cloudConfig = release.platform == "OpenStack" ? kStockCloudConfig : "";
  api.ensureNamespace("openshift-config");
  add(api, api::kConfigMaps, "openshift-config", "cloud-provider-config",
      Json::object({{"data", Json::object({{"config", world.cloudConfig}})}}));
}

void addOperators(World& world) {
  for (const char* name : {"authentication", "cloud-controller-manager", "console", "etcd",
                           "ingress", "kube-apiserver", "machine-config", "network"}) {
    add(world.api, api::kClusterOperators, {}, name, withStatus(operatorStatus(true, false)));
  }
  // Until the handover it says nothing about who owns the cloud controllers.
  add(world.api, api::kKubeControllerManagers, {}, "cluster",
      withStatus(Json::object({{"conditions", conditions({{"StaticPodsAvailable", true}})}})));
  world.api.ensureNamespace(kCcmNamespace);
}

void addIngress(World& world, const std::string& ingressCa) {
  world.api.ensureNamespace("openshift-config-managed");
  add(world.api, api::kConfigMaps, "openshift-config-managed", "default-ingress-cert",
      Json::object({{"data", Json::object({{"ca-bundle.crt", ingressCa}})}}));
  world.api.ensureNamespace("openshift-ingress");
  add(world.api, api::kServices, "openshift-ingress", "router-default", Json::parse(R"({
      "spec": {"type": "LoadBalancer", "ports": [{"name": "https", "port": 443}]},
      "status": {"loadBalancer": {"ingress": [{"ip": "203.0.113.80"}]}}})"));
  addRoute(world, "openshift-console", "console");
  addRoute(world, "openshift-authentication", "oauth-openshift");
  addRoute(world, "openshift-ingress-canary", "canary");
}

void addPool(World& world, const ClusterShape::Pool& pool) {
  const std::string config = targetOf(world, pool.name);
  Json spec = Json::object({{"paused", false}});
  spec.child("configuration").set("name", config);
  spec.child("nodeSelector").child("matchLabels").set(roleLabel(pool.name), "");
  add(world.api, api::kMachineConfigPools, {}, pool.name, Json::object({{"spec", spec}}));
  for (int i = 0; i < pool.nodes; ++i) {
    addServer(world, pool.name, fmt::format("{}-{}", pool.name, i), config, Server::State::Up);
  }
}

Json machineOf(const World& world, const Host& host) {
  Json machine = machineObject(host, host.name);
  if (world.release.platform != "OpenStack") return machine;
  JsonRef spec = machine.child("spec").child("providerSpec").child("value");
  spec.set("kind", "OpenstackProviderSpec");
  for (int i = 0; i < world.shape.interfaces; ++i) {
    const std::string name = i == 0 ? "machines" : i == 1 ? "storage" : fmt::format("extra-{}", i);
    spec.child("networks").addItem().child("filter").set("name", name);
  }
  return machine;
}

}  // namespace

void installCluster(World& world, const std::string& ingressCa) {
  addConfiguration(world);
  addOperators(world);
  addIngress(world, ingressCa);
  if (world.release.wantsCcm({})) world.switchedAt = world.now - 24h;
  for (const ClusterShape::Pool& pool : world.shape.pools) addPool(world, pool);
}

void addRoute(World& world, const std::string& ns, const std::string& name) {
  world.routes.set(name);
  const std::string host = Routes::hostOf(name);
  const Json admission =
      Json::object({{"host", host},
                    {"routerName", "default"},
                    {"routerCanonicalHostname", Routes::hostOf("router-default")},
                    {"conditions", conditions({{"Admitted", true}})}});
  const Json spec = Json::object({{"host", host},
                                  {"to", Json::object({{"kind", "Service"}, {"name", name}})},
                                  {"tls", Json::object({{"termination", "edge"}})}});
  world.api.ensureNamespace(ns);
  add(world.api, kRouteResource, ns, name,
      withStatus(Json::object({{"ingress", Json::array({admission})}}), spec));
}

Server& addServer(World& world, const std::string& pool, const std::string& name,
                  const std::string& config, Server::State state) {
  const int number = 9 + world.serversMade++;
  Host host = numberedHost(name, number, world.shape.interfaces);
  const std::string firstIp = host.addresses.front().second;
  host.providerId = world.release.providerId(name, number);
  host.labels = {{roleLabel(pool), ""}};
  if (pool != "master") host.labels.emplace(roleLabel("worker"), "");
  host.annotations = configAnnotations({.current = config, .desired = config, .state = "Done"});
  if (world.shape.nodeIpPinned) host.annotations["alpha.kubernetes.io/provided-node-ip"] = firstIp;

  Json node = nodeObject(host);
  node.child("status").set("conditions", conditions({{"Ready", state == Server::State::Up}}));
  node.child("status").child("nodeInfo").set("kubeletVersion", world.release.kubeletVersion());
  addMachine(world.api, machineOf(world, host));
  world.api.create(api::kNodes.path(), node);
  add(world.api, api::kHostSubnets, {}, name, Json::object({{"host", name}, {"hostIP", firstIp}}));
  return world.servers[name] = {host, host.addresses, state, world.now + world.shape.reboot};
}

void setOperator(World& world, const std::string& name, bool available, bool degraded) {
  const std::string path = api::kClusterOperators.path({}, name);
  const Json before = world.api.get(path);
  Json status = operatorStatus(available, degraded);
  if (const JsonView owner = conditionOf(before, "CloudControllerOwner"); owner.exists()) {
    status.child("conditions").push(owner);
  }
  world.api.patchStatus(path, status);
}

}  // namespace ccmigrate::testing::openshift
