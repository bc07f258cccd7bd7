// Where a CCM reads the cloud configuration, or a Service, differently from the in-tree provider.

#include <array>

#include "controller/policy/preflight/review.h"

namespace ccmigrate::policy::preflight {
namespace {

bool seesCloudConfig(const Facts& facts, Review& review) {
  if (!facts.cloudConfigs.empty()) return true;
  if (facts.platform.openShift) review.sees(facts.cluster.openShiftCloudConfig);
  review.cannotCheck("the cloud configuration was not found; name it with --cloud-config FILE");
  return false;
}

void judgeForOperator(const Facts& facts, const CloudConfig& config, Review& review) {
  const auto release = facts.platform.openShiftRelease;
  if (release && *release < Release{4, 11}) {
    if (!config.hasSection("loadbalancer") && !config.hasSection("networking")) return;
    return review.report({.severity = Severity::Warning,
                          .object = config.object(),
                          .message = "its [LoadBalancer] and [Networking] settings are lost, since "
                                     "this release gives the CCM a fixed configuration",
                          .remedy = "Upgrade to 4.11 or later first, unless the defaults will do.",
                          .command = "oc adm upgrade"});
  }
  Strings changed;
  for (const auto& [key, stock] : {std::pair{"secret-name", "openstack-credentials"},
                                   {"secret-namespace", "kube-system"},
                                   {"kubeconfig-path", ""}}) {
    if (config.value("global", key) != stock) changed.emplace_back(key);
  }
  if (config.hasSection("global") && !changed.empty()) {
    review.report({.object = config.object(),
                   .message = fmt::format("[Global] departs from the stock {}, so OpenShift's "
                                          "operator refuses to configure the CCM",
                                          join(changed)),
                   .remedy = "Under [Global], restore secret-name = openstack-credentials and "
                             "secret-namespace = kube-system, and remove kubeconfig-path.",
                   .command = editCloudConfig(facts)});
  } else if (config.hasSection("blockstorage")) {
    review.report({.severity = Severity::Info,
                   .object = config.object(),
                   .message = "OpenShift's operator drops [BlockStorage] from the CCM's copy",
                   .remedy = "Nothing: volumes belong to the Cinder CSI driver."});
  }
}

void judgeForUpstream(const CloudConfig& config, Review& review) {
  Strings legacy;
  for (const auto* key : {"secret-name", "secret-namespace", "kubeconfig-path"}) {
    if (!config.value("global", key).empty()) legacy.emplace_back(key);
  }
  if (legacy.empty()) return;
  const bool hasOwn = !config.value("global", "auth-url").empty() ||
                      lowerCase(config.value("global", "use-clouds")) == "true";
  review.report({.severity = hasOwn ? Severity::Warning : Severity::Blocker,
                 .object = config.object(),
                 .message = fmt::format("[Global] has {}, which the CCM ignores", join(legacy)),
                 .remedy = "Put auth-url and the credentials under [Global], or mount clouds.yaml "
                           "and set use-clouds = true and clouds-file."});
}

void cloudConfigLegacyKeys(const Facts& facts, Review& review) {
  if (!runsOn({Cloud::OpenStack}, facts, review) || !seesCloudConfig(facts, review)) return;
  for (const CloudConfig& config : facts.cloudConfigs) {
    if (operatorOwnsCcm(facts)) {
      judgeForOperator(facts, config, review);
    } else {
      judgeForUpstream(config, review);
    }
  }
}

bool isMounted(std::string_view file, const api::Container& container) {
  return std::ranges::any_of(container.mountPaths, [&](std::string_view mount) {
    while (mount.ends_with('/')) mount.remove_suffix(1);
    return file.starts_with(mount) && (file.size() == mount.size() || file[mount.size()] == '/');
  });
}

void ccmCaMissing(const Facts& facts, Review& review) {
  if (!runsOn({Cloud::OpenStack, Cloud::VSphere}, facts, review) || !seesCcm(facts, review)) return;
  if (operatorOwnsCcm(facts)) return review.doesNotApply("OpenShift's operator mounts the CA");
  if (!seesCloudConfig(facts, review)) return;
  for (const Manager& ccm : facts.ccms) {
    Strings missing;
    for (const CloudConfig& config : facts.cloudConfigs) {
      for (const auto* key : {"ca-file", "cafile"}) {
        for (const std::string& file : config.values("", key)) {
          if (!isMounted(file, ccm.container) && !contains(missing, file)) missing.push_back(file);
        }
      }
    }
    if (missing.empty()) continue;
    review.report({.object = ccm.object(),
                   .message = fmt::format("the cloud configuration's ca-file {} is under none of "
                                          "its mounts",
                                          joinSome(missing)),
                   .remedy = "Mount the CA at that path, or put it beside the configuration in its "
                             "Secret and change ca-file."});
  }
}

constexpr std::string_view kProbePath =
    "service.beta.kubernetes.io/azure-load-balancer-health-probe-request-path";

bool probeTurnsHttp(const api::Service& service, const api::Service::Port& port) {
  const auto setting = [&](std::string_view name) {
    return lowerCase(
        lookUp(service.cloudAnnotations, fmt::format("service.beta.kubernetes.io/{}", name)));
  };
  const auto portSetting = [&](std::string_view name) {
    return setting(fmt::format("port_{}_{}", port.port, name));
  };
  const std::string protocol = lowerCase(port.appProtocol);
  return (protocol == "http" || protocol == "https") &&
         !service.cloudAnnotations.contains(kProbePath) &&
         portSetting("health-probe_request-path").empty() &&
         portSetting("health-probe_protocol") != "tcp" &&
         setting("azure-load-balancer-health-probe-protocol") != "tcp";
}

void azureProbePath(const Facts& facts, Review& review) {
  if (!runsOn({Cloud::Azure}, facts, review) || !review.sees(facts.cluster.services)) return;
  for (const auto& [key, service] : facts.cluster.services.objects) {
    // With local traffic the balancer probes kube-proxy instead.
    if (service.type != "LoadBalancer" || service.localTraffic) continue;
    Strings ports;
    for (const api::Service::Port& port : service.ports) {
      if (probeTurnsHttp(service, port)) ports.push_back(std::to_string(port.port));
    }
    if (ports.empty()) continue;
    review.report(
        {.object = "service/" + key,
         .message =
             fmt::format("port {} has an HTTP appProtocol, and no probe path", joinSome(ports)),
         .remedy = "Name a path that answers 200; most ingress controllers have /healthz.",
         .command = commandOn(facts, "annotate", "service", service.meta,
                              fmt::format("{}=/healthz", kProbePath))});
  }
}

// The CCM's own, which can be newer than the cluster's.
std::optional<Release> ccmRelease(const Facts& facts) {
  for (const Manager& ccm : facts.ccms) {
    const std::string image = ccm.container.image.substr(0, ccm.container.image.find('@'));
    if (const auto release = Release::parse(image.substr(image.rfind(':') + 1))) return release;
  }
  return facts.platform.kubernetesRelease;
}

void azureVmType(const Facts& facts, Review& review) {
  if (!runsOn({Cloud::Azure}, facts, review)) return;
  if (operatorOwnsCcm(facts)) return review.doesNotApply("OpenShift's operator sets vmType");
  if (!seesNodes(facts, review)) return;
  const bool hasScaleSet = std::ranges::any_of(facts.hosts, [](const Host& host) {
    return lowerCase(host.node.providerId).find("/virtualmachinescalesets/") != std::string::npos;
  });
  if (hasScaleSet || !seesCloudConfig(facts, review)) return;
  const auto release = ccmRelease(facts);
  for (const CloudConfig& config : facts.cloudConfigs) {
    if (!config.value("", "vmtype").empty()) continue;
    review.report(
        {.severity = release && *release < Release{1, 28} ? Severity::Warning : Severity::Blocker,
         .object = config.object(),
         .message =
             "it has no vmType, which from CCM 1.28 means vmss, and no node is in a scale set",
         .remedy = R"(Add "vmType": "standard" to the cloud configuration.)"});
  }
}

constexpr std::array<Rule, 4> kCloudRules{{
    {"cloud-config-legacy-keys", "The OpenStack CCM gets no configuration, or no credentials.",
     "On OpenShift, `[Global]` departs from the stock `secret-name`, `secret-namespace` or "
     "`kubeconfig-path`, or settings are dropped. Elsewhere it has any of the three.",
     "blocker; warning beside other credentials, and for settings that OpenShift 4.10 drops; info "
     "for `[BlockStorage]`",
     cloudConfigLegacyKeys},
    {"ccm-ca-missing", "The CCM cannot verify the cloud's certificate, and crashes in a loop.",
     "The cloud configuration's `ca-file` is under none of the CCM's mounts.", "blocker",
     ccmCaMissing},
    {"azure-probe-path",
     "The load balancer's probe turns from TCP to HTTP, fails, and takes the Service down.",
     "A LoadBalancer Service with cluster-wide traffic has a port whose `appProtocol` is http or "
     "https, and no annotation gives the probe a path or keeps it TCP.",
     "blocker", azureProbePath},
    {"azure-vm-type", "The CCM takes plain virtual machines for members of scale sets.",
     "The cloud configuration has no `vmType`, and no providerID names a scale set.",
     "blocker from CCM 1.28; warning before", azureVmType},
}};

}  // namespace

std::span<const Rule> cloudRules() { return kCloudRules; }

}  // namespace ccmigrate::policy::preflight
