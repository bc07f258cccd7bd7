#include "reconcilers/route_finder.h"

namespace ccmigrate::reconcilers {

template <class... T>
void RouteFinder::watch(api::Table<T>&... tables) {
  const auto changed = [this](const auto*...) {
    discovery_.reset();
    onChange_();
  };
  (watches_.push_back(caches_.watch(tables, changed, changed)), ...);
}

RouteFinder::RouteFinder(runtime::Caches& caches, api::LabelSelector selector,
                         std::function<void()> onChange)
    : caches_(caches),
      selector_(std::move(selector)),
      onChange_(std::move(onChange)),
      tables_(selector_) {
  watch(tables_.consoleRoutes, tables_.oauthRoute, tables_.canaryRoute, tables_.routes,
        tables_.ingresses, tables_.httpRoutes, tables_.services, tables_.gateways);
}

const policy::Discovery& RouteFinder::discovery() {
  // Elsewhere these namespaces do not exist, and so neither do the rights to read them.
  if (tables_.consoleRoutes.availability == api::Availability::Synced && !openShift_) {
    openShift_ = true;
    watch(tables_.routerServices, tables_.ingressCertificate, tables_.oauthCertificate,
          tables_.clusterTrust, tables_.clusterConfig);
  }
  if (!discovery_) discovery_ = policy::discoverRoutes(tables_);
  return *discovery_;
}

}  // namespace ccmigrate::reconcilers
