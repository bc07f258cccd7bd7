#include "tests/demo/scenarios.h"
#include "tests/demo/stage.h"
#include "tests/support/plain_cloud.h"

namespace ccmigrate::demo {
namespace {

using testing::PlainCloud;

void upgrade(PlainCloud& cloud, const std::string& tag, int expectedExit) {
  Strings words{"ccmigrate",
                "guard",
                "--soak=5s",
                "--settle=1s",
                "--probe=" + testing::Routes::urlOf("shop"),
                "--probe-ca=" + cloud.caFile(),
                "--undo",
                join(PlainCloud::setImage(cloud.running()), " "),
                "--"};
  for (std::string& word : PlainCloud::setImage(tag)) words.push_back(std::move(word));
  typeAndFollow(cloud.ccmigrate(), words, expectedExit);
}

}  // namespace

void playGuard() {
  say("Starting etcd and kube-apiserver on loopback. They and ccmigrate are real; the cloud, its "
      "cloud controller manager (CCM) and the shop are simulated.");
  PlainCloud cloud;

  heading("1. A harmless upgrade of the CCM");
  say("Plain Kubernetes, with three nodes on two networks each and a shop behind a load balancer. "
      "Nothing of ccmigrate is installed in the cluster: guard just wraps the usual command.");
  upgrade(cloud, PlainCloud::kHarmless, 0);
  require(cloud.running() == PlainCloud::kHarmless, "the harmless upgrade would stay");

  heading("2. An upgrade that reorders addresses");
  say("The next release lists each node's storage address first. Its rollout succeeds, so kubectl "
      "or Helm alone would report success.");
  upgrade(cloud, PlainCloud::kReordering, 1);
  require(cloud.running() == PlainCloud::kHarmless, "the bad upgrade would be undone");
  require(cloud.routes().faultOf(testing::Routes::hostOf("shop")) == testing::RouteFault::None,
          "the shop would answer again");
  say("guard named the regression, ran the undo, saw the cluster recover and exited 1, which stops "
      "a pipeline. See docs/runbook-guard.md.");
}

}  // namespace ccmigrate::demo
