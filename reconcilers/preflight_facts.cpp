#include "reconcilers/preflight_facts.h"

#include "config/settings.h"
#include "controller/api/feed.h"
#include "controller/kube/list.h"
#include "reconcilers/bootstrap_ca.h"

namespace ccmigrate::reconcilers {
namespace {

using Feeds = std::vector<std::unique_ptr<api::Feed>>;
using policy::Cloud;

template <class... T>
void add(Feeds& feeds, api::Table<T>&... tables) {
  const auto addOne = [&]<class Object>(api::Table<Object>& table) {
    if (table.availability == api::Availability::Unsynced) {
      feeds.push_back(std::make_unique<api::TableFeed<Object>>(table));
    }
  };
  (addOne(tables), ...);
}

void addFirstRound(Feeds& feeds, api::Snapshot& s) {
  add(feeds, s.nodes, s.openShiftMachines, s.clusterApiMachines, s.servingCsrs, s.apiService,
      s.bootstrap.clusterInfo, s.clusterVersion, s.infrastructure, s.featureGate, s.staticPods,
      s.volumes, s.disruptionBudgets, s.openShiftHealthChecks, s.clusterApiHealthChecks);
}

bool hasUnlinkedNodes(const api::Snapshot& s) {
  size_t linked = 0;
  for (const auto* machines : {&s.openShiftMachines, &s.clusterApiMachines}) {
    for (const auto& [key, machine] : machines->objects) {
      if (s.nodes.find(machine.nodeName) != nullptr) ++linked;
    }
  }
  return linked < s.nodes.objects.size();
}

void addSecondRound(Feeds& feeds, api::Snapshot& s, bool all) {
  const policy::Platform platform = all ? policy::Platform() : policy::describePlatform(s);
  const bool inTreeVolumes = std::ranges::any_of(
      s.volumes.objects, [](const auto& entry) { return !entry.second.inTreePlugin.empty(); });
  // The CCM, which this round finds, may yet tell the cloud.
  const auto mayBe = [&](Cloud cloud) {
    return platform.cloud == cloud || platform.cloud == Cloud::Unknown ||
           (platform.cloud == Cloud::None && !platform.openShift);
  };
  if (all || platform.openShift) {
    add(feeds, s.pools, s.network, s.proxy, s.hostSubnets, s.openShiftKcmPods,
        s.openShiftCloudConfig, s.openShiftCcmDeployments, s.clusterAutoscalers);
  }
  if (all || platform.gateOn) add(feeds, s.clusterOperators);
  if (all || (platform.gateOn && platform.gateEffect == policy::GateEffect::Switches)) {
    add(feeds, s.machineConfigs);
  }
  if (!platform.openShift) add(feeds, s.deployments, s.daemonSets);
  if (all || s.bootstrap.clusterInfo.one() != nullptr) add(feeds, s.bootstrap.rootCa);
  if (all || hasUnlinkedNodes(s)) add(feeds, s.kubeletCa);
  if (all || inTreeVolumes) add(feeds, s.csiDrivers, s.csiNodes);
  if (mayBe(Cloud::Azure)) add(feeds, s.services);
  if (all || policy::pullsWithCloudCredentials(platform)) add(feeds, s.podImages);
}

// One API that fails costs only its own rules.
Task<void> listOrLeave(kube::Client& client, api::Feed& feed) { co_await kube::list(client, feed); }

}  // namespace

Feeds preflightFeeds(api::Snapshot& snapshot, Round round) {
  Feeds feeds;
  if (round != Round::Second) addFirstRound(feeds, snapshot);
  if (round != Round::First) addSecondRound(feeds, snapshot, round == Round::Either);
  return feeds;
}

Task<void> fetchPreflightFacts(kube::Client& client, api::Snapshot& snapshot) {
  for (const Round round : kRounds) {
    const Feeds feeds = preflightFeeds(snapshot, round);
    const auto listOne = [&](size_t i) { return listOrLeave(client, *feeds[i]); };
    co_await forEachIndex(feeds.size(), feeds.size(), listOne);
    if (snapshot.nodes.availability == api::Availability::Unsynced) {
      throw Error("cannot list nodes: {}", snapshot.nodes.problem);
    }
  }
  co_await fetchBootstrapTrust(client, snapshot.bootstrap);
}

policy::PreflightInputs preflightInputs(const config::Settings& settings, WallTime now) {
  return {.now = now, .approval = settings.approval};
}

}  // namespace ccmigrate::reconcilers
