#include "controller/cli/apply/workload_proxy.h"

#include <array>

#include "controller/base/file.h"
#include "controller/base/yaml.h"
#include "controller/cli/optional_read.h"
#include "controller/kube/client.h"

namespace ccmigrate::apply {
namespace {

using cli::readIfAllowed;

// The most that a ConfigMap holds.
constexpr size_t kMostBundleBytes = size_t{1} << 20;
// A CCM asks the link-local address about its own machine, which no proxy can do for it.
constexpr std::array kLocalNames{"localhost",       "127.0.0.1", "::1",
                                 "169.254.169.254", ".svc",      ".cluster.local"};

void append(Strings& to, const Strings& more) { to.insert(to.end(), more.begin(), more.end()); }

// The names and ranges by which pods reach their own cluster.
Task<Strings> clusterRanges(kube::Client& client) {
  Strings ranges(kLocalNames.begin(), kLocalNames.end());
  const Json api = co_await readIfAllowed(client, "/api/v1/namespaces/default/services/kubernetes");
  append(ranges, api["spec"]["clusterIPs"].strings());
  const Json cidrs = co_await readIfAllowed(client, "/apis/networking.k8s.io/v1/servicecidrs");
  for (const JsonView cidr : cidrs["items"].items())
    append(ranges, cidr["spec"]["cidrs"].strings());

  Strings pods;
  const Json network =
      co_await readIfAllowed(client, "/apis/config.openshift.io/v1/networks/cluster");
  append(ranges, network["status"]["serviceNetwork"].strings());
  for (const JsonView entry : network["status"]["clusterNetwork"].items()) {
    pods.push_back(entry["cidr"].string());
  }
  const Json kubeadm =
      co_await readIfAllowed(client, "/api/v1/namespaces/kube-system/configmaps/kubeadm-config");
  for (const Document& document :
       parseDocuments(kubeadm["data"]["ClusterConfiguration"].string(), "kubeadm-config")) {
    const JsonView networking = document.root["networking"];
    for (const auto range : split(networking["podSubnet"].text(), ',')) pods.emplace_back(range);
    for (const auto range : split(networking["serviceSubnet"].text(), ','))
      ranges.emplace_back(range);
    if (networking["dnsDomain"].exists()) ranges.push_back("." + networking["dnsDomain"].string());
  }
  // The last resort, since every new Node then changes the workloads at the next run.
  if (pods.empty()) {
    const Json nodes = co_await readIfAllowed(client, "/api/v1/nodes");
    for (const JsonView node : nodes["items"].items())
      append(pods, node["spec"]["podCIDRs"].strings());
  }
  append(ranges, pods);
  co_return ranges;
}

WorkloadProxy choose(const config::ProxySources& sources) {
  WorkloadProxy proxy;
  if (sources.settings.direct) return proxy;
  for (const auto* rules : {&sources.settings.rules, &sources.environment, &sources.openShift}) {
    const bool decides = (proxy.httpProxy.empty() && !rules->httpProxy.empty()) ||
                         (proxy.httpsProxy.empty() && !rules->httpsProxy.empty());
    if (!decides && rules != &sources.settings.rules) continue;
    if (proxy.httpProxy.empty()) proxy.httpProxy = rules->httpProxy;
    if (proxy.httpsProxy.empty()) proxy.httpsProxy = rules->httpsProxy;
    for (const auto entry : split(rules->noProxy, ',')) proxy.noProxy.emplace_back(trim(entry));
  }
  return proxy;
}

}  // namespace

Task<WorkloadProxy> findWorkloadProxy(kube::Client& client, config::ProxySources sources) {
  const Json cluster =
      co_await readIfAllowed(client, "/apis/config.openshift.io/v1/proxies/cluster");
  const JsonView status = cluster["status"];
  sources.openShift = {status["httpsProxy"].string(), status["httpProxy"].string(),
                       status["noProxy"].string()};
  WorkloadProxy proxy = choose(sources);
  if (proxy.httpProxy.empty() && proxy.httpsProxy.empty()) {
    throw Error(
        "--inject-proxy found no proxy; name one in HTTPS_PROXY, the settings file or OpenShift's "
        "proxy/cluster");
  }
  const Strings ranges = co_await clusterRanges(client);
  append(proxy.noProxy, ranges);

  if (!sources.settings.caFile.empty()) {
    proxy.trustBundle = readFile(sources.settings.caFile, kMostBundleBytes) + "\n";
  }
  if (!cluster["spec"]["trustedCA"]["name"].text().empty()) {
    const auto bundle = co_await client.get(
        "/api/v1/namespaces/openshift-config-managed/configmaps/trusted-ca-bundle");
    if (bundle) proxy.trustBundle += (*bundle)["data"]["ca-bundle.crt"].text();
  }
  co_return proxy;
}

}  // namespace ccmigrate::apply
