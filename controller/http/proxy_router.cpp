#include "controller/http/proxy_router.h"

#include "config/kubeconfig.h"
#include "controller/http/tls.h"

namespace ccmigrate::http {

std::string Route::text() const {
  if (!problem.empty()) return "nowhere, since " + problem;
  if (source == config::ProxySource::None) return "directly";
  if (!proxy) return fmt::format("directly (exempt from {})", config::placeOf(source));
  return fmt::format("through {} (from {})", proxy->origin(), config::placeOf(source));
}

ProxyRouter::ProxyRouter(config::ProxyRules environment)
    : sources_{.environment = std::move(environment)} {}

void ProxyRouter::setSettings(const config::ProxySettings& settings) {
  if (settings.caFile != sources_.settings.caFile) {
    caFileWatch_ = config::FileWatch({settings.caFile});
    trust_.reset();
  }
  sources_.settings = settings;
}

void ProxyRouter::setOpenShift(config::ProxyRules rules, std::string caBundle) {
  if (caBundle != openShiftBundle_) trust_.reset();
  openShiftBundle_ = std::move(caBundle);
  sources_.openShift = std::move(rules);
}

Route ProxyRouter::routeTo(const config::Url& target, std::string_view kubeconfigProxy) {
  return routeFor(config::chooseProxy(sources_, kubeconfigProxy, target));
}

Route ProxyRouter::routeForProbe(const config::Url& target, std::string_view kubeconfigProxy) {
  return routeTo(target, sources_.settings.exempts(target.address) ? "" : kubeconfigProxy);
}

Route ProxyRouter::usualRouteForProbes(std::string_view kubeconfigProxy) {
  return routeForProbe({.scheme = "https"}, kubeconfigProxy);
}

Route ProxyRouter::routeWithoutOpenShift(const config::Url& target) {
  return routeFor(config::chooseProxy({sources_.settings, sources_.environment}, {}, target));
}

Route ProxyRouter::routeFor(const config::ProxyChoice& choice) {
  Route route{choice.source};
  if (choice.url.empty()) return route;
  try {
    route.proxy = config::parseProxyUrl(choice.url);
    if (route.proxy->scheme == "https") route.trust = trust();
  } catch (const Error& error) {
    route.problem = fmt::format("the proxy from {} cannot be used: {}",
                                config::placeOf(choice.source), error.what());
  }
  return route;
}

std::shared_ptr<const TlsContext> ProxyRouter::trust() {
  if (caFileWatch_.changed()) trust_.reset();
  if (trust_) return trust_;
  const std::string& caFile = sources_.settings.caFile;
  std::string bundle = config::Material{caFile}.read();
  if (!caFile.empty() && Certificate::parseAll(bundle).empty()) {
    throw Error("proxy.caFile {} holds no PEM certificate", caFile);
  }
  // What the cluster says must not spoil a proxy that works without it.
  bundle += toPem(Certificate::parseAll(openShiftBundle_));
  trust_ = std::make_shared<TlsContext>(
      TlsContext::Options{.caBundle = std::move(bundle), .systemRoots = true});
  return trust_;
}

}  // namespace ccmigrate::http
