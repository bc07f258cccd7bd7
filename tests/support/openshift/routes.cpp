#include "tests/support/openshift/routes.h"

#include <fmt/core.h>

namespace ccmigrate::testing {

std::string Routes::hostOf(std::string_view name) { return fmt::format("{}.{}", name, kDomain); }

std::string Routes::urlOf(std::string_view name) { return "https://" + hostOf(name) + "/"; }

void Routes::set(const std::string& name, RouteFault fault) {
  const std::scoped_lock lock(mutex_);
  byHost_[hostOf(name)].fault = fault;
}

void Routes::heal() {
  const std::scoped_lock lock(mutex_);
  for (auto& [host, route] : byHost_) route.fault = RouteFault::None;
}

void Routes::setNetworkDown(bool down) {
  const std::scoped_lock lock(mutex_);
  networkDown_ = down;
}

RouteFault Routes::faultOf(std::string_view host) const {
  const std::scoped_lock lock(mutex_);
  const auto route = byHost_.find(host);
  if (route == byHost_.end()) return RouteFault::Unreachable;
  if (networkDown_) return host == hostOf("console") ? RouteFault::Hang : RouteFault::Eof;
  return route->second.fault;
}

Routes::Answer Routes::answer(std::string_view host, std::string_view path) {
  const std::scoped_lock lock(mutex_);
  const auto route = byHost_.find(host);
  if (route != byHost_.end()) ++route->second.requests;
  if (route == byHost_.end() || route->second.fault == RouteFault::Unavailable) {
    return {503, "Application is not available"};
  }
  if (route->second.fault == RouteFault::WrongBody) return {200, "It works!"};
  if (host == hostOf("canary")) return {200, "Healthcheck requested\n"};
  if (host == hostOf("oauth-openshift") && path != "/healthz") return {403, "forbidden"};
  return {200, "ok"};
}

int Routes::requestsTo(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto route = byHost_.find(hostOf(name));
  return route == byHost_.end() ? 0 : route->second.requests;
}

}  // namespace ccmigrate::testing
