#include "reconcilers/migration/drivers.h"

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
                s.openShiftCcmLease, ccmDaemonSets);
  }

  api::Table<api::Workload> ccmDaemonSets{{api::kDaemonSets, api::kOpenShiftCcmNamespace}};
  policy::OpenShiftDriver driver;
  Watches watches;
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
  return nullptr;
}

}  // namespace ccmigrate::reconcilers
