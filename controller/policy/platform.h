#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "controller/api/snapshot.h"

// What kind of cluster this is, and how far it has come. OpenShift is read from the tables
// clusterVersion, infrastructure and featureGate; plain Kubernetes from staticPods and nodes.
namespace ccmigrate::policy {

// A minor release of OpenShift or of Kubernetes.
struct Release {
  int major = 0;
  int minor = 0;

  // "4.11.58", "v1.24.16+abc" or "4.14.0-rc.1".
  static std::optional<Release> parse(std::string_view version);
  [[nodiscard]] std::string text() const;
  auto operator<=>(const Release&) const = default;
};

enum class Cloud { Unknown, None, Aws, Azure, Gcp, OpenStack, VSphere, Other };

// What OpenShift's ExternalCloudProvider gate does on a platform and release.
enum class GateEffect {
  // Not OpenShift, or the platform or the version could not be read.
  Unknown,
  NoProvider,
  // This release has only the in-tree provider.
  TooEarly,
  Switches,
  AlreadyExternal,
};

enum class Standing { Unknown, NoProvider, InTree, HalfWay, External };
enum class KubeletMode { Unknown, InTree, External };

struct Platform {
  bool openShift = false;
  Cloud cloud = Cloud::Unknown;
  // For a person: "OpenStack", "BareMetal". Empty when it is unknown.
  std::string name;
  // In full: OpenShift's, or else that of Kubernetes.
  std::string version;
  std::optional<Release> openShiftRelease;
  std::optional<Release> kubernetesRelease;

  GateEffect gateEffect = GateEffect::Unknown;
  // The FeatureGate's spec asks for the gate, or its status has it. The operators act on it soon.
  bool gateOn = false;
  // The first OpenShift release in which the gate works here.
  std::optional<Release> gateFrom;
  // The OpenShift release that makes this platform external without any gate.
  std::optional<Release> externalFrom;

  // The command-line client that remedies name.
  [[nodiscard]] std::string_view client() const { return openShift ? "oc" : "kubectl"; }
};

[[nodiscard]] Platform describePlatform(const api::Snapshot& snapshot);

// Whether this FeatureGate's spec turns the gate on, whatever its status says.
[[nodiscard]] bool asksForGate(const api::FeatureGate& gate, const Platform& platform);

// spec.customNoUpgrade, for the feature set CustomNoUpgrade, that turns the gate on and keeps every
// other gate as it is. Nothing while the gates in force cannot be read, as on 4.14 before the
// FeatureGate's status has this version. Only for a platform whose gate is not on.
[[nodiscard]] std::optional<api::FeatureGate::Gates> gatesWithExternalProvider(
    const api::Snapshot& snapshot);

// Also reads pools, the operators' conditions and machineConfigs, or deployments and daemonSets.
[[nodiscard]] Standing standingOf(const api::Snapshot& snapshot, const Platform& platform);
[[nodiscard]] KubeletMode kubeletModeOf(const api::Snapshot& snapshot, const api::Node& node);

// Whether kubelets may still sign in to the cloud's registry with the instance's credentials.
[[nodiscard]] bool pullsWithCloudCredentials(const Platform& platform);

// "in-tree", "half-way", "external".
std::string_view nameOf(Standing standing);
// "AWS", "vSphere".
std::string_view nameOf(Cloud cloud);
// The value of --cloud-provider, and the scheme of a providerID: "aws", "gce".
std::string_view providerNameOf(Cloud cloud);
Cloud cloudOfProvider(std::string_view providerName);
// The first Kubernetes release without the cloud's in-tree provider.
std::optional<Release> inTreeRemovedIn(Cloud cloud);

}  // namespace ccmigrate::policy
