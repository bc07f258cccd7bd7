#include "controller/policy/linking.h"

#include <gtest/gtest.h>

#include "tests/unit/approval/world.h"

namespace ccmigrate::policy {
namespace {

using api::Machine;

struct LinkRow {
  const char* name;
  // "NODE by MATCH", "ambiguous" or "".
  const char* expected;
  // The Machine lists the name w1 and the IPs 192.0.2.1 and 192.0.2.2.
  void (*arrange)(World&, Machine&);
};

std::string outcomeOf(const World& world, const Machine& machine) {
  const api::Snapshot& snapshot = world.snapshot;
  LinkIndex index;
  for (const auto& [key, node] : snapshot.nodes.objects) index.nodes.update(nullptr, &node);
  for (const auto* table : {&snapshot.openShiftMachines, &snapshot.clusterApiMachines}) {
    for (const auto& [key, each] : table->objects) index.unlinked.update(nullptr, &each);
  }
  const MachineIndex machines(snapshot);
  const Link link = findLink(machine, {snapshot, machines, index, world.settings});
  if (link.node == nullptr) return link.ambiguity.empty() ? "" : "ambiguous";
  return link.node->meta.name + " by " + std::string(nameOf(link.match));
}

void expectLinks(const std::vector<LinkRow>& rows) {
  for (const LinkRow& row : rows) {
    World world;
    Machine& machine = world.machine("m1", "", {"w1", "192.0.2.1", "192.0.2.2"});
    row.arrange(world, machine);
    EXPECT_EQ(outcomeOf(world, machine), row.expected) << row.name;
  }
}

TEST(Linking, LeavesAHostedClustersMachineAlone) {
  World world;
  world.node("w1");
  EXPECT_EQ(outcomeOf(world, world.hostedMachine("clusters-guest", "", {"w1"})), "");
  world.snapshot.clusterApiMachines.objects.clear();
  EXPECT_EQ(outcomeOf(world, world.hostedMachine("openshift-cluster-api", "", {"w1"})),
            "w1 by name");
}

TEST(Linking, Matches) {
  expectLinks({
      {"nothing", "", [](World& w, Machine&) { w.node("x", {"192.0.2.9"}); }},
      {"providerID outranks a name", "x by providerID",
       [](World& w, Machine& m) {
         w.node("w1");
         m.providerId = w.node("x").providerId = "cloud:///a";
       }},
      {"Azure's case", "x by providerID",
       [](World& w, Machine& m) {
         m.providerId = "azure:///Group/VM";
         w.node("x").providerId = "azure:///group/vm";
       }},
      {"another cloud's case", "",
       [](World& w, Machine& m) {
         m.providerId = "aws:///I-1";
         w.node("x").providerId = "aws:///i-1";
       }},
      {"different providerIDs", "",
       [](World& w, Machine& m) {
         m.providerId = "cloud:///a";
         w.node("w1", {"192.0.2.1"}).providerId = "cloud:///b";
       }},
      {"a name outranks an IP", "w1 by name",
       [](World& w, Machine&) {
         w.node("w1").providerId = "cloud:///a";
         w.node("x", {"192.0.2.1"});
       }},
      {"any IP", "x by ip",
       [](World& w, Machine&) { w.node("x", {"192.0.2.9", "ExternalIP=192.0.2.2"}); }},
      {"an older Node by IP", "",
       [](World& w, Machine& m) { w.node("x", {"192.0.2.1"}).meta.created = m.meta.created - 1s; }},
      {"an older Node by name", "w1 by name",
       [](World& w, Machine& m) { w.node("w1").meta.created = m.meta.created - 1h; }},
      {"a shared IP", "",
       [](World& w, Machine&) {
         w.configure("sharedRanges: [192.0.2.2]");
         w.node("x", {"192.0.2.2"});
       }},
      {"link-local and loopback", "",
       [](World& w, Machine& m) {
         m.addresses = w.node("x", {"169.254.169.2", "fe80::1", "127.0.0.1"}).addresses;
       }},
  });
}

TEST(Linking, Ambiguities) {
  expectLinks({
      {"two Nodes", "ambiguous",
       [](World& w, Machine&) {
         w.node("x", {"192.0.2.1"});
         w.node("y", {"192.0.2.2"});
       }},
      {"two Machines", "ambiguous",
       [](World& w, Machine&) {
         w.node("x", {"192.0.2.1", "192.0.2.9"});
         w.machine("m2", "", {"192.0.2.9"});
       }},
      {"a Machine with a better claim", "ambiguous",
       [](World& w, Machine&) {
         w.machine("m2", "", {}).providerId = w.node("w1").providerId = "cloud:///a";
       }},
      {"a Machine with a worse claim", "w1 by name",
       [](World& w, Machine&) {
         w.node("w1", {"192.0.2.9"});
         w.machine("m2", "", {"192.0.2.9"});
       }},
      {"an IP that a linked Machine has too", "ambiguous",
       [](World& w, Machine&) {
         w.node("x", {"192.0.2.2"});
         w.machine("m2", "w2", {"192.0.2.2"});
       }},
      {"a mirror is no rival", "w1 by name",
       [](World& w, Machine&) {
         w.node("w1");
         w.machine("m1", "", {"w1"}, Machine::Api::ClusterApiV1Beta2);
       }},
      {"a mirror's link is followed", "x by ip",
       [](World& w, Machine&) {
         w.node("w1");
         w.node("x", {"192.0.2.1"});
         w.machine("m1", "x", {"192.0.2.1"}, Machine::Api::ClusterApiV1Beta2);
       }},
  });
}

TEST(Linking, NeverTakesOver) {
  expectLinks({
      {"a linked Machine", "",
       [](World& w, Machine& m) {
         w.node("w1");
         m.nodeName = "gone";
       }},
      {"a Failed Machine", "",
       [](World& w, Machine& m) {
         w.node("w1");
         m.failed = true;
       }},
      {"a Node that has a Machine", "",
       [](World& w, Machine&) {
         w.node("w1");
         w.machine("m0", "w1", {});
       }},
      {"a Node whose Machine is being deleted", "",
       [](World& w, Machine&) {
         w.node("w1");
         w.machine("m0", "w1", {}).meta.deleting = true;
       }},
      {"no second best when its own Node is taken", "ambiguous",
       [](World& w, Machine& m) {
         w.node("w1");
         m.providerId = w.node("x").providerId = "cloud:///a";
         w.machine("m0", "x", {});
       }},
      {"a new Node under the name of a Failed Machine's", "w1 by providerID",
       [](World& w, Machine& m) {
         m.providerId = w.node("w1").providerId = "cloud:///new";
         Machine& old = w.machine("m0", "w1", {});
         old.providerId = "cloud:///old";
         old.failed = true;
       }},
  });
}

}  // namespace
}  // namespace ccmigrate::policy
