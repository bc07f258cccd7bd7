// Random clusters, changed step by step under an incremental index, and judged against a model that
// knows addresses only by number and so shares no code with the policy.

#include <random>
#include <set>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "controller/api/feed.h"
#include "tests/unit/approval/world.h"

namespace ccmigrate::policy {
namespace {

// Few of each, so that they collide often.
constexpr int kNodes = 4;
constexpr int kMachines = 5;
constexpr int kAddresses = 12;
constexpr int kSharedIp = 0;

using Numbers = std::set<int>;

struct Record {
  // -1 for none.
  int node = -1;
  bool live = true;
  Numbers addresses;
};

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {
    openShift_.onChange = clusterApi_.onChange = [this](const auto* before, const auto* after) {
      index_.machines.update(before, after);
    };
    std::string hosts;
    for (int node = 0; node < kNodes; ++node) {
      world_.node(nameOf(node), {"192.0.2.3", "192.0.2.6", "h2.test"});
      if (below(4) != 0) continue;
      inventory_[node] = someAddresses();
      Strings spelled;
      for (const int address : inventory_[node])
        spelled.push_back("'" + spell(address).second + "'");
      hosts += fmt::format("{}: [{}], ", nameOf(node), join(spelled));
    }
    world_.configure(
        fmt::format("sharedRanges: [192.0.2.{}], inventory: {{{}}}", kSharedIp, hosts));
  }

  void changeAMachine() {
    const int number = below(kMachines);
    const Record record{below(kNodes + 1) - 1, below(4) != 0, someAddresses()};
    testing::Host host{.name = fmt::format("m{}", number)};
    for (const int address : record.addresses) host.addresses.push_back(spell(address));
    const std::string node = record.node < 0 ? "" : nameOf(record.node);
    Json object = number % 2 == 0 ? testing::machineObject(host, node)
                                  : testing::clusterApiMachineObject(host, node);
    if (!record.live) object.child("status").set("phase", "Failed");
    auto& feed = number % 2 == 0 ? openShift_ : clusterApi_;
    if (below(5) == 0) {
      feed.remove(object);
      machines_.erase(number);
    } else {
      feed.put(object);
      machines_[number] = record;
    }
  }

  // Whether the policy approves a random request, and whether it should.
  std::pair<bool, bool> judgeARequest() {
    const int node = below(kNodes);
    Numbers asked = someAddresses();
    if (const Numbers* owned = ownerOf(node); owned != nullptr && below(4) != 0) {
      asked = below(2) == 0 ? *owned : Numbers{*owned->begin()};
      if (below(4) == 0) asked.insert(below(kAddresses));
    }
    testing::HostAddresses spelled;
    for (const int address : asked) spelled.push_back(spell(address));
    const api::Csr csr =
        api::predictServingCsr(nameOf(node), api::decodeAddresses(testing::addressList(spelled)));
    const Verdict verdict = judge(csr, {world_.snapshot, index_, world_.settings, kNow});
    return {verdict.action() == Action::Approve, owns(node, asked)};
  }

 private:
  static std::string nameOf(int node) { return fmt::format("w{}", node); }
  int below(int bound) { return static_cast<int>(random_() % static_cast<unsigned>(bound)); }
  Numbers someAddresses() { return {below(kAddresses), below(kAddresses), below(kAddresses)}; }

  std::pair<std::string, std::string> spell(int n) {
    const std::vector<testing::HostAddresses> forms{
        {{"InternalIP", fmt::format("192.0.2.{}", n)},
         {"ExternalIP", fmt::format("::ffff:192.0.2.{}", n)},
         {"Hostname", fmt::format("192.0.2.{}/24", n)}},
        {{"InternalIP", fmt::format("2001:db8::a{}", n)},
         {"ExternalIP", fmt::format("2001:0DB8:0:0:0:0:0:A{}", n)},
         {"InternalIP", fmt::format("2001:db8::a{}/64", n)}},
        {{"InternalDNS", fmt::format("h{}.test", n)},
         {"ExternalDNS", fmt::format("H{}.Test", n)},
         {"Hostname", fmt::format("h{}.test.", n)}}};
    return forms[n % 3][below(3)];
  }

  [[nodiscard]] const Numbers* ownerOf(int node) const {
    for (const bool liveOnly : {true, false}) {
      std::vector<const Numbers*> linked;
      for (const auto& [number, record] : machines_) {
        if (record.node == node && (record.live || !liveOnly)) linked.push_back(&record.addresses);
      }
      if (!linked.empty()) return linked.size() == 1 ? linked.front() : nullptr;
    }
    return inventory_.contains(node) ? &inventory_.at(node) : nullptr;
  }

  [[nodiscard]] bool owns(int node, const Numbers& asked) const {
    const Numbers* owned = ownerOf(node);
    if (owned == nullptr) return false;
    Numbers others;
    for (const auto& [number, record] : machines_) {
      if (record.live && &record.addresses != owned) {
        others.insert(record.addresses.begin(), record.addresses.end());
      }
    }
    for (const auto& [host, listed] : inventory_) {
      if (host != node) others.insert(listed.begin(), listed.end());
    }
    others.erase(kSharedIp);
    return std::ranges::all_of(
        asked, [&](int address) { return owned->contains(address) && !others.contains(address); });
  }

  std::mt19937 random_;
  World world_;
  ApprovalIndex index_;
  api::TableFeed<api::Machine> openShift_{world_.snapshot.openShiftMachines};
  api::TableFeed<api::Machine> clusterApi_{world_.snapshot.clusterApiMachines};
  std::map<int, Record> machines_;
  std::map<int, Numbers> inventory_;
};

TEST(Property, ARequestIsApprovedExactlyWhenItsOwnerAloneHasEveryAddress) {
  int approvals = 0;
  int total = 0;
  for (unsigned seed = 1; seed <= 200; ++seed) {
    Generator generator(seed);
    for (int step = 0; step < 100; ++step, ++total) {
      if (step % 4 == 0) generator.changeAMachine();
      const auto [approved, deserved] = generator.judgeARequest();
      ASSERT_EQ(approved, deserved) << "seed " << seed << ", step " << step;
      approvals += approved ? 1 : 0;
    }
  }
  // Both outcomes must be common for the test to mean anything.
  EXPECT_GT(approvals, total / 20);
  EXPECT_LT(approvals, total / 2);
}

}  // namespace
}  // namespace ccmigrate::policy
