#include "reconcilers/route_finder.h"

namespace ccmigrate::reconcilers {

template <class... T>
void RouteFinder::watch(runtime::Caches& caches, api::Table<T>&... tables) {
  const auto changed = [this](const auto*...) {
    discovery_.reset();
    onChange_();
  };
  (watches_.push_back(caches.watch(tables, changed, changed)), ...);
}

RouteFinder::RouteFinder(runtime::Caches& caches, api::LabelSelector selector,
                         std::function<void()> onChange)
    : selector_(std::move(selector)), onChange_(std::move(onChange)), tables_(selector_) {
  watch(caches, tables_.consoleRoutes, tables_.oauthRoute, tables_.canaryRoute,
        tables_.routerServices, tables_.ingressCertificate, tables_.oauthCertificate,
        tables_.clusterTrust, tables_.clusterConfig, tables_.routes, tables_.ingresses,
        tables_.httpRoutes, tables_.services, tables_.gateways);
}

const policy::Discovery& RouteFinder::discovery() {
  if (!discovery_) discovery_ = policy::discoverRoutes(tables_);
  return *discovery_;
}

}  // namespace ccmigrate::reconcilers
