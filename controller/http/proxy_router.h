#pragma once

#include <memory>
#include <optional>
#include <string>

#include "config/file_watch.h"
#include "config/proxy.h"

namespace ccmigrate::http {

class TlsContext;

// How to get to a server: directly, or through one proxy.
struct Route {
  config::ProxySource source = config::ProxySource::None;
  std::optional<config::Url> proxy;
  // For an https:// proxy, and for nothing behind it.
  std::shared_ptr<const TlsContext> trust;
  // Why the proxy that the source names cannot be used. Then nothing is dialled.
  std::string problem;

  // "directly", "through http://proxy:3128 (from the kubeconfig's proxy-url)". Never a password.
  [[nodiscard]] std::string text() const;
  bool operator==(const Route&) const = default;
};

// The proxy settings in force, which every connection of the process asks.
class ProxyRouter {
 public:
  explicit ProxyRouter(config::ProxyRules environment = {});

  void setSettings(const config::ProxySettings& settings);
  // From OpenShift's Proxy object, and its trust bundle.
  void setOpenShift(config::ProxyRules rules, std::string caBundle);
  [[nodiscard]] const config::ProxySources& sources() const { return sources_; }

  Route routeTo(const config::Url& target, std::string_view kubeconfigProxy = {});
  // Whoever needs a proxy to reach a cluster's API needs it for its routes too, so the kubeconfig's
  // counts here as well, unless the settings exempt the target.
  Route routeForProbe(const config::Url& target, std::string_view kubeconfigProxy);
  // To an https:// host that no NO_PROXY names.
  Route usualRouteForProbes(std::string_view kubeconfigProxy);
  // As it would be if the cluster had said nothing: the way by which we first heard it.
  Route routeWithoutOpenShift(const config::Url& target);

 private:
  Route routeFor(const config::ProxyChoice& choice);
  std::shared_ptr<const TlsContext> trust();

  config::ProxySources sources_;
  std::string openShiftBundle_;
  config::FileWatch caFileWatch_;
  std::shared_ptr<const TlsContext> trust_;
};

}  // namespace ccmigrate::http
