#include "tests/support/openshift/model.h"

#include <fmt/core.h>

#include "controller/api/machine.h"
#include "controller/api/openshift.h"
#include "tests/support/openshift/world.h"

namespace ccmigrate::testing {

OpenShiftModel::OpenShiftModel(ClusterShape shape, Api& api, AsKubelet asKubelet, Routes& routes)
    : world_(new openshift::World{std::move(shape), api, std::move(asKubelet), routes, faults,
                                  hooks}) {}

OpenShiftModel::~OpenShiftModel() = default;

void OpenShiftModel::install(const std::string& ingressCa, WallTime now) {
  world_->now = now;
  installCluster(*world_, ingressCa);
  tick(now);
}

void OpenShiftModel::tick(WallTime now) {
  world_->now = now;
  followConfiguration(*world_);
  runCloudControllers(*world_);
  runMachineConfig(*world_);
}

const ClusterRecord& OpenShiftModel::record() const { return world_->record; }

Strings OpenShiftModel::nodeNames() const {
  Strings names;
  for (const auto& [name, server] : world_->servers) names.push_back(name);
  return names;
}

const Host& OpenShiftModel::host(const std::string& node) const {
  return world_->servers.at(node).host;
}

std::string OpenShiftModel::scaleUp(const std::string& pool) {
  // A new machine is served the target as soon as one member of its pool has that.
  const Json object = world_->api.get(api::kMachineConfigPools.path({}, pool));
  const bool begun = object["status"]["updatedMachineCount"].integer() > 0;
  const std::string config = object[begun ? "spec" : "status"]["configuration"]["name"].string();
  const std::string name = fmt::format("{}-{}", pool, world_->serversMade);
  return addServer(*world_, pool, name, config, openshift::Server::State::Joining).host.name;
}

void OpenShiftModel::scaleDown(const std::string& node) {
  // The Machine's controller lets go of it only after the Node is gone.
  const std::string machine = api::kOpenShiftMachines.path(kMachineNamespace, node);
  Api& api = world_->api;
  api.patch(machine, Json::parse(R"({"metadata": {"finalizers": ["machine.openshift.io/node"]}})"));
  api.remove(machine);
  api.remove(api::kNodes.path({}, node));
  api.remove(api::kHostSubnets.path({}, node));
  api.patch(machine, Json::parse(R"({"metadata": {"finalizers": null}})"));
  world_->servers.erase(node);
}

void OpenShiftModel::changeConfig(const std::string& pool) { ++world_->revisions[pool]; }

void OpenShiftModel::addRoute(const std::string& ns, const std::string& name) {
  openshift::addRoute(*world_, ns, name);
}

void OpenShiftModel::setOperator(const std::string& name, bool available, bool degraded) {
  openshift::setOperator(*world_, name, available, degraded);
}

}  // namespace ccmigrate::testing
