#include <gmock/gmock.h>

#include "controller/policy/guard/difference.h"
#include "controller/policy/guard/judge.h"
#include "controller/policy/route_health.h"

namespace ccmigrate::policy {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using Guarded = GuardVerdict::State;

constexpr Instant kStart{1h};

struct Moment {
  Concerns concerns;
  Motion motion;
  NameSet uninitialized;
  bool routeDown = false;
};
// What the cluster is like in that second.
using Story = std::function<void(int second, Moment&)>;
using Question = std::function<GuardVerdict(GuardJudge&, const GuardFacts&)>;

// "healthy at 360", or the id of the first regression and its second.
std::string play(const GuardRules& rules, const Story& story, const Question& ask) {
  GuardJudge judge(rules);
  std::vector<api::RouteEvidence> routes{{.name = "shop"}};
  for (int second = 0; second < 20'000; ++second) {
    Moment moment;
    story(second, moment);
    const Instant now = kStart + second * 1s;
    const auto fault =
        moment.routeDown ? api::ProbeResult::Fault::Eof : api::ProbeResult::Fault::None;
    routes[0] = recordProbe(routes[0], {now, now}, {fault}, 1s);
    const GuardVerdict verdict =
        ask(judge, {now, moment.concerns, routes, moment.motion, moment.uninitialized});
    if (verdict.state == Guarded::Waiting) continue;
    const std::string id = verdict.regressions.empty() ? "healthy" : verdict.regressions[0].id;
    return id.substr(0, id.find(':')) + " at " + std::to_string(second);
  }
  return "never";
}

// From second `from` until just before `until`.
struct Span {
  int from;
  int until = 1'000'000;
  [[nodiscard]] bool has(int second) const { return second >= from && second < until; }
};

Story concern(const Concern& what, Span span) {
  return [=](int second, Moment& moment) {
    if (span.has(second)) moment.concerns.push_back(what);
  };
}

Story outage(Span span) {
  return [=](int second, Moment& moment) { moment.routeDown = span.has(second); };
}

Story rollout(const Rollout& what, Span span, int secondsPerStep = 1'000'000) {
  return [=](int second, Moment& moment) {
    if (!span.has(second)) return;
    moment.motion.rollouts.push_back(what);
    moment.motion.rollouts.back().progress = std::to_string(second / secondsPerStep);
  };
}

Story both(const Story& first, const Story& second) {
  return [=](int now, Moment& moment) {
    first(now, moment);
    second(now, moment);
  };
}

void calm(int /*second*/, Moment& /*moment*/) {}

struct Case {
  std::string name;
  Story story;
  std::string outcome;
  GuardRules rules;
};

const Concern& moved() {
  static const Concern concern{.id = "node-address:worker-0:10.0.1.7"};
  return concern;
}

TEST(GuardJudge, AfterTheCommand) {
  const Concern down{.id = "node-down:worker-0"};
  const Concern csr{.id = "serving-csr:worker-0", .patience = 1min, .ordinary = true};
  const Concern joining{.id = "node-joining:new", .patience = 15min, .ordinary = true};
  const Concern blind{.id = "unreadable:nodes", .acceptable = false, .patience = 30s};
  const Story tainted = [](int, Moment& moment) { moment.uninitialized = {"new"}; };
  const Story flapping = [](int second, Moment& moment) { moment.routeDown = second % 20 == 0; };
  const Story quickRollout = [](int second, Moment& moment) {
    moment.motion.revisions["ccm"].token = second < 100 ? "1" : "2";
  };
  const Story upgrade = rollout({Rollout::Kind::Upgrade}, {0, 7200}, 600);
  const std::vector<Case> cases{
      {"nothing happens", calm, "healthy at 360"},
      {"the watches always get a moment", calm, "healthy at 2", {.soak = 0s}},
      {"the soak follows the rollout", rollout({}, {0, 40}), "healthy at 400"},
      {"a rollout begins late", rollout({}, {300, 340}), "healthy at 700"},
      {"a rollout is over before it is seen", quickRollout, "healthy at 460"},
      {"a rollout is stuck", rollout({}, {0}), "rollout at 600"},
      {"a slow rollout gets further", rollout({}, {0, 2000}, 500), "healthy at 2360"},
      {"an address moves", concern(moved(), {300}), "node-address at 303"},
      {"it moves during the rollout", both(rollout({}, {0}), concern(moved(), {5})),
       "node-address at 8"},
      {"it moves in the soak's last second", concern(moved(), {360}), "node-address at 363"},
      {"it is accepted", concern(moved(), {0}), "healthy at 360", {.accepted = {"node-address"}}},
      {"a blip", concern(down, {100, 102}), "healthy at 360"},
      {"a blip at the end", concern(down, {350, 352}), "healthy at 412"},
      {"a route dies", outage({10}), "route at 12"},
      {"its cause is named first", both(outage({10}), concern(moved(), {10})),
       "node-address at 12"},
      {"a probe cannot be accepted", outage({10}), "route at 12", {.accepted = {"route"}}},
      {"a route blips at the end", outage({350, 352}), "healthy at 412"},
      {"a route flaps for good", flapping, "unsettled at 1020"},
      {"a CSR is approved", concern(csr, {355, 365}), "healthy at 365"},
      {"a CSR stays pending", concern(csr, {355}), "serving-csr at 415"},
      {"a node boots", concern(joining, {300}), "healthy at 360"},
      {"no CCM initializes it", both(concern(joining, {350}), tainted), "node-joining at 410"},
      {"the API server is lost", concern(blind, {10}), "unreadable at 40"},
      {"an upgrade", upgrade, "healthy at 7560"},
      {"it restarts a router", both(upgrade, outage({100, 130})), "healthy at 7560"},
      {"it restarts the API", both(upgrade, concern(blind, {100, 700})), "healthy at 7560"},
      {"it degrades an operator",
       both(upgrade, concern({.id = "operator-degraded:etcd"}, {100, 1000})), "healthy at 7560"},
      {"it kills a route", both(upgrade, outage({100})), "route at 162"},
      {"it loses a node", both(upgrade, concern(down, {100})), "node-down at 160"},
      {"it moves an address", both(upgrade, concern(moved(), {100})), "node-address at 103"},
      {"it is stuck", rollout({Rollout::Kind::Upgrade}, {0}), "rollout at 5400"},
      {"it is refused", rollout({.kind = Rollout::Kind::Upgrade, .refusal = "no"}, {0}),
       "upgrade-refused at 60"},
  };
  for (const Case& each : cases) {
    EXPECT_EQ(play(each.rules, each.story, &GuardJudge::afterCommand), each.outcome) << each.name;
  }
}

TEST(GuardJudge, AfterAFailedCommand) {
  const std::vector<Case> cases{
      {"it did no harm", calm, "healthy at 2"},
      {"its rollout is not waited for", rollout({}, {0}), "healthy at 2"},
      {"it did harm", concern(moved(), {1}), "node-address at 4"},
  };
  const Question ask = [](GuardJudge& judge, const GuardFacts& facts) {
    return judge.afterFailure(facts, kStart);
  };
  for (const Case& each : cases) EXPECT_EQ(play({}, each.story, ask), each.outcome) << each.name;
}

TEST(GuardJudge, AfterTheUndo) {
  const std::vector<Case> cases{
      {"it works", concern(moved(), {0, 20}), "healthy at 20"},
      {"it needs a rollout", both(rollout({}, {1, 200}), outage({0, 210})), "healthy at 210"},
      {"it does not work", concern(moved(), {0}), "node-address at 62"},
      {"its rollout is stuck", rollout({}, {0}), "unsettled at 661"},
      {"an upgrade goes on", rollout({Rollout::Kind::Upgrade}, {0}), "healthy at 2"},
  };
  const Question ask = [](GuardJudge& judge, const GuardFacts& facts) {
    return judge.afterUndo(facts, kStart);
  };
  for (const Case& each : cases) EXPECT_EQ(play({}, each.story, ask), each.outcome) << each.name;
}

struct Rollouts : ::testing::Test {
  void mark() { before = motionSince({}, snapshot).revisions; }
  [[nodiscard]] Strings underWay() const {
    Strings lines;
    for (const Rollout& each : motionSince(before, snapshot).rollouts) {
      lines.push_back(each.object + ": " + each.progress + each.refusal);
    }
    return lines;
  }

  api::Snapshot snapshot;
  Revisions before;
};

TEST_F(Rollouts, OnlyOfACcmThatHasChanged) {
  const api::PodSpec ccm{.containers = {{.image = "r.test/openstack-cloud-controller-manager:1"}}};
  auto& daemonSet = snapshot.daemonSets.objects["kube-system/occm"] = {.pod = ccm, .desired = 2};
  auto& other = snapshot.deployments.objects["shop/web"] = {.desired = 2};
  mark();
  other.meta.generation = 2;
  EXPECT_THAT(underWay(), IsEmpty());

  daemonSet.meta.generation = 2;
  EXPECT_THAT(underWay(), ElementsAre("daemonset/kube-system/occm: not begun"));
  daemonSet.observedGeneration = 2;
  daemonSet.updated = daemonSet.available = 1;
  EXPECT_THAT(underWay(),
              ElementsAre("daemonset/kube-system/occm: 1 of 2 pods updated, 1 available"));
  daemonSet.updated = daemonSet.available = 2;
  EXPECT_THAT(underWay(), IsEmpty());

  snapshot.staticPods.objects["kube-system/ccm-master"] = {.spec = ccm};
  EXPECT_THAT(underWay(), ElementsAre("pod/kube-system/ccm-master: not ready"));
}

TEST_F(Rollouts, AnUpgradeUntilItsLastPoolIsDone) {
  auto& cluster = snapshot.clusterVersion.objects["version"] = {.meta = {.name = "version"},
                                                                .version = "4.11.2",
                                                                .requestedVersion = "4.11.1",
                                                                .settled = true};
  auto& pool =
      snapshot.pools.objects["worker"] = {.target = "a", .current = "a", .machineCount = 3};
  mark();
  EXPECT_THAT(underWay(), IsEmpty());

  cluster.requestedVersion = "4.12.0";
  cluster.conditions = {{"ReleaseAccepted", api::Truth::False, "", ", blocked"}};
  EXPECT_THAT(underWay(),
              ElementsAre("clusterversion/version: the upgrade to 4.12.0 has not begun, blocked"));
  cluster.version = "4.12.0";
  cluster.settled = false;
  EXPECT_THAT(underWay(), ElementsAre("clusterversion/version: upgrading to 4.12.0"));
  cluster.settled = true;
  pool.target = "b";
  EXPECT_THAT(underWay(), ElementsAre("machineconfigpool/worker: 0 of 3 nodes updated"));
  pool.paused = true;
  EXPECT_THAT(underWay(), IsEmpty());

  snapshot.nodes.objects["done"].config = {"b", "b", "Done"};
  snapshot.nodes.objects["next"].config = {"a", "b", "Done"};
  snapshot.nodes.objects["waiting"].config = {"a", "a", "Done"};
  EXPECT_THAT(motionSince(before, snapshot).rebooting, ElementsAre("next"));
}

TEST(Differences, ListWhatChangedAndWhatFollowed) {
  const Picture before{.revisions = {{"deployment/a/ccm", {"1", "ccm:1"}}},
                       .cluster = {.nodes = {{"a", {"10.0.0.1"}}, {"b", {"10.0.0.2"}}},
                                   .loadBalancers = {{"a/web", "192.0.2.1"}},
                                   .operators = {{"console", {}}}},
                       .routeFaults = {{"shop", ""}}};
  EXPECT_THAT(differences(before, before), IsEmpty());

  Picture after = before;
  after.revisions["deployment/a/ccm"].text = "ccm:2";
  after.routeFaults["shop"] = "EOF";
  after.cluster.nodes["a"] = {.address = "10.1.0.1", .ready = false};
  after.cluster.loadBalancers.clear();
  after.cluster.operators["console"].degraded = true;
  const std::vector<Difference> expected{
      {"deployment/a/ccm", "runs", "ccm:1", "ccm:2"},
      {"route/shop", "health", "healthy", "EOF"},
      {"node/a", "first InternalIP", "10.0.0.1", "10.1.0.1"},
      {"node/a", "state", "Ready", "NotReady"},
      {"service/a/web", "load balancer", "192.0.2.1", "none"},
      {"clusteroperator/console", "state", "Available", "Available, Degraded"}};
  EXPECT_EQ(differences(before, after), expected);
}

}  // namespace
}  // namespace ccmigrate::policy
