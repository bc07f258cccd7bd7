#include <gmock/gmock.h>

#include "controller/api/feed.h"
#include "controller/policy/migration/kubernetes/driver.h"
#include "tests/support/kubeadm/model.h"

namespace ccmigrate::policy {
namespace {

using ::testing::HasSubstr;

// One node of a migration that has reached the phase Nodes.
struct Rig {
  api::Snapshot snapshot;
  KubernetesTables tables;
  api::MigrationSpec spec;
  api::MigrationStatus status{.phase = api::Phase::Nodes, .stage = 3};
  Situation situation{spec, status, *parseTime("2030-01-01T00:00:00Z")};
  KubernetesDriver driver{snapshot, tables, [this](const NameSet& nodes) {
                            if (nodes.empty()) tables.pods.clear();
                          }};

  explicit Rig(const std::string& node) {
    Json json = Json::parse(node);
    json.child("metadata").set("name", "n");
    driver.note(nullptr, &(snapshot.nodes.objects["n"] = api::decodeObject<api::Node>(json)));
    snapshot.deployments.objects["ccm"] =
        api::decodeObject<api::Workload>(testing::ccmDeployment());
    snapshot.daemonSets.objects["default/agent"] = {};
    tables.pods.try_emplace("n", api::Selection()).first->second.availability =
        api::Availability::Synced;
  }

  void addPod(const std::string& name, const std::string& patch) {
    Json json = testing::podObject(name, "n", "web");
    testing::merge(json, Json::parse(patch));
    const auto pod = api::decodeObject<api::Tenant>(json);
    tables.pods.at("n").objects[pod.meta.key()] = pod;
  }

  std::string tend(bool calm = true) {
    driver.rollout(situation);
    return textOf(driver.tend(situation, calm));
  }

  static std::string textOf(const Actions& actions) {
    Strings words;
    for (const Action& action : actions) {
      if (const auto* a = std::get_if<EvictPod>(&action)) words.push_back("evict " + a->pod.name);
      if (const auto* a = std::get_if<LabelNode>(&action))
        words.emplace_back(a->labelled ? "label" : "unlabel");
      if (const auto* a = std::get_if<CordonNode>(&action))
        words.emplace_back(a->cordoned ? "mark" : "cordon");
      if (const auto* a = std::get_if<ReadmitNode>(&action))
        words.emplace_back(a->uncordon ? "uncordon" : "unmark");
    }
    return join(words);
  }
};

// `marks` are the first letters of: unschedulable, released, cordoned by us, forced, labelled,
// switched.
std::string nodeWith(std::string_view marks) {
  Json node = Json::object();
  const auto annotate = [&](char mark, std::string_view key, const char* value) {
    if (contains(marks, mark)) node.child("metadata").child("annotations").set(key, value);
  };
  annotate('r', api::kReleasedAtAnnotation, "2029-01-01T00:00:00Z");
  annotate('c', api::kCordonedAnnotation, "true");
  annotate('f', api::kForcedAnnotation, "true");
  annotate('s', api::kSwitchedAnnotation, "true");
  if (contains(marks, 'l')) node.child("metadata").child("labels").set(api::kBatchLabel, "current");
  node.child("spec").set("unschedulable", contains(marks, 'u'));
  return node.dump();
}

TEST(Drain, FollowsKubectl) {
  const auto ofDaemonSet = [](const std::string& name) {
    return R"({"metadata": {"ownerReferences": [{"apiVersion": "apps/v1", "kind": "DaemonSet",
        "controller": true, "name": ")" +
           name + R"("}]}, "spec": {"volumes": [{"emptyDir": {}}]}})";
  };
  const std::string tolerant = R"("spec": {"tolerations": [{"operator": "Exists"}]})";
  // The pod, what is done, and whether it holds.
  const std::vector<std::tuple<std::string, std::string, bool>> cases{
      {"{}", "evict p", false},
      {R"({"spec": {"volumes": [{"emptyDir": {}}]}})", "", true},
      {R"({"spec": {"volumes": [{"emptyDir": {}}]}, "status": {"phase": "Failed"}})", "evict p",
       false},
      {R"({"spec": {"volumes": [{"hostPath": {}}]}})", "evict p", false},
      {R"({"metadata": {"ownerReferences": null}})", "", true},
      {R"({"metadata": {"ownerReferences": [{"name": "not-a-controller"}]}})", "", true},
      {R"({"metadata": {"ownerReferences": null}, "status": {"phase": "Succeeded"}})", "evict p",
       false},
      {R"({"metadata": {"annotations": {"kubernetes.io/config.mirror": ""}}})", "label", false},
      {R"({"metadata": {"deletionTimestamp": "2029-01-01T00:00:00Z"}})", "", false},
      {ofDaemonSet("agent"), "label", false},
      {ofDaemonSet("deleted"), "", true},
      {"{" + tolerant + "}", "evict p", false},
      {R"({"metadata": {"creationTimestamp": "2029-06-01T00:00:00Z"}})", "evict p", false},
      {R"({"metadata": {"creationTimestamp": "2029-06-01T00:00:00Z"}, )" + tolerant + "}", "label",
       false}};
  for (const auto& [pod, actions, holds] : cases) {
    Rig rig(nodeWith("urc"));
    rig.addPod("p", pod);
    EXPECT_EQ(rig.tend(), actions) << pod;
    const Concerns concerns = rig.driver.concerns(rig.situation);
    EXPECT_EQ(std::ranges::count(concerns, "pod-loss:default:p", &Concern::id) == 1, holds) << pod;
  }
}

TEST(Drain, EvictsNothingUntilEveryLossIsAccepted) {
  Rig rig(nodeWith("urc"));
  rig.addPod("a", "{}");
  rig.addPod("b", R"({"metadata": {"ownerReferences": null}})");
  EXPECT_EQ(rig.tend(), "");
  rig.spec.accept = {"pod-loss:default:b"};
  EXPECT_EQ(rig.tend(), "evict a, evict b");
}

TEST(Drain, WaitsForABudgetAndNamesIt) {
  Rig rig(nodeWith("urc"));
  rig.addPod("a", "{}");
  rig.addPod("other", R"({"metadata": {"labels": {"app": "other"}}})");
  rig.addPod("unready", R"({"status": {"conditions": null}})");
  rig.tables.budgets.objects["default/web"] = api::decodeObject<api::Budget>(Json::parse(
      R"({"metadata": {"name": "web", "namespace": "default"},
          "spec": {"selector": {"matchLabels": {"app": "web"}}}})"));
  EXPECT_EQ(rig.tend(), "evict other, evict unready");
  EXPECT_THAT(rig.driver.delayOf(*rig.snapshot.nodes.one()).cause,
              HasSubstr("PodDisruptionBudget default/web"));
}

TEST(Drain, ANodeThatIsDoneMakesRoomForWhatABudgetWaitsFor) {
  Rig rig(nodeWith("urc"));
  Json json = Json::parse(nodeWith("urcs"));
  json.child("metadata").set("name", "done");
  api::Node& done = rig.snapshot.nodes.objects["done"] = api::decodeObject<api::Node>(json);
  done.ready = api::Truth::True;
  rig.driver.note(nullptr, &done);
  rig.addPod("a", "{}");
  EXPECT_EQ(rig.tend(), "evict a");

  rig.tables.budgets.objects["default/web"] = api::decodeObject<api::Budget>(Json::parse(
      R"({"metadata": {"name": "web", "namespace": "default"}, "spec": {"selector": {}}})"));
  EXPECT_EQ(rig.tend(), "uncordon");
  EXPECT_EQ(rig.tend(/*calm=*/false), "");
  done.ready = api::Truth::False;
  EXPECT_EQ(rig.tend(), "");
}

TEST(Nodes, GoOneMarkAtATime) {
  using enum NodeState;
  struct Case {
    std::string marks;
    NodeState state;
    std::string whenCalm, inAHold, whenPassed;
  };
  const std::vector<Case> cases{
      {"", Waiting, "", "", ""},
      {"u", Waiting, "", "", ""},
      {"urc", Updating, "label", "", "uncordon"},
      {"urcf", Updating, "label", "label", "uncordon"},
      {"rc", Updating, "cordon", "", "uncordon"},
      {"urcl", Updating, "", "", "uncordon"},
      {"urcls", Switched, "unlabel", "unlabel", "uncordon"},
      {"urs", Switched, "", "", "unmark"},
      {"us", Switched, "", "", ""},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.marks);
    Rig rig(nodeWith(c.marks));
    EXPECT_EQ(rig.driver.rollout(rig.situation).stateOf("n"), c.state);
    EXPECT_EQ(rig.tend(), c.whenCalm);
    EXPECT_EQ(rig.tend(false), c.inAHold);
    EXPECT_EQ(Rig::textOf(rig.driver.readmit({"n"})), c.whenPassed);
  }
}

TEST(Nodes, AreNotLabelledOnUnknownPodsOrInAPause) {
  Rig rig(nodeWith("urc"));
  rig.spec.paused = true;
  EXPECT_EQ(rig.tend(), "");
  rig.spec.paused = false;
  rig.tables.pods.at("n").availability = api::Availability::Unsynced;
  EXPECT_EQ(rig.tend(), "");
}

TEST(Nodes, AreReleasedOnlyUnderCloudNodeAndKeepAnothersCordon) {
  for (const auto& [marks, action] : StringMap{{"", "cordon"}, {"u", "mark"}}) {
    Rig rig(nodeWith(marks));
    rig.driver.rollout(rig.situation);
    EXPECT_EQ(Rig::textOf(rig.driver.release(rig.situation, {"n"})), action);
  }
  Rig rig(nodeWith(""));
  rig.snapshot.deployments.objects.clear();
  rig.driver.rollout(rig.situation);
  EXPECT_TRUE(rig.driver.release(rig.situation, {"n"}).empty());
}

TEST(Retreat, RollsBackOnlyWhereNothingDependsOnTheCcm) {
  struct Case {
    std::string marks;
    bool abort, ccmBefore;
    std::string actions, errand, message;
  };
  const std::vector<Case> cases{
      {"", true, false, "", "AwaitingCcmRemoval", ""},
      {"urcl", true, false, "uncordon", "", ""},
      {"s", true, false, "", "", "the external kubelets of n depend on the CCM"},
      {"", true, true, "", "", "the CCM ran before"},
      {"", false, false, "", "", "the migration was deleted"},
  };
  for (const Case& c : cases) {
    Rig rig(nodeWith(c.marks));
    rig.spec.abort = c.abort;
    rig.status.managers.ccmBefore = c.ccmBefore;
    rig.driver.rollout(rig.situation);
    const Retreat retreat = rig.driver.retreat(rig.situation);
    EXPECT_EQ(Rig::textOf(retreat.work.actions), c.actions);
    EXPECT_EQ(retreat.work.errand, c.errand);
    EXPECT_THAT(retreat.message, HasSubstr(c.message));
    EXPECT_EQ(retreat.work.done() && retreat.phase == api::Phase::Aborted, !c.message.empty());
  }
}

}  // namespace
}  // namespace ccmigrate::policy
