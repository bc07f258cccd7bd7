#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/unit/preflight/cluster.h"

namespace ccmigrate::testing {
namespace {

using policy::GateEffect;
using policy::Standing;
using Gates = api::FeatureGate::Gates;

std::string gate(std::string_view fields) {
  return fmt::format("---\n{{kind: FeatureGate, name: cluster, {}}}\n", fields);
}

std::string custom(std::string_view lists) {
  return gate(fmt::format("spec: {{featureSet: CustomNoUpgrade, customNoUpgrade: {{{}}}}}", lists));
}

policy::Platform platformOf(const std::string& cluster, const std::string& changes = "") {
  api::Snapshot snapshot;
  load(snapshot, cluster, changes);
  return policy::describePlatform(snapshot);
}

TEST(Platform, KnowsWhatTheGateDoesInEachRelease) {
  // From 4.8 to 4.16: in-tree only, gated, external, no provider.
  const StringMap effects{{"OpenStack", "IGGGEEEEE"}, {"VSphere", "IIGGGEEEE"},
                          {"AWS", "IGGGGGEEE"},       {"Azure", "IGGGGGEEE"},
                          {"GCP", "IIGGGGGEE"},       {"IBMCloud", "EEEEEEEEE"},
                          {"BareMetal", "NNNNNNNNN"}, {"External", "NNNNNNNNN"}};
  for (const auto& [type, expected] : effects) {
    std::string found;
    for (int minor = 8; minor <= 16; ++minor) {
      const auto effect =
          platformOf(openShiftOn(type, fmt::format("4.{}.0-rc.1", minor))).gateEffect;
      found += "?NIGE"[static_cast<size_t>(effect)];
    }
    EXPECT_EQ(found, expected) << type;
  }
  EXPECT_EQ(platformOf(openShiftOn("Azure"),
                       "{kind: Infrastructure, name: cluster, status: "
                       "{platformStatus: {azure: {cloudName: AzureStackCloud}}}}")
                .gateEffect,
            GateEffect::AlreadyExternal);
}

TEST(Platform, ReadsBothFormsOfTheGate) {
  const auto inStatus = [](const std::string& version) {
    return gate("status: {featureGates: [{version: " + version +
                ", enabled: [{name: ExternalCloudProviderGCP}]}]}");
  };
  const std::vector<std::tuple<std::string, std::string, bool>> cases{
      {"4.13.1", "", false},
      {"4.13.1", gate("spec: {featureSet: TechPreviewNoUpgrade}"), true},
      {"4.13.1", custom("enabled: [ExternalCloudProvider]"), true},
      {"4.13.1", custom("enabled: [ExternalCloudProvider], disabled: [ExternalCloudProvider]"),
       false},
      {"4.13.1", gate("spec: {customNoUpgrade: {enabled: [ExternalCloudProvider]}}"), false},
      {"4.13.1", custom("enabled: [ExternalCloudProviderGCP]"), false},
      {"4.14.1", custom("enabled: [ExternalCloudProviderGCP]"), true},
      {"4.14.1", inStatus("4.14.1"), true},
      {"4.14.1", inStatus("4.15.0"), false},
  };
  for (const auto& [version, changes, on] : cases) {
    EXPECT_EQ(platformOf(openShiftOn("GCP", version), changes).gateOn, on) << version << changes;
  }
}

TEST(Platform, TurnsTheGateOnAndKeepsTheOthers) {
  const std::string on = "ExternalCloudProvider";
  const std::vector<std::tuple<std::string, std::string, std::optional<Gates>>> cases{
      {"4.11.1", "", Gates{{on}}},
      {"4.11.1", custom("enabled: [A], disabled: [B, ExternalCloudProvider]"),
       Gates{{"A", on}, {"B"}}},
      {"4.11.1", gate("spec: {featureSet: LatencySensitive}"), Gates{{"TopologyManager", on}}},
      {"4.13.1", "", Gates{{on}, {"RetroactiveDefaultStorageClass"}}},
      {"4.14.1", "", std::nullopt},
      {"4.14.1",
       gate("status: {featureGates: [{version: 4.14.1, enabled: [{name: A}], disabled: "
            "[{name: B}, {name: ExternalCloudProviderGCP}]}]}"),
       Gates{{"A", on, "ExternalCloudProviderGCP"}, {"B"}}},
  };
  for (const auto& [version, changes, expected] : cases) {
    api::Snapshot snapshot;
    load(snapshot, openShiftOn("GCP", version), changes);
    EXPECT_EQ(policy::gatesWithExternalProvider(snapshot), expected) << version << changes;
  }
}

TEST(Platform, SaysWhereTheClusterStands) {
  const std::string on = custom("enabled: [ExternalCloudProvider]");
  const std::string owned = on +
                            "---\n{kind: ClusterOperator, name: cloud-controller-manager, status: "
                            "{conditions: [{type: CloudControllerOwner, status: 'True'}]}}\n";
  const std::string inTreeKubelet = R"(---
{kind: Node, name: worker-0, metadata: {annotations: {machineconfiguration.openshift.io/state: Done,
 machineconfiguration.openshift.io/currentConfig: old}}}
---
{kind: MachineConfig, name: old, spec: {config: {systemd: {units: [{name: kubelet.service,
 contents: "kubelet \\\n --cloud-provider=aws \\\n --v=2"}]}}}})";
  const std::string noCcm = "---\n{kind: DaemonSet, name: ccm, spec: null}\n";
  const std::string external =
      "---\n{kind: Pod, name: kcm, spec: {containers: [{name: "
      "kube-controller-manager, args: [--cloud-provider=external]}]}}\n";
  const std::vector<std::tuple<std::string, std::string, Standing>> cases{
      {openShiftOn("AWS"), "", Standing::InTree},
      {openShiftOn("AWS"), on, Standing::HalfWay},
      {openShiftOn("AWS"), owned + inTreeKubelet, Standing::HalfWay},
      {openShiftOn("AWS"), owned, Standing::External},
      {openShiftOn("AWS", "4.14.0"), "", Standing::External},
      {openShiftOn("None"), "", Standing::NoProvider},
      {kubernetesOn("aws"), noCcm, Standing::InTree},
      {kubernetesOn("aws"), "", Standing::HalfWay},
      {kubernetesOn("aws"), external + noCcm, Standing::HalfWay},
      {kubernetesOn("aws"), external, Standing::External},
  };
  for (const auto& [cluster, changes, expected] : cases) {
    api::Snapshot snapshot;
    load(snapshot, cluster, changes);
    EXPECT_EQ(standingOf(snapshot, policy::describePlatform(snapshot)), expected) << changes;
  }
}

TEST(Flags, ReadACommandLineInsideAScript) {
  const policy::Flags flags(
      {"/bin/bash", "-c",
       "set -e\nexec ccm \\\n  --v 2 --leader-elect \\\n --cluster_name=\"a\" "
       "--profiling=false --controllers=* --controllers=-node-route-controller"});
  EXPECT_EQ(flags.value("v"), "2");
  EXPECT_EQ(flags.value("cluster-name"), "a");
  EXPECT_EQ(flags.value("cloud-config"), std::nullopt);
  EXPECT_TRUE(flags.isOn("leader-elect"));
  EXPECT_FALSE(flags.isOn("profiling", true));
  EXPECT_FALSE(flags.runsController("route"));
  EXPECT_TRUE(flags.runsController("service"));
}

}  // namespace
}  // namespace ccmigrate::testing
