#include "reconcilers/proxy_watch.h"

#include "controller/api/snapshot.h"
#include "controller/kube/api_transport.h"
#include "controller/runtime/caches.h"
#include "metrics/network_metrics.h"

namespace ccmigrate::reconcilers {
namespace {

prometheus::Labels labelsOf(const char* traffic, const http::Route& route) {
  const char* withoutProxy = route.problem.empty() ? "direct" : "invalid";
  return {{"traffic", traffic},
          {"source", std::string(config::nameOf(route.source))},
          {"proxy", route.proxy ? route.proxy->origin() : withoutProxy}};
}

config::ProxyRules rulesOf(const api::Proxy* proxy) {
  if (proxy == nullptr) return {};
  return {proxy->httpsProxy, proxy->httpProxy, proxy->noProxy};
}

std::string describe(http::ProxyRouter& router, const config::ClusterAccess& access) {
  const http::Route api = router.routeTo(access.server, access.proxyUrl);
  const http::Route probes = router.usualRouteForProbes(access.proxyUrl);
  if (api != probes)
    return fmt::format("API requests go {}; probes go {}.", api.text(), probes.text());
  if (api.source == config::ProxySource::None) return {};
  return fmt::format("API requests and probes go {}.", api.text());
}

}  // namespace

Task<void> followOpenShiftProxy(runtime::Caches& caches, api::Snapshot& snapshot,
                                http::ProxyRouter& router) {
  // The merge of the system's roots and spec.trustedCA, which OpenShift has validated.
  api::Table<api::ConfigMap> bundle(
      {api::kConfigMaps, "openshift-config-managed", "trusted-ca-bundle"});
  Signal changed;
  const auto wake = [&](const auto*, const auto*) { changed.notify(); };
  const Subscription proxyWatch = caches.watch(snapshot.proxy, wake);
  Subscription bundleWatch;
  while (true) {
    config::ProxyRules rules = rulesOf(snapshot.proxy.one());
    // The bundle is a quarter of a megabyte, and most clusters have no proxy.
    if (rules.httpsProxy.empty() && rules.httpProxy.empty()) {
      bundleWatch.reset();
    } else if (!bundleWatch) {
      bundleWatch = caches.watch(bundle, wake);
    }
    const api::ConfigMap* trusted = bundle.one();
    router.setOpenShift(
        std::move(rules),
        trusted == nullptr ? "" : std::string(lookUp(trusted->data, "ca-bundle.crt")));
    co_await changed.wait();
  }
}

Subscription reportProxies(metrics::Registry& registry, http::ProxyRouter& router,
                           const kube::ApiTransport& transport) {
  return registry.beforeScrape([&router, &transport, metrics = metrics::ProxyMetrics(registry),
                                shown = std::vector<prometheus::Gauge*>()]() mutable {
    for (prometheus::Gauge* gauge : shown) metrics.info.Remove(gauge);
    const http::Route forProbes = router.usualRouteForProbes(transport.access().proxyUrl);
    shown = {&metrics.info.Add(labelsOf("apiserver", transport.route()), 1.0),
             &metrics.info.Add(labelsOf("probes", forProbes), 1.0)};
    metrics.fallback.Set(transport.fellBack() ? 1 : 0);
  });
}

std::string describeProxies(http::ProxyRouter router, const kube::ApiTransport& transport,
                            const api::Snapshot& snapshot) {
  std::string here = describe(router, transport.access());
  router.setOpenShift(rulesOf(snapshot.proxy.one()), {});
  const std::string inOperator = describe(router, transport.access());
  if (inOperator == here) return here;
  return fmt::format("{} Under `ccmigrate run`: {}", here.empty() ? "None for this command." : here,
                     inOperator);
}

}  // namespace ccmigrate::reconcilers
