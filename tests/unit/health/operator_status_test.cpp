#include "controller/policy/operator_status.h"

#include <gmock/gmock.h>

#include "controller/api/cluster_operator.h"
#include "controller/base/json.h"

namespace ccmigrate::policy {
namespace {

using api::Availability;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr WallTime kNow{1000s};

struct OperatorConditions : ::testing::Test {
  OperatorConditions() { nodes.availability = pools.availability = Availability::Synced; }

  // "True AsExpected message".
  std::string condition(std::string_view type) {
    current = operatorConditions(facts, current, kNow);
    const api::Condition& found = *findCondition(current, type);
    return std::string(
        trim(join({std::string(nameOf(found.status)), found.reason, found.message}, " ")));
  }

  api::TableState nodes{{api::kNodes}};
  api::TableState pools{{api::kMachineConfigPools}};
  OperatorFacts facts{.tables = {&nodes, &pools}, .upgradeSwitches = false};
  api::Conditions current;
};

TEST_F(OperatorConditions, AHealthyOperatorSaysSoOnce) {
  EXPECT_EQ(condition("Available"), "True AsExpected");
  EXPECT_EQ(condition("Progressing"), "False AsExpected");
  EXPECT_EQ(condition("Degraded"), "False AsExpected");
  EXPECT_EQ(condition("Upgradeable"), "True AsExpected");

  const api::OwnClusterOperator::Status status{operatorConditions(facts, {}, kNow + 300ms),
                                               "1.0",
                                               {{.resource = "namespaces", .name = "n"}}};
  api::OwnClusterOperator stored;
  decode(Json::object({{"status", encode(status)}}), stored);
  EXPECT_EQ(stored.status, status);
  EXPECT_EQ(operatorConditions(facts, stored.status.conditions, kNow + 1h), status.conditions);
}

TEST_F(OperatorConditions, NameAMissingRightAtOnce) {
  pools.availability = Availability::Forbidden;
  EXPECT_THAT(condition("Degraded"),
              StartsWith("True MissingRights ccmigrate lacks the right to list and watch "
                         "machineconfigpools.machineconfiguration.openshift.io"));
  EXPECT_EQ(condition("Available"), "True AsExpected");
  nodes.availability = Availability::Forbidden;
  EXPECT_THAT(condition("Available"), StartsWith("False MissingRights"));
}

TEST_F(OperatorConditions, NameACacheThatStaysOutOfStep) {
  EXPECT_EQ(condition("Degraded"), "False AsExpected");
  pools.availability = Availability::Unsynced;
  pools.problem = "503";
  facts.outOfStepFor = kCachePatience - 1s;
  EXPECT_EQ(condition("Degraded"), "False AsExpected");
  facts.outOfStepFor = kCachePatience;
  EXPECT_THAT(condition("Degraded"), AllOf(StartsWith("True CacheNotSynced"), HasSubstr("503")));

  // A restart does not clear it before the cache has answered.
  facts.outOfStepFor = 0s;
  EXPECT_THAT(condition("Degraded"), StartsWith("True CacheNotSynced"));
  pools.availability = Availability::Absent;
  EXPECT_EQ(condition("Degraded"), "False AsExpected");
}

TEST_F(OperatorConditions, ProgressWithAMigration) {
  api::CloudMigration migration{.status = {.phase = api::Phase::Nodes}};
  facts.migration = &migration;
  EXPECT_THAT(condition("Progressing"), AllOf(StartsWith("True Migrating"), HasSubstr("Nodes")));
  migration.status.conditions = {{"Held", api::Truth::True}};
  EXPECT_THAT(condition("Progressing"), StartsWith("True MigrationHeld"));
  migration.status.phase = api::Phase::Completed;
  EXPECT_EQ(condition("Progressing"), "False AsExpected");
}

TEST_F(OperatorConditions, StopAnUpgradeThatSwitchesPastABlocker) {
  facts.upgradeSwitches = true;
  EXPECT_EQ(condition("Upgradeable"), "Unknown Starting");

  Preflight preflight{.findings = {{"node-not-ready", Severity::Blocker, "node/a", "Down", "Mend."},
                                   {"other", Severity::Warning}}};
  facts.preflight = &preflight;
  EXPECT_THAT(condition("Upgradeable"), AllOf(StartsWith("False PreflightBlockers"),
                                              HasSubstr("node-not-ready:node/a: Down. Mend."),
                                              HasSubstr("ccmigrate accept ID")));

  // A restart does not let the upgrade through.
  facts.preflight = nullptr;
  facts.upgradeSwitches.reset();
  EXPECT_THAT(condition("Upgradeable"), StartsWith("False"));

  facts.preflight = &preflight;
  facts.upgradeSwitches = true;
  preflight.findings[0].accepted = true;
  EXPECT_EQ(condition("Upgradeable"), "True PreflightPassed");
  preflight.outcomes = {{"in-tree-volumes", RuleOutcome::Result::NotChecked, "403", true}};
  EXPECT_THAT(condition("Upgradeable"), StartsWith("False PreflightIncomplete"));
  facts.accepted = {"not-checked:in-tree-volumes"};
  EXPECT_EQ(condition("Upgradeable"), "True PreflightPassed");

  preflight.findings.assign(5000, {"node-not-ready", Severity::Blocker, "node/a"});
  EXPECT_THAT(condition("Upgradeable"), HasSubstr("and 4990 more"));
}

TEST(NextMinor, SwitchesOnOneReleaseOfEachPlatform) {
  const std::vector<std::tuple<std::string, std::string, std::string, bool>> cases{
      {"OpenStack", "4.10.3", "", false},
      {"OpenStack", "4.11.58", "", true},
      {"OpenStack", "4.11.58", "TechPreviewNoUpgrade", false},
      {"OpenStack", "4.12.0", "", false},
      {"VSphere", "4.12.1", "", true},
      {"AWS", "4.13.1", "", true},
      {"Azure", "4.13.1", "", true},
      {"GCP", "4.13.1", "", false},
      {"GCP", "4.14.1", "", true},
      {"BareMetal", "4.13.1", "", false},
  };
  for (const auto& [platform, version, featureSet, switches] : cases) {
    api::Snapshot snapshot;
    snapshot.clusterVersion.availability = Availability::Synced;
    snapshot.clusterVersion.objects["version"].version = version;
    snapshot.infrastructure.objects["cluster"].platform = platform;
    snapshot.featureGate.objects["cluster"].featureSet = featureSet;
    EXPECT_EQ(nextMinorSwitches(describePlatform(snapshot)), switches) << platform << version;
  }
}

}  // namespace
}  // namespace ccmigrate::policy
