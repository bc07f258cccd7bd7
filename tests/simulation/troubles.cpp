#include "tests/simulation/troubles.h"

#include <fmt/core.h>

#include "controller/api/machine.h"
#include "controller/api/node.h"
#include "tests/support/objects.h"

namespace ccmigrate::testing::simulation {
namespace {

using Bars = Trouble::Bars;

void setReady(World& world, const std::string& node, const Json& ready) {
  world.server.patchStatus(api::kNodes.path({}, node), Json::object({{"conditions", ready}}));
}

}  // namespace

Trouble failRoute(World& world, const std::string& route) {
  if (world.routes.faultOf(Routes::hostOf(route)) != RouteFault::None) return {};
  const bool hangs = world.chance(50);
  world.routes.set(route, hangs ? RouteFault::Hang : RouteFault::Eof);
  return {fmt::format("route {} {}", route, hangs ? "hangs" : "fails"), Bars::Both,
          [&world, route] { world.routes.set(route); }};
}

std::function<bool()> sameBaseline(World& world) {
  const auto baseline = [&world] { return world.migration()["status"]["baselineTaken"].string(); };
  return [baseline, taken = baseline()] { return !taken.empty() && baseline() == taken; };
}

Trouble loseNode(World& world, const std::string& node) {
  const auto ready = [&world, node] {
    return conditionOf(world.stored(api::kNodes, "", node), "Ready");
  };
  const auto inBatch = [&world, node] {
    return contains(world.migration()["status"]["batch"].strings(), node);
  };
  if (ready()["status"].text() != "True" || inBatch()) return {};
  setReady(world, node, Json::parse(R"([{"type": "Ready", "status": "Unknown"}])"));
  // A reboot writes the condition anew, and so ends this.
  const auto lost = [ready] { return ready()["status"].text() == "Unknown"; };
  // One that nobody saw Ready, as during a crash, cannot be told from one that is still joining.
  const bool joined = world.stored(api::kNodes, "", node)["metadata"]["creationTimestamp"].text() >=
                      world.migration()["status"]["baselineTaken"].text();
  return {fmt::format("node {} is lost", node), joined ? Bars::Nothing : Bars::Releases,
          [&world, node, lost] {
            if (lost()) setReady(world, node, conditions({{"Ready", true}}));
          },
          [lost, inBatch, same = sameBaseline(world)] { return lost() && !inBatch() && same(); }};
}

Trouble interrupt(World& world, const std::string& field) {
  const auto isSet = [&world, field] { return world.migration()["spec"][field].boolean() == true; };
  const auto set = [&world, field](bool value) {
    if (!world.migration().exists()) return;
    world.server.patch(api::kCloudMigrations.path({}, api::kMigrationName),
                       Json::object({{"spec", Json::object({{field, value}})}}));
  };
  if (!world.migration().exists() || isSet()) return {};
  set(true);
  const auto uid = [&world] { return world.migration()["metadata"]["uid"].string(); };
  return {fmt::format("spec.{} is set", field), Bars::Both, [set] { set(false); },
          [isSet, uid, first = uid()] { return isSet() && uid() == first; }};
}

Trouble askForTooMuch(World& world, const std::string& node) {
  static const std::string kKey = newKey();
  const std::string name = fmt::format("csr-greedy-{}", world.server.history().size());
  const std::string machine = api::kOpenShiftMachines.path(kMachineNamespace, node);
  const JsonView stored = world.stored(api::kOpenShiftMachines, kMachineNamespace, node);
  if (!stored.exists()) return {};
  const Json own = stored["status"]["addresses"];

  Subject subject = servingSubject({.name = node});
  subject.ips = {own.at(0)["address"].string(), "203.0.113.77"};
  if (world.chance(50)) {
    const JsonView other = world.oneOf(world.stored(api::kOpenShiftMachines));
    subject.ips.back() = other["status"]["addresses"].at(0)["address"].string();
  } else {
    Json more = own;
    more.push(Json::object({{"type", "ExternalIP"}, {"address", subject.ips.back()}}));
    world.server.patchStatus(machine, Json::object({{"addresses", more}}));
    world.server.patchStatus(machine, Json::object({{"addresses", own}}));
  }
  Json csr = csrObject(name, certificateRequest(subject, kKey));
  csr.child("spec").set("username", "system:node:" + node);
  csr.child("spec").set("groups", Strings{"system:nodes", "system:authenticated"});
  world.server.create(api::kCsrs.path(), csr);
  return {fmt::format("{} asks for {}", node, subject.ips.back()), Bars::Nothing,
          [&world, name] { world.server.remove(api::kCsrs.path({}, name)); }};
}

}  // namespace ccmigrate::testing::simulation
