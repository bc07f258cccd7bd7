#include <set>

#include "controller/api/feed.h"
#include "controller/api/node.h"
#include "tests/simulation/scenario.h"
#include "tests/simulation/troubles.h"
#include "tests/support/kubeadm/model.h"

namespace ccmigrate::testing::simulation {
namespace {

bool isCordoned(JsonView node) { return node["spec"]["unschedulable"].boolean() == true; }

KubeadmShape kubeadmShape(World& world) {
  return {.version = world.chance(75) ? "v1.25.16" : "v1.21.14",
          .controlPlanes = 1 + static_cast<int>(world.random.below(2)),
          .workers = 2 + static_cast<int>(world.random.below(2)),
          .webPods = 2};
}

class KubeadmScenario final : public Scenario {
 public:
  KubeadmScenario(World& world, Referee& referee)
      : world_(world), referee_(referee), model_(kubeadmShape(world), world.server, world.routes) {
    model_.install(world.clock.wallNow());
  }

  [[nodiscard]] Json spec() const override {
    Json spec;
    spec.child("health").child("probes").addItem().set("url", Routes::urlOf("shop"));
    return spec;
  }

  void tick() override {
    model_.tick(world_.clock.wallNow());
    for (const std::string& how : model_.record().violations) world_.violate("safe order", how);
  }

  Trouble makeTrouble() override {
    const std::string node = world_.oneOf(model_.nodeNames());
    KubeadmFaults& faults = model_.faults;
    return world_.oneOf<std::function<Trouble()>>({
        [&] { return failRoute(world_, "shop"); },
        [&] { return loseNode(world_, node); },
        [&] { return cordon(node); },
        [&] { return raise(faults.ccmDown, "the CCM is down", Trouble::Bars::Releases); },
        [&] { return raise(faults.administratorAway, "the administrator is away"); },
        [&] { return raise(faults.toolAway, "the tool does not run"); },
        [&] { return raise(faults.webPodsStuck, "the disruption budget is used up"); },
    })();
  }

  void judge(const MemoryServer::Change& change, Instant decided) override {
    if (change.resource != "nodes" || !change.before || !change.after) return;
    const std::string name = api::decodeMeta(*change.after).name;
    if (isCordoned(*change.before) == isCordoned(*change.after)) return;
    if (cordonedByHand_.contains(name)) world_.violate("foreign cordon", name + " was uncordoned");
    if (!isCordoned(*change.after)) return;
    Strings down;
    for (const JsonView node : world_.stored(api::kNodes)) {
      const std::string each = api::decodeMeta(node).name;
      if (isCordoned(node) && !cordonedByHand_.contains(each)) down.push_back(each);
    }
    referee_.judgeRelease(name, down, decided);
  }

  std::string leftUndone() override {
    for (const JsonView node : world_.stored(api::kNodes)) {
      const std::string name = api::decodeMeta(node).name;
      if (isCordoned(node) != cordonedByHand_.contains(name)) return name + " is not as it was";
      const auto times = std::ranges::count(model_.record().switched, name);
      if (times != 1) return fmt::format("{} was switched {} times", name, times);
    }
    return "";
  }

 private:
  Trouble raise(bool& fault, std::string name, Trouble::Bars bars = Trouble::Bars::Nothing) {
    if (std::exchange(fault, true)) return {};
    tick();
    return {std::move(name), bars, [&fault] { fault = false; }};
  }

  // It stays so. Two workers are left to take each other's pods.
  Trouble cordon(const std::string& node) {
    if (node != "worker-2") return {};
    if (isCordoned(world_.stored(api::kNodes, "", node))) return {};
    cordonedByHand_.insert(node);
    world_.server.patch(api::kNodes.path({}, node),
                        Json::parse(R"({"spec": {"unschedulable": true}})"));
    return {"the administrator cordons " + node};
  }

  World& world_;
  Referee& referee_;
  KubeadmModel model_;
  std::set<std::string> cordonedByHand_;
};

}  // namespace

std::unique_ptr<Scenario> kubeadmScenario(World& world, Referee& referee) {
  return std::make_unique<KubeadmScenario>(world, referee);
}

}  // namespace ccmigrate::testing::simulation
