#include "reconcilers/migration/drivers.h"

#include "controller/policy/migration/kubernetes/driver.h"
#include "controller/policy/migration/openshift_driver.h"
#include "reconcilers/watches.h"

namespace ccmigrate::reconcilers {
namespace {

struct WatchedOpenShift {
  WatchedOpenShift(const Context& context, std::function<void()> wake)
      : driver(context.snapshot, ccmDaemonSets), watches(std::move(wake)) {
    api::Snapshot& s = context.snapshot;
    watches.feed(driver, context.cluster.caches, s.pools, s.nodes);
    watches.add(context.cluster.caches, s.featureGate, s.clusterVersion, s.infrastructure,
                s.clusterOperators, s.kubeControllerManager, s.openShiftCcmDeployments,
                s.openShiftCcmLease, s.machineConfigs, ccmDaemonSets);
  }

  api::Table<api::Workload> ccmDaemonSets{{api::kDaemonSets, api::kOpenShiftCcmNamespace}};
  policy::OpenShiftDriver driver;
  Watches watches;
};

struct WatchedKubernetes {
  WatchedKubernetes(const Context& context, std::function<void()> onNews)
      : caches(context.cluster.caches),
        wake(std::move(onNews)),
        driver(context.snapshot, tables,
               [this](const policy::NameSet& nodes) { watchPods(nodes); }),
        watches(wake) {
    api::Snapshot& s = context.snapshot;
    watches.feed(driver, caches, s.nodes, s.staticPods, s.deployments, s.daemonSets);
    watches.add(caches, s.volumes, tables.leases, tables.kubeadmConfig, tables.budgets);
  }

  // A cluster's pods are too many to keep, so only those of the nodes being drained are watched.
  void watchPods(const policy::NameSet& nodes) {
    const auto done = [&](const auto& entry) { return !nodes.contains(entry.first); };
    std::erase_if(podWatches, done);
    std::erase_if(tables.pods, done);
    for (const std::string& node : nodes) {
      const api::Selection onNode{.resource = api::kPods, .fieldSelector = "spec.nodeName=" + node};
      const auto [pods, added] = tables.pods.try_emplace(node, onNode);
      if (added) podWatches.try_emplace(node, wake).first->second.add(caches, pods->second);
    }
  }

  runtime::Caches& caches;
  std::function<void()> wake;
  policy::KubernetesTables tables;
  policy::KubernetesDriver driver;
  Watches watches;
  std::map<std::string, Watches> podWatches;
};

template <class Watched>
std::shared_ptr<policy::Driver> start(const Context& context, std::function<void()> wake) {
  const auto watched = std::make_shared<Watched>(context, std::move(wake));
  return {watched, &watched->driver};
}

}  // namespace

std::shared_ptr<policy::Driver> startDriver(api::DriverKind kind, const Context& context,
                                            std::function<void()> wake) {
  if (kind == api::DriverKind::OpenShift) return start<WatchedOpenShift>(context, std::move(wake));
  return start<WatchedKubernetes>(context, std::move(wake));
}

}  // namespace ccmigrate::reconcilers
