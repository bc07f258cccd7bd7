// What befalls the operator.

#include "tests/e2e/faults/relay.h"
#include "tests/e2e/migration/fixture.h"

namespace ccmigrate::testing {
namespace {

TEST_F(Migration, AnOperatorThatIsKilledAgainAndAgainDoesNothingTwice) {
  start();
  const auto place = [&] {
    const api::MigrationStatus status = migration().status;
    return std::tuple(status.phase, status.step, status.nodes.switched);
  };
  int kills = 0;
  for (auto seen = place(); std::get<0>(seen) != Phase::Completed; seen = place(), ++kills) {
    startOperator();
    ASSERT_TRUE(eventually([&] { return place() != seen; }));
    running->kill();
    running.reset();
    if (cluster.gateIsOn() && cluster.record().returned.size() < 3) {
      EXPECT_EQ(cluster.pausedPools().size(), 2U);
    }
  }
  EXPECT_GE(kills, 2);
  expectCompletion();
  EXPECT_EQ(history(Kind::StepStarted).size(), 4U);
}

TEST_F(Migration, A401InAHoldReleasesNothingAndNeedsNoRestart) {
  ControlPlane& plane = cluster.plane();
  installOperatorAccount(plane);
  const std::string token = plane.serviceAccountToken("ccmigrate", "ccmigrate");
  const Scratch files;
  Relay relay(plane.port());
  pod.kubeconfig = plane.kubeconfigWith(
      Json::object({{"tokenFile", files.write("token", token)}}),
      Json::object({{"server", fmt::format("https://127.0.0.1:{}", relay.port())}}));
  breakConsoleAfterWorker0();
  start();
  startOperator();
  ASSERT_TRUE(holdsFor("route console fails"));

  // An open watch outlives its token, and the file is looked at once a second.
  files.write("token", "expired");
  relay.cut();
  ASSERT_TRUE(consistently([&] { return migration().status.held(); }, 2s));
  relay.reopen();
  ASSERT_TRUE(counts("ccmigrate_api_requests_total", {{"code", "401"}}));
  cluster.routes().heal();
  EXPECT_TRUE(onlyRebooted({"worker-0"}));
  EXPECT_TRUE(migration().status.held());

  files.write("token", token);
  expectCompletion();
  EXPECT_EQ(history(Kind::HoldEnded).size(), 1U);
}

// On OpenShift another server serves Routes, and it is reached over the pod network.
class RouteApi : public Migration {
 protected:
  static constexpr const char* kApiService =
      "/apis/apiregistration.k8s.io/v1/apiservices/v1.route.openshift.io";

  bool answers(int status) {
    return eventually(
        [&] { return cluster.admin().call({.path = kRouteResource.path()}).status == status; });
  }

  void takeDown() {
    cluster.admin().patch(kApiService, Json::parse(R"({"metadata": {"labels": null}, "spec":
        {"service": {"namespace": "default", "name": "gone"}, "insecureSkipTLSVerify": true}})"));
    ASSERT_TRUE(answers(503));
  }

  void TearDown() override {
    Migration::TearDown();
    // The API server then registers the CRD's own again.
    cluster.admin().remove(kApiService);
    EXPECT_TRUE(answers(200));
  }
};

TEST_F(RouteApi, AHoldIsJudgedAndLeftWhileItAnswers503) {
  breakConsoleAfterWorker0();
  start();
  startOperator();
  ASSERT_TRUE(holdsFor("route console fails"));
  ASSERT_NO_FATAL_FAILURE(takeDown());

  // Its successor has only the baseline to tell it what to probe.
  running->kill();
  cluster.routes().set("canary", RouteFault::Unavailable);
  startOperator();
  ASSERT_TRUE(holdsFor("route canary fails"));
  EXPECT_THAT(run({"status"}, 1).out, ::testing::HasSubstr("route canary fails"));
  EXPECT_THAT(cluster.record().rebooted, ::testing::ElementsAre("worker-0"));

  cluster.routes().heal();
  expectCompletion();
  EXPECT_TRUE(answers(503));
}

}  // namespace
}  // namespace ccmigrate::testing
