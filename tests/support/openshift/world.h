#pragma once

#include <optional>

#include "controller/api/node.h"
#include "tests/support/openshift/model.h"
#include "tests/support/openshift/release.h"

// What the parts of OpenShiftModel share. Each part notes a change here only once the API has taken
// it, so a round that fails is simply played again.
namespace ccmigrate::testing::openshift {

// A machine in the cloud.
struct Server {
  enum class State { Up, Joining, Rebooting };

  Host host;
  // What its Node was last given.
  HostAddresses published;
  State state = State::Up;
  WallTime upAt;
  std::string bootConfig;
};

struct World {
  ClusterShape shape;
  Api& api;
  OpenShiftModel::AsKubelet asKubelet;
  Routes& routes;
  const ClusterFaults& faults;
  const ClusterHooks& hooks;
  Release release{shape.platform, shape.version};

  ClusterRecord record;
  WallTime now;
  std::map<std::string, Server> servers;
  int serversMade = 0;
  std::string cloudConfig;
  // As it was when the CCM's pods started.
  std::string ccmCloudConfig;

  // Since when the operators want a CCM.
  std::optional<WallTime> switchedAt;
  std::optional<WallTime> lastReturn;
  WallTime leaseRenewed;
  bool ccmDeployed = false;
  std::optional<bool> ccmPodsReady;
  bool networkDown = false;
  // By pool: how often something other than the gate has changed its config.
  std::map<std::string, int> revisions;

  [[nodiscard]] bool switchedFor(Duration time) const {
    return switchedAt && now >= *switchedAt + time;
  }
};

// install.cpp
void installCluster(World& world, const std::string& ingressCa);
void addRoute(World& world, const std::string& ns, const std::string& name);
// With its Machine, Node and HostSubnet.
Server& addServer(World& world, const std::string& pool, const std::string& name,
                  const std::string& config, Server::State state);
void setOperator(World& world, const std::string& name, bool available, bool degraded);

// cloud.cpp
void followConfiguration(World& world);
void runCloudControllers(World& world);

// machine_config.cpp
std::string targetOf(const World& world, const std::string& pool);
StringMap configAnnotations(const api::NodeConfig& config);
void runMachineConfig(World& world);

}  // namespace ccmigrate::testing::openshift
