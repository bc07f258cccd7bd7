#include <gmock/gmock.h>

#include "controller/api/node.h"
#include "controller/api/openshift.h"
#include "tests/support/openshift/cluster.h"

namespace ccmigrate::testing {
namespace {

using ::testing::HasSubstr;

std::string pathOf(std::string_view name = "ccmigrate") {
  return api::kClusterOperators.path({}, name);
}

::testing::AssertionResult becomes(OpenShift& cluster, std::string_view type,
                                   std::string_view status, std::string_view words = "") {
  Json last;
  const bool met = eventually([&] {
    last = cluster.admin().get(pathOf());
    const JsonView condition = conditionOf(last, type);
    return condition["status"].text() == status &&
           condition["message"].text().find(words) != std::string_view::npos;
  });
  return ::testing::AssertionResult(met) << last["status"].dump();
}

void setReady(OpenShift& cluster, std::string_view node, bool ready) {
  cluster.admin().patchStatus(api::kNodes.path({}, node),
                              Json::object({{"conditions", conditions({{"Ready", ready}})}}));
}

TEST(ClusterOperator, StopsTheUpgradeThatSwitchesUntilBlockersAreFixedOrAccepted) {
  OpenShift cluster;
  setReady(cluster, "worker-0", false);
  const auto running = cluster.ccmigrate().startOperator();
  ASSERT_TRUE(becomes(cluster, "Upgradeable", "False", "node-not-ready:node/worker-0"));
  setReady(cluster, "worker-0", true);
  ASSERT_TRUE(becomes(cluster, "Upgradeable", "True"));

  setReady(cluster, "worker-1", false);
  ASSERT_TRUE(becomes(cluster, "Upgradeable", "False", "worker-1"));
  cluster.admin().patch(pathOf(), Json::parse(R"({"metadata": {"annotations":
      {"ccmigrate.io/accept": " pdb-blocks-drain ,"}}})"));
  const Outcome accepted =
      cluster.ccmigrate().run({"accept", "node-not-ready:node/worker-1", "-o", "json"});
  ASSERT_EQ(accepted.exit, 0) << accepted.text();
  EXPECT_EQ(accepted.json()["metadata"]["annotations"]["ccmigrate.io/accept"].text(),
            "pdb-blocks-drain,node-not-ready:node/worker-1");
  ASSERT_TRUE(becomes(cluster, "Upgradeable", "True"));
}

TEST(ClusterOperator, ElsewhereIsWrittenOnceAndCostsNoRequest) {
  OpenShift cluster({.platform = "AWS"});
  setReady(cluster, "worker-0", false);
  Ccmigrate product = cluster.ccmigrate();
  product.environment["RELEASE_VERSION"] = "4.11.58";
  product.environment["POD_NAMESPACE"] = "here";
  auto running = product.startOperator();
  ASSERT_TRUE(becomes(cluster, "Available", "True"));
  ASSERT_TRUE(becomes(cluster, "Progressing", "False"));
  ASSERT_TRUE(becomes(cluster, "Degraded", "False"));
  ASSERT_TRUE(becomes(cluster, "Upgradeable", "True"));
  const Json written = cluster.admin().get(pathOf());
  EXPECT_EQ(written["status"]["versions"].dump(), R"([{"name":"operator","version":"4.11.58"}])");
  EXPECT_THAT(written["status"]["relatedObjects"].dump(), HasSubstr(R"("name":"here")"));

  running->stop();
  running = product.startOperator();
  running->waitUntilReady();
  EXPECT_TRUE(eventually([&] {
    const auto requests = running->metric("ccmigrate_api_requests_total");
    return consistently([&] { return running->metric("ccmigrate_api_requests_total") == requests; },
                        5s);
  }));
  EXPECT_EQ(cluster.admin().get(pathOf()).dump(), written.dump());

  cluster.admin().remove(pathOf());
  EXPECT_TRUE(becomes(cluster, "Available", "True"));
}

TEST(ClusterOperator, NamesAMissingRight) {
  OpenShift cluster;
  cluster.admin().ensure("/apis/rbac.authorization.k8s.io/v1/clusterroles", Json::parse(R"({
      "metadata": {"name": "status-only"},
      "rules": [{"apiGroups": ["config.openshift.io"], "verbs": ["list", "watch", "create", "patch"],
                 "resources": ["clusteroperators", "clusteroperators/status"]}]})"));
  cluster.plane().grant("stinted", "status-only");
  const auto running = Ccmigrate{cluster.plane().kubeconfigFor({"stinted"})}.startOperator();
  EXPECT_TRUE(becomes(cluster, "Degraded", "True", "the right to list and watch clusterversions"));
}

TEST(ClusterOperator, CanBeRenamedOrTurnedOff) {
  OpenShift cluster;
  Ccmigrate product = cluster.ccmigrate();
  // The operator's own role names its ClusterOperator.
  product.operatorKubeconfig = {};
  const auto silent =
      product.startOperator({"--leader-elect=false", "--disable-status-controller"});
  silent->waitUntilReady();
  const auto renamed =
      product.startOperator({"--leader-elect=false", "--cluster-operator-name=machine-approver"});
  ASSERT_TRUE(eventually(
      [&] { return cluster.admin().get(pathOf("machine-approver"))["status"].exists(); }));
  EXPECT_TRUE(consistently([&] { return !cluster.admin().find(pathOf()); }, 1s));
}

}  // namespace
}  // namespace ccmigrate::testing
