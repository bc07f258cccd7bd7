#include "controller/policy/platform.h"

#include <array>

#include <fmt/core.h>

#include "controller/policy/managers.h"

namespace ccmigrate::policy {
namespace {

constexpr std::string_view kGate = "ExternalCloudProvider";
// From here on the FeatureGate's status says what is in force.
constexpr Release kGatesInStatus{4, 14};
// OpenShift 4.N is Kubernetes 1.(N + 13).
constexpr int kMinorOffset = 13;

struct CloudFacts {
  Cloud cloud;
  std::string_view name;
  std::string_view openShiftType;
  std::string_view provider;
  Release gateFrom;
  Release externalFrom;
  Release removedIn;
  // On 4.14 and 4.15, which take this or the general gate.
  std::string_view ownGate;
};

constexpr std::array<CloudFacts, 5> kClouds{{
    {Cloud::Aws, "AWS", "AWS", "aws", {4, 9}, {4, 14}, {1, 27}},
    {Cloud::Azure,
     "Azure",
     "Azure",
     "azure",
     {4, 9},
     {4, 14},
     {1, 30},
     "ExternalCloudProviderAzure"},
    {Cloud::Gcp, "GCP", "GCP", "gce", {4, 10}, {4, 15}, {1, 31}, "ExternalCloudProviderGCP"},
    {Cloud::OpenStack, "OpenStack", "OpenStack", "openstack", {4, 9}, {4, 12}, {1, 26}},
    {Cloud::VSphere, "vSphere", "VSphere", "vsphere", {4, 10}, {4, 13}, {1, 30}},
}};

template <class Field, class Value>
const CloudFacts* findCloud(Field CloudFacts::* field, const Value& value) {
  const auto* found = std::ranges::find(kClouds, value, field);
  return found == kClouds.end() ? nullptr : found;
}

bool listsGate(const api::FeatureGate::Gates& gates, std::string_view ownGate) {
  const auto on = [&](std::string_view gate) {
    return contains(gates.enabled, gate) && !contains(gates.disabled, gate);
  };
  return on(kGate) || (!ownGate.empty() && on(ownGate));
}

std::string_view ownGateOf(const Platform& platform) {
  const CloudFacts* facts = findCloud(&CloudFacts::cloud, platform.cloud);
  return facts != nullptr && platform.openShiftRelease >= kGatesInStatus ? facts->ownGate : "";
}

bool gateIsOn(const api::FeatureGate& gate, const Platform& platform) {
  const auto inForce = gate.inForce.find(platform.version);
  return asksForGate(gate, platform) ||
         (inForce != gate.inForce.end() && listsGate(inForce->second, ownGateOf(platform)));
}

// Platforms that never had an in-tree provider on OpenShift.
bool bornExternal(const api::Infrastructure& infrastructure) {
  constexpr std::array kTypes{"AlibabaCloud", "IBMCloud", "KubeVirt", "Nutanix", "PowerVS"};
  return contains(kTypes, infrastructure.platform) || infrastructure.externalCcm ||
         infrastructure.azureCloudName == "AzureStackCloud";
}

void describeInfrastructure(const api::Infrastructure& infrastructure, Platform& platform) {
  const CloudFacts* facts = findCloud(&CloudFacts::openShiftType, infrastructure.platform);
  platform.name = facts != nullptr ? facts->name : infrastructure.platform;
  if (bornExternal(infrastructure)) {
    platform.cloud = facts != nullptr ? facts->cloud : Cloud::Other;
    platform.gateEffect = GateEffect::AlreadyExternal;
  } else if (facts == nullptr) {
    platform.cloud = Cloud::None;
    platform.gateEffect = GateEffect::NoProvider;
  } else {
    platform.cloud = facts->cloud;
    platform.gateFrom = facts->gateFrom;
    platform.externalFrom = facts->externalFrom;
    if (const auto release = platform.openShiftRelease) {
      platform.gateEffect = *release < facts->gateFrom       ? GateEffect::TooEarly
                            : *release < facts->externalFrom ? GateEffect::Switches
                                                             : GateEffect::AlreadyExternal;
    }
  }
}

void describeOpenShift(const api::Snapshot& snapshot, Platform& platform) {
  if (const auto* version = snapshot.clusterVersion.one()) {
    platform.version = version->version;
    platform.openShiftRelease = Release::parse(version->version);
  }
  if (platform.openShiftRelease) {
    platform.kubernetesRelease = Release{1, platform.openShiftRelease->minor + kMinorOffset};
  }
  const auto* infrastructure = snapshot.infrastructure.one();
  if (infrastructure != nullptr && !infrastructure->platform.empty()) {
    describeInfrastructure(*infrastructure, platform);
  }
  if (const auto* gate = snapshot.featureGate.one()) platform.gateOn = gateIsOn(*gate, platform);
}

// Empty when no Node has a providerID with a scheme.
std::string commonestScheme(const api::Snapshot& snapshot) {
  std::map<std::string_view, size_t> counts;
  for (const auto& [name, node] : snapshot.nodes.objects) {
    const size_t end = node.providerId.find("://");
    if (end != std::string::npos) ++counts[std::string_view(node.providerId).substr(0, end)];
  }
  const auto most = std::ranges::max_element(counts, {}, [](const auto& c) { return c.second; });
  return most == counts.end() ? "" : std::string(most->first);
}

void describeProvider(const api::Snapshot& snapshot, Platform& platform) {
  const std::vector<Manager> kcms = kubeControllerManagers(snapshot);
  std::string provider;
  bool external = false;
  for (const auto& managers : {kcms, cloudControllerManagers(snapshot)}) {
    for (const Manager& manager : managers) {
      const std::string given = manager.flags.value("cloud-provider").value_or("");
      external = external || given == "external";
      if (provider.empty() && given != "external") provider = given;
    }
  }
  if (provider.empty()) provider = commonestScheme(snapshot);
  if (provider.empty()) {
    if (!kcms.empty() && !external) platform.cloud = Cloud::None;
    return;
  }
  platform.cloud = cloudOfProvider(provider);
  platform.name = platform.cloud == Cloud::Other ? provider : nameOf(platform.cloud);
}

// The control plane's version, which no kubelet may exceed.
std::string kubernetesVersion(const api::Snapshot& snapshot) {
  for (const Manager& kcm : kubeControllerManagers(snapshot)) {
    const std::string image = kcm.container.image.substr(0, kcm.container.image.find('@'));
    std::string tag = image.substr(image.rfind(':') + 1);
    if (Release::parse(tag)) return tag;
  }
  std::string newest;
  for (const auto& [name, node] : snapshot.nodes.objects) {
    if (node.kubeletVersion != newest &&
        Release::parse(node.kubeletVersion) > Release::parse(newest)) {
      newest = node.kubeletVersion;
    }
  }
  return newest;
}

bool isOpenShift(const api::Snapshot& snapshot) {
  if (snapshot.clusterVersion.one() != nullptr || snapshot.infrastructure.one() != nullptr) {
    return true;
  }
  // Those two may be forbidden, or missing from a dump.
  return !snapshot.clusterVersion.complete() &&
         std::ranges::any_of(snapshot.nodes.objects, [](const auto& entry) {
           return !entry.second.config.current.empty();
         });
}

Standing openShiftStanding(const api::Snapshot& snapshot, const Platform& platform) {
  if (platform.gateEffect == GateEffect::Unknown) return Standing::Unknown;
  if (platform.gateEffect == GateEffect::NoProvider) return Standing::NoProvider;
  if (platform.gateEffect == GateEffect::TooEarly) return Standing::InTree;
  if (platform.gateEffect == GateEffect::AlreadyExternal) return Standing::External;
  if (snapshot.featureGate.one() == nullptr) return Standing::Unknown;
  if (!platform.gateOn) return Standing::InTree;

  // 4.9 has no handshake.
  const auto* ccmOperator = snapshot.clusterOperators.find("cloud-controller-manager");
  const bool handedOver =
      platform.openShiftRelease == Release{4, 9} ||
      (ccmOperator != nullptr &&
       api::statusOf(ccmOperator->conditions, "CloudControllerOwner") == api::Truth::True);
  const bool poolsPending = std::ranges::any_of(snapshot.pools.objects, [](const auto& entry) {
    return entry.second.machineCount > 0 && entry.second.current != entry.second.target;
  });
  const bool kubeletsPending = std::ranges::any_of(snapshot.nodes.objects, [&](const auto& entry) {
    return kubeletModeOf(snapshot, entry.second) == KubeletMode::InTree;
  });
  if (poolsPending || kubeletsPending) return Standing::HalfWay;
  if (!snapshot.pools.complete() || !snapshot.clusterOperators.complete()) return Standing::Unknown;
  return handedOver ? Standing::External : Standing::HalfWay;
}

Standing kubernetesStanding(const api::Snapshot& snapshot, const Platform& platform) {
  const std::vector<Manager> kcms = kubeControllerManagers(snapshot);
  const bool hasCcm = !cloudControllerManagers(snapshot).empty();
  if (kcms.empty()) {
    const auto removed = inTreeRemovedIn(platform.cloud);
    return removed && platform.kubernetesRelease >= removed ? Standing::External
                                                            : Standing::Unknown;
  }
  const auto inTree = std::ranges::count_if(kcms, [](const Manager& kcm) {
    const std::string provider = kcm.flags.value("cloud-provider").value_or("");
    return !provider.empty() && provider != "external";
  });
  if (inTree > 0) {
    return hasCcm || std::cmp_less(inTree, kcms.size()) ? Standing::HalfWay : Standing::InTree;
  }
  if (hasCcm) return Standing::External;
  if (!snapshot.deployments.complete() || !snapshot.daemonSets.complete()) return Standing::Unknown;
  const bool awaitsCcm = std::ranges::any_of(
      kcms, [](const Manager& kcm) { return kcm.flags.value("cloud-provider") == "external"; });
  return awaitsCcm ? Standing::HalfWay : Standing::NoProvider;
}

}  // namespace

std::optional<Release> Release::parse(std::string_view version) {
  if (version.starts_with('v')) version.remove_prefix(1);
  const auto parts = split(version.substr(0, version.find_first_of("-+")), '.');
  if (parts.size() < 2) return std::nullopt;
  const auto first = parseInteger(parts[0]);
  const auto second = parseInteger(parts[1]);
  if (!first || !second || *first > 999 || *second > 999) return std::nullopt;
  return Release{static_cast<int>(*first), static_cast<int>(*second)};
}

std::string Release::text() const { return fmt::format("{}.{}", major, minor); }

Platform describePlatform(const api::Snapshot& snapshot) {
  Platform platform{.openShift = isOpenShift(snapshot)};
  if (platform.openShift) describeOpenShift(snapshot, platform);
  if (platform.cloud == Cloud::Unknown) describeProvider(snapshot, platform);
  if (!platform.kubernetesRelease) {
    const std::string version = kubernetesVersion(snapshot);
    platform.kubernetesRelease = Release::parse(version);
    if (!platform.openShift) platform.version = version;
  }
  return platform;
}

bool asksForGate(const api::FeatureGate& gate, const Platform& platform) {
  return gate.featureSet == "TechPreviewNoUpgrade" ||
         (gate.featureSet == "CustomNoUpgrade" && listsGate(gate.custom, ownGateOf(platform)));
}

std::optional<api::FeatureGate::Gates> gatesWithExternalProvider(const api::Snapshot& snapshot) {
  const Platform platform = describePlatform(snapshot);
  const auto* gate = snapshot.featureGate.one();
  if (gate == nullptr || !platform.openShiftRelease) return std::nullopt;

  api::FeatureGate::Gates gates;
  if (gate->featureSet == "CustomNoUpgrade") {
    gates = gate->custom;
  } else if (platform.openShiftRelease >= kGatesInStatus) {
    // CustomNoUpgrade turns off every gate that it does not list.
    const auto inForce = gate->inForce.find(platform.version);
    if (inForce == gate->inForce.end()) return std::nullopt;
    gates = inForce->second;
  } else if (gate->featureSet == "LatencySensitive") {
    gates.enabled = {"TopologyManager"};
  } else if (gate->featureSet == "IPv6DualStackNoUpgrade") {
    gates.enabled = {"IPv6DualStack"};
  }
  // Before 4.14 CustomNoUpgrade drops the release's defaults for those of Kubernetes. They differ
  // in this gate, and in CSI migration, which volumes need once kubelets have no provider.
  if (gate->featureSet != "CustomNoUpgrade" && platform.openShiftRelease == Release{4, 13}) {
    gates.disabled = {"RetroactiveDefaultStorageClass"};
  }
  for (const std::string_view name : {kGate, ownGateOf(platform)}) {
    std::erase(gates.disabled, name);
    if (!name.empty() && !contains(gates.enabled, name)) gates.enabled.emplace_back(name);
  }
  return gates;
}

Standing standingOf(const api::Snapshot& snapshot, const Platform& platform) {
  return platform.openShift ? openShiftStanding(snapshot, platform)
                            : kubernetesStanding(snapshot, platform);
}

KubeletMode kubeletModeOf(const api::Snapshot& snapshot, const api::Node& node) {
  const auto* config = snapshot.machineConfigs.find(node.config.current);
  if (config != nullptr && node.config.state == "Done" && !config->kubeletCloudProvider.empty()) {
    return config->kubeletCloudProvider == "external" ? KubeletMode::External : KubeletMode::InTree;
  }
  return node.hasTaint(api::kUninitializedTaint) ? KubeletMode::External : KubeletMode::Unknown;
}

bool pullsWithCloudCredentials(const Platform& platform) {
  if (platform.cloud == Cloud::Aws) return platform.kubernetesRelease < Release{1, 27};
  return (platform.cloud == Cloud::Azure || platform.cloud == Cloud::Gcp) &&
         platform.kubernetesRelease < Release{1, 29};
}

std::string_view nameOf(Standing standing) {
  constexpr std::array kNames{"unknown", "no cloud provider", "in-tree", "half-way", "external"};
  return kNames.at(static_cast<size_t>(standing));
}

std::string_view nameOf(Cloud cloud) {
  const CloudFacts* facts = findCloud(&CloudFacts::cloud, cloud);
  return facts != nullptr ? facts->name : "";
}

std::string_view providerNameOf(Cloud cloud) {
  const CloudFacts* facts = findCloud(&CloudFacts::cloud, cloud);
  return facts != nullptr ? facts->provider : "";
}

Cloud cloudOfProvider(std::string_view providerName) {
  const CloudFacts* facts = findCloud(&CloudFacts::provider, providerName);
  return facts != nullptr ? facts->cloud : Cloud::Other;
}

std::optional<Release> inTreeRemovedIn(Cloud cloud) {
  const CloudFacts* facts = findCloud(&CloudFacts::cloud, cloud);
  return facts != nullptr ? std::optional(facts->removedIn) : std::nullopt;
}

}  // namespace ccmigrate::policy
