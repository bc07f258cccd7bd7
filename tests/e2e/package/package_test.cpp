// The main job, once. scripts/test-packages runs this on each form in which the program ships.

#include <gmock/gmock.h>

#include "tests/support/openshift/cluster.h"

namespace ccmigrate::testing {
namespace {

TEST(Package, NamesItsVersionAndCommit) {
  EXPECT_THAT(
      Ccmigrate{}.run({"--version"}).out,
      ::testing::MatchesRegex("ccmigrate [0-9]+\\.[0-9]+\\.[0-9]+ \\(commit [0-9a-z]+\\)\n"));
}

TEST(Package, ApprovesCsrsAndCompletesAMigration) {
  OpenShift cluster({.pools = {{"master", 1}, {"worker", 1}}});
  const Ccmigrate ccmigrate = cluster.ccmigrate();
  const Outcome start = ccmigrate.run({"start", "--yes", "--soak=1s", "--settle=1s"});
  ASSERT_EQ(start.exit, 0) << start.text();

  const auto running = ccmigrate.startOperator({});
  ASSERT_TRUE(eventually([&] {
    const Json migration =
        cluster.admin().get("/apis/ccmigrate.io/v1alpha1/cloudmigrations/cluster");
    return migration["status"]["phase"].text() == "Completed";
  })) << running->log();

  EXPECT_THAT(cluster.record().returned, ::testing::ElementsAre("worker-0", "master-0"));
  EXPECT_EQ(csrState(cluster.admin(), "csr-worker-0-1"), "Approved");
  EXPECT_EQ(csrState(cluster.admin(), "csr-master-0-1"), "Approved");
}

}  // namespace
}  // namespace ccmigrate::testing
