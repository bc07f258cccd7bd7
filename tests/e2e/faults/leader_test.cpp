// Two replicas, of which the leader fails.

#include <csignal>

#include "controller/api/core.h"
#include "tests/e2e/faults/fixture.h"

namespace ccmigrate::testing {
namespace {

class LeaderFaults : public ::testing::Test {
 protected:
  void SetUp() override {
    plane.admin().remove(api::kLeases.path("kube-system", "ccmigrate"));
    kubelet.join();
    leader = plane.ccmigrate().startOperator({});
    const std::string csr = kubelet.ask();
    ASSERT_TRUE(eventually([&] { return isApproved(plane, csr); })) << leader->log();
    standby = plane.ccmigrate().startOperator({});
    standby->waitUntilReady();
    ASSERT_EQ(standby->metric("ccmigrate_leader"), 0);
  }

  void expectTakeover(std::string_view what) {
    const std::string csr = kubelet.ask();
    EXPECT_TRUE(timed(what, [&] { return isApproved(plane, csr); })) << standby->log();
    EXPECT_EQ(standby->metric("ccmigrate_leader"), 1);
  }

  ControlPlane& plane = ControlPlane::shared(machineApiCrds());
  Kubelet kubelet{plane, 1};
  std::unique_ptr<Operator> leader;
  std::unique_ptr<Operator> standby;
};

TEST_F(LeaderFaults, AKilledLeaderIsReplaced) {
  leader->kill();
  expectTakeover("from SIGKILL to the next leader's approval");
}

TEST_F(LeaderFaults, AStoppedLeaderHandsOver) {
  leader->signal(SIGTERM);
  expectTakeover("from SIGTERM to the next leader's approval");
  const Outcome outcome = leader->wait();
  EXPECT_EQ(outcome.exit, 0);
  EXPECT_NE(outcome.err.find("released the Lease"), std::string::npos) << outcome.err;
}

TEST_F(LeaderFaults, AThawedLeaderWritesNothingMore) {
  const auto approvalsSent = [&] {
    return leader->metric("ccmigrate_api_requests_total", {{"method", "PUT"}, {"code", "200"}})
               .value_or(0) +
           leader->metric("ccmigrate_api_requests_total", {{"method", "PUT"}, {"code", "409"}})
               .value_or(0);
  };
  ASSERT_TRUE(eventually([&] { return approvalsSent() == 1; }));
  leader->signal(SIGSTOP);
  expectTakeover("from SIGSTOP to the next leader's approval");

  // The frozen leader's sockets hold that CSR as pending, and it reads them as it thaws.
  leader->signal(SIGCONT);
  ASSERT_TRUE(eventually([&] { return leader->metric("ccmigrate_leader") == 0; }));
  const std::string csr = kubelet.ask();
  EXPECT_TRUE(eventually([&] { return isApproved(plane, csr); }));
  EXPECT_EQ(approvalsSent(), 1);
}

}  // namespace
}  // namespace ccmigrate::testing
