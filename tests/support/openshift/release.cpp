#include "tests/support/openshift/release.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

namespace ccmigrate::testing {
namespace {

constexpr int kNever = 1000;

struct Span {
  std::string_view name;
  // The first minor release in which the gate works, and the first that does not ask it.
  int gatedFrom;
  int externalFrom;
};
constexpr auto kPlatforms = std::to_array<Span>(
    {{"OpenStack", 9, 12}, {"VSphere", 10, 13}, {"AWS", 9, 14}, {"Azure", 9, 16}, {"GCP", 10, 16}});

struct KnownGate {
  const char* name;
  int defaultFrom;
};
constexpr auto kKnownGates = std::to_array<KnownGate>({{"BuildCSIVolumes", 14},
                                                       {"CloudDualStackNodeIPs", 14},
                                                       {"ExternalCloudProvider", 15},
                                                       {"ExternalCloudProviderAzure", 14},
                                                       {"ExternalCloudProviderExternal", 14},
                                                       {"ExternalCloudProviderGCP", 15},
                                                       {"GatewayAPI", kNever}});

Strings enabledGates(JsonView spec, int minor) {
  const bool custom = spec["featureSet"].text() == "CustomNoUpgrade";
  const bool preview = spec["featureSet"].text() == "TechPreviewNoUpgrade";
  Strings enabled = custom ? spec["customNoUpgrade"]["enabled"].strings() : Strings{};
  for (const KnownGate& gate : kKnownGates) {
    // Before 4.16 a custom set replaces the defaults.
    const bool byDefault = minor >= gate.defaultFrom && (!custom || minor >= 16);
    if ((preview || byDefault) && !contains(enabled, gate.name)) enabled.emplace_back(gate.name);
  }
  const Strings disabled = custom ? spec["customNoUpgrade"]["disabled"].strings() : Strings{};
  std::erase_if(enabled, [&](const std::string& name) { return contains(disabled, name); });
  return enabled;
}

}  // namespace

Release::Release(std::string platformType, std::string fullVersion)
    : platform(std::move(platformType)),
      version(std::move(fullVersion)),
      minor(static_cast<int>(parseInteger(split(version, '.').at(1)).value())) {}

std::string Release::provider() const { return lowerCase(platform); }

std::string Release::providerId(const std::string& node, int number) const {
  const std::string uuid = fmt::format("5e1f0000-0000-4000-8000-{:012}", number);
  if (platform == "OpenStack") return "openstack:///" + uuid;
  if (platform == "VSphere") return "vsphere://" + uuid;
  if (platform == "AWS") return fmt::format("aws:///us-east-1a/i-{:017x}", number);
  if (platform == "GCP") return "gce://project/us-east1-b/" + node;
  if (platform != "Azure") return {};
  return fmt::format(
      "azure:///subscriptions/{}/resourceGroups/group/providers/Microsoft.Compute/virtualMachines/"
      "{}",
      uuid, node);
}

std::string Release::kubeletVersion() const { return fmt::format("v1.{}.6", minor + 13); }

Json Release::gatesInForce(JsonView spec) const {
  Json entry =
      Json::object({{"version", version}, {"enabled", Json::array()}, {"disabled", Json::array()}});
  const Strings enabled = enabledGates(spec, minor);
  for (const std::string& name : enabled) entry.child("enabled").addItem().set("name", name);
  for (const KnownGate& gate : kKnownGates) {
    if (!contains(enabled, gate.name)) entry.child("disabled").addItem().set("name", gate.name);
  }
  return entry;
}

bool Release::wantsCcm(JsonView gateSpec) const {
  const auto* span = std::ranges::find(kPlatforms, platform, &Span::name);
  if (span == kPlatforms.end() || minor < span->gatedFrom) return false;
  const Strings enabled = enabledGates(gateSpec, minor);
  return minor >= span->externalFrom || contains(enabled, "ExternalCloudProvider") ||
         (publishesGates() && contains(enabled, "ExternalCloudProvider" + platform));
}

}  // namespace ccmigrate::testing
