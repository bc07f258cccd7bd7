#include <set>

#include "controller/api/core.h"
#include "controller/api/feed.h"
#include "controller/api/machine.h"
#include "controller/api/node.h"
#include "controller/api/openshift.h"
#include "tests/simulation/scenario.h"
#include "tests/simulation/troubles.h"
#include "tests/support/openshift/model.h"

namespace ccmigrate::testing::simulation {
namespace {

using Bars = Trouble::Bars;

bool isPaused(JsonView pool) { return pool["spec"]["paused"].boolean() == true; }

bool isExternal(std::string_view config) { return config.find("external") != std::string::npos; }

ClusterShape openShiftShape(World& world) {
  ClusterShape shape{.pools = {{"master", 1 + static_cast<int>(world.random.below(2))},
                               {"worker", 2 + static_cast<int>(world.random.below(2))}},
                     .reboot = 3s,
                     .handover = 4s};
  if (world.chance(25)) shape.pools.push_back({"infra", 1});
  if (world.chance(25)) {
    shape.platform = "GCP";
    shape.version = "4.14.20";
    shape.interfaces = 1;
  }
  return shape;
}

class OpenShiftScenario final : public Scenario {
 public:
  OpenShiftScenario(World& world, Referee& referee)
      : world_(world),
        referee_(referee),
        shape_(openShiftShape(world)),
        model_(shape_, world.server, std::bind_front(&OpenShiftScenario::fileAs, this),
               world.routes) {
    static const Authority kIngressCa;
    model_.install(kIngressCa.certificate(), world.clock.wallNow());
  }

  [[nodiscard]] Json spec() const override {
    // With the second id the migration goes ahead in a pool that the administrator has paused.
    return Json::object({{"accept", Strings{"gate-forfeits-upgrades", "pool-paused"}}});
  }

  void tick() override { model_.tick(world_.clock.wallNow()); }

  Trouble makeTrouble() override {
    const std::string node = world_.oneOf(model_.nodeNames());
    const std::string pool = world_.oneOf(shape_.pools).name;
    return world_.oneOf<std::function<Trouble()>>({
        [&] {
          return failRoute(world_, world_.oneOf(Strings{"console", "oauth-openshift", "canary"}));
        },
        [&] { return failRoute(world_, "console"); },
        [&] { return loseNode(world_, node); },
        [&] { return askForTooMuch(world_, node); },
        [&] { return addUnlistedPort(node); },
        [&] { return failOperator(); },
        [&] { return stopCcm(); },
        [&] { return pausePool(pool); },
        [&] { return resumePool(pool); },
        [&] { return changeConfig(pool); },
        [&] { return scale(node); },
        [&] { return turnGateOn(); },
    })();
  }

  void judge(const MemoryServer::Change& change, Instant decided) override {
    // The baseline is the only ConfigMap that ccmigrate writes.
    if (change.resource == api::kConfigMaps.fullName()) {
      operatorFailedInBaseline_ = operatorFails_ || !referee_.knowable(operatorRecovered_, decided);
    }
    if (!change.before || !change.after) return;
    const JsonView before = *change.before;
    const JsonView after = *change.after;
    if (change.resource == api::kFeatureGates.fullName() && before["spec"] != after["spec"]) {
      judgeGate(decided);
    } else if (change.resource == api::kMachineConfigPools.fullName()) {
      if (isPaused(before) && !isPaused(after)) judgeResume(api::decodeMeta(after).name, decided);
    } else if (change.resource == "nodes") {
      judgeRelease(api::decodeMeta(after).name, decided);
    }
  }

  std::string leftUndone() override {
    for (const JsonView pool : world_.stored(api::kMachineConfigPools)) {
      const std::string name = api::decodeMeta(pool).name;
      if (isPaused(pool) != pausedByHand_.contains(name))
        return "pool " + name + " is not as it was";
    }
    for (const api::Node& node : nodes()) {
      if (!isExternal(node.config.current)) return node.meta.name + " was not switched";
    }
    return "";
  }

 private:
  void fileAs(const std::string& node, const std::string& collection, Json csr) {
    csr.child("spec").set("username", "system:node:" + node);
    csr.child("spec").set("groups", Strings{"system:nodes", "system:authenticated"});
    world_.server.create(collection, csr);
  }

  std::vector<api::Node> nodes() {
    std::vector<api::Node> all;
    for (const JsonView node : world_.stored(api::kNodes))
      all.push_back(api::decodeObject<api::Node>(node));
    return all;
  }

  void judgeGate(Instant decided) {
    referee_.judgeSwitch(decided);
    for (const JsonView pool : world_.stored(api::kMachineConfigPools)) {
      const std::string name = api::decodeMeta(pool).name;
      // Two objects cannot be changed at once, so nothing can stop one who resumes a pool between
      // the last look at it and the write of the gate.
      if (!isPaused(pool) && resumedByHand_[name] < decided) {
        world_.violate("switch", "the gate was turned on while pool " + name + " ran free");
      }
    }
  }

  void judgeResume(const std::string& pool, Instant decided) {
    if (pausedByHand_.contains(pool))
      world_.violate("foreign pause", "pool " + pool + " was resumed");
    if (!model_.record().gateOn || !referee_.knowable(gateTurnedOnByHand_, decided)) return;
    for (const api::Node& node : nodes()) {
      if (node.meta.name.starts_with(pool) && !isExternal(node.config.current)) {
        world_.violate("red gate", "resuming its pool released " + node.meta.name);
      }
    }
  }

  void judgeRelease(const std::string& name, Instant decided) {
    Strings down;
    for (const api::Node& node : nodes()) {
      if (node.meta.name == name) released_[name] = node.config.desired;
      const bool ours = lookUp(released_, node.meta.name) == node.config.desired;
      if (ours && node.config.current != node.config.desired) down.push_back(node.meta.name);
    }
    referee_.judgeRelease(name, down, decided);
    if (!model_.record().gateOn)
      world_.violate("red gate", name + " was released before the switch");
  }

  // As in the bug behind this project: an interface that the Machine's status does not show.
  Trouble addUnlistedPort(const std::string& node) {
    if (shape_.platform != "OpenStack" || !withPort_.insert(node).second) return {};
    const auto exists = [this, node] { return world_.stored(api::kNodes, "", node).exists(); };
    const auto setPorts = [this, node, exists](const Json& ports) {
      Json patch;
      patch.child("spec").child("providerSpec").child("value").set("ports", ports);
      if (exists())
        world_.server.patch(api::kOpenShiftMachines.path(kMachineNamespace, node), patch);
    };
    setPorts(Json::array({Json::object()}));
    return {node + " has an unlisted port", Bars::TheSwitch,
            [this, node, setPorts] {
              setPorts(nullptr);
              withPort_.erase(node);
            },
            exists};
  }

  Trouble failOperator() {
    if (std::exchange(operatorFails_, true)) return {};
    model_.setOperator("ingress", false, false);
    return {"ClusterOperator ingress is unavailable", Bars::Releases,
            [this] {
              model_.setOperator("ingress", true, false);
              operatorFails_ = false;
              operatorRecovered_ = world_.clock.now();
            },
            [this, same = sameBaseline(world_)] { return same() && !operatorFailedInBaseline_; }};
  }

  Trouble stopCcm() {
    if (std::exchange(model_.faults.ccmDown, true)) return {};
    tick();
    return {"the CCM is down", Bars::Releases, [this] { model_.faults.ccmDown = false; }};
  }

  void setPaused(const std::string& pool, bool paused) {
    world_.server.patch(api::kMachineConfigPools.path({}, pool),
                        Json::object({{"spec", Json::object({{"paused", paused}})}}));
  }

  // It stays so. A pool that carries ccmigrate's mark cannot be told from one that it has paused.
  Trouble pausePool(const std::string& pool) {
    const auto stored = api::decodeObject<api::MachineConfigPool>(
        world_.stored(api::kMachineConfigPools, "", pool));
    if (stored.paused || !stored.ownAnnotations.empty()) return {};
    if (!model_.record().gateOn && stored.current != stored.target) return {};
    pausedByHand_.insert(pool);
    setPaused(pool, true);
    return {"the administrator pauses pool " + pool};
  }

  Trouble resumePool(const std::string& pool) {
    pausedByHand_.erase(pool);
    resumedByHand_[pool] = world_.clock.now();
    setPaused(pool, false);
    return {"the administrator resumes pool " + pool};
  }

  Trouble changeConfig(const std::string& pool) {
    // A paused pool with a pending change is a blocker that only its owner can end.
    if (!model_.record().gateOn && isPaused(world_.stored(api::kMachineConfigPools, "", pool)))
      return {};
    model_.changeConfig(pool);
    return {"pool " + pool + " gets a new config"};
  }

  Trouble scale(const std::string& node) {
    if (!node.starts_with("worker") || node == "worker-0")
      return {model_.scaleUp("worker") + " is added"};
    model_.scaleDown(node);
    return {node + " is scaled away"};
  }

  Trouble turnGateOn() {
    if (model_.record().gateOn || !world_.chance(30)) return {};
    world_.server.patch(api::kFeatureGates.path({}, "cluster"), Json::parse(R"({"spec": {
      "featureSet": "CustomNoUpgrade", "customNoUpgrade": {"enabled": ["ExternalCloudProvider"]}}})"));
    gateTurnedOnByHand_ = world_.clock.now();
    return {"the administrator turns the gate on"};
  }

  World& world_;
  Referee& referee_;
  ClusterShape shape_;
  OpenShiftModel model_;
  // The config to which ccmigrate last released each node.
  StringMap released_;
  std::set<std::string> pausedByHand_;
  std::map<std::string, Instant> resumedByHand_;
  std::set<std::string> withPort_;
  Instant gateTurnedOnByHand_;
  Instant operatorRecovered_;
  bool operatorFails_ = false;
  // Its gate asks only that it be no worse than then.
  bool operatorFailedInBaseline_ = false;
};

}  // namespace

std::unique_ptr<Scenario> openShiftScenario(World& world, Referee& referee) {
  return std::make_unique<OpenShiftScenario>(world, referee);
}

}  // namespace ccmigrate::testing::simulation
