#pragma once

#include <map>
#include <optional>

#include "tests/support/kubeadm/model.h"

// What the parts of KubeadmModel share. Each part notes a change here only once the API has taken
// it, so a round that fails is simply played again.
namespace ccmigrate::testing::kubeadm {

struct StaticPod {
  // In the manifest on the host, and in the process that runs. The second is empty while none does.
  Strings wanted;
  Strings running;
  WallTime startsAt;
  // In its Leases.
  std::string identity;
};

struct Ccm {
  // Of the Deployment.
  std::string uid;
  int64_t generation = 0;
  WallTime startsAt;
  // Empty while no pod runs.
  Strings running;
  std::string identity;
};

struct Server {
  Host host;
  bool reordered = false;
  bool external = false;
  // While its kubelet restarts.
  std::optional<WallTime> upAt;
};

struct World {
  KubeadmShape shape;
  Api& api;
  Routes& routes;
  const KubeadmFaults& faults;
  const KubeadmHooks& hooks;

  KubeadmRecord record;
  WallTime now;
  std::map<std::string, Server> servers;
  std::map<std::string, StaticPod> kcms;
  std::string kcmForm = "kcm-original";
  Ccm ccm;
  int identities = 0;
  std::set<std::string> commandsRun;
  int podsMade = 0;
  std::map<std::string, WallTime> podsReadyAt;

  [[nodiscard]] bool cloudNodeRuns() const;
};

// managers.cpp
void runStaticPods(World& world);
void runCcm(World& world);
void runElections(World& world);

// administrator.cpp
void followInstructions(World& world);

// nodes.cpp
void runKubelets(World& world);
void runApplication(World& world);

}  // namespace ccmigrate::testing::kubeadm
