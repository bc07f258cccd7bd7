// What one event costs, counted in allocations, which no load on the machine changes.

#include <cstdlib>
#include <new>

#include <gmock/gmock.h>

#include "controller/api/feed.h"
#include "controller/policy/migration/kubernetes/driver.h"
#include "tests/support/kubeadm/model.h"
#include "tests/unit/migration/world.h"

namespace {
size_t allocations = 0;
}

void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(bytes);
}
void* operator new(size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }

namespace ccmigrate::testing {
namespace {

size_t costOf(const std::function<void()>& event) {
  const size_t before = allocations;
  event();
  return allocations - before;
}

void expectNoGrowth(const std::function<size_t(int nodes)>& costAt) {
  const size_t small = costAt(200);
  EXPECT_GT(small, 0U);
  // Longer names cost a little more.
  EXPECT_LE(costAt(5000), small + small / 10);
}

void moveEveryAddress(World& world) {
  for (const auto& entry : world.snapshot.nodes.objects) {
    world.changeNode(entry.first, [](api::Node& node) { node.addresses[0].value[1] = '1'; });
  }
}

TEST(Cost, OfANodesChangeDoesNotGrowWithTheClusterAndWritesNothing) {
  const std::vector<std::tuple<const char*, std::function<void(World&)>, bool>> cases{
      {"a node reboots", [](World&) {}, false},
      {"a step is awaited",
       [](World& world) {
         world.spec.mode = api::Mode::Step;
         world.finishReboot("worker-0");
       },
       false},
      {"every address has moved", moveEveryAddress, true},
      {"and that is accepted",
       [](World& world) {
         moveEveryAddress(world);
         world.spec.accept.emplace_back("node-address");
       },
       false}};
  for (const auto& each : cases) {
    SCOPED_TRACE(std::get<0>(each));
    expectNoGrowth([&](int nodes) {
      World world(nodes);
      world.switchAndSoak();
      std::get<1>(each)(world);
      world.pass(15s);
      EXPECT_EQ(world.status().held(), std::get<2>(each));
      const int writes = world.statusWrites;
      const size_t cost = costOf([&] {
        world.changeNode("worker-77", [](api::Node& node) { node.labels["team"] = "shop"; });
        world.pass(1s);
      });
      EXPECT_EQ(world.statusWrites, writes);
      return cost;
    });
  }
}

TEST(Cost, OnlyAManagersPodHasTheStaticPodsReadAgain) {
  api::Snapshot snapshot;
  const policy::KubernetesTables tables;
  policy::KubernetesDriver driver(snapshot, tables, [](const policy::NameSet&) {});
  const api::MigrationSpec spec;
  api::MigrationStatus status;
  const auto seesCcmAfter = [&](const api::Pod& changed) {
    driver.note(&changed, &changed);
    driver.rollout({spec, status, {}});
    driver.remember(status);
    return status.managers.ccmBefore;
  };
  const auto proxy = api::decodeObject<api::Pod>(podObject("kube-proxy", "worker-0", ""));
  EXPECT_FALSE(seesCcmAfter(proxy));

  // No event has told of it, so only a walk over the table finds it.
  api::Pod& ccm = snapshot.staticPods.objects["ccm"];
  ccm.spec = api::decodeObject<api::Workload>(ccmDeployment()).pod;
  EXPECT_FALSE(seesCcmAfter(proxy));
  EXPECT_TRUE(seesCcmAfter(ccm));
}

}  // namespace
}  // namespace ccmigrate::testing
