#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "controller/api/snapshot.h"

namespace ccmigrate::policy {

// An address as the indexes and the inventory spell it: Ip::text() or api::canonicalName().
// Entries that do not parse are left out, and so are repeats.
Strings spellingsOf(const api::Addresses& addresses);
// The names under which the Machine's kubelet may register, canonical.
Strings nodeNamesOf(const api::Machine& machine);
// The form in which two providerIDs are compared.
std::string canonicalProviderId(std::string_view providerId);
// Both are set, and differ.
bool providerIdsConflict(std::string_view a, std::string_view b);
// Whether both are one Machine: the same object, or its mirror in the other API.
bool sameMachine(const api::Machine& a, const api::Machine& b);
// Whether the list holds exactly one Machine, perhaps with its mirror.
bool allOneMachine(const std::vector<const api::Machine*>& machines);
// Whether the Machine stands for a host of another cluster, which this one only manages. Such a
// Machine vouches for nothing and is never linked. `infrastructure` must be complete, and `nodes`
// too where nodesTellClustersApart().
bool ofAnotherCluster(const api::Machine& machine, const api::Snapshot& snapshot);
bool nodesTellClustersApart(const api::Snapshot& snapshot);
// "Machine openshift-machine-api/worker-1".
std::string describe(const api::Machine& machine);
std::string describe(const std::vector<const api::Machine*>& machines);

// Finds the objects of a table by the keys that `keysOf` gives them. It stores only hashes and
// pointers, so the table must outlive it and report every change.
template <class T>
class Index {
 public:
  using KeysOf = Strings (*)(const T&);
  using Filter = std::function<bool(const T&)>;

  explicit Index(KeysOf keysOf) : keysOf_(keysOf) {}

  // As api::TableFeed::onChange reports it.
  void update(const T* before, const T* after) {
    const T* stored = after != nullptr ? after : before;
    if (before != nullptr) {
      for (const std::string& key : keysOf_(*before)) entries_.erase({hashOf(key), stored});
    }
    if (after != nullptr) {
      for (const std::string& key : keysOf_(*after)) entries_.emplace(hashOf(key), stored);
    }
  }

  // Ordered by namespace and name. It stops at a few, since a key can be common to a whole cluster
  // and no decision tells several from many.
  [[nodiscard]] std::vector<const T*> find(std::string_view key, const Filter& wanted = {}) const {
    constexpr size_t kEnough = 8;
    const size_t hash = hashOf(key);
    std::vector<const T*> found;
    for (auto entry = entries_.lower_bound({hash, nullptr});
         entry != entries_.end() && entry->first == hash && found.size() < kEnough; ++entry) {
      const T& object = *entry->second;
      if ((!wanted || wanted(object)) && contains(keysOf_(object), key)) found.push_back(&object);
    }
    std::ranges::sort(found, {}, [](const T* each) { return each->meta.key(); });
    return found;
  }

 private:
  static size_t hashOf(std::string_view key) { return std::hash<std::string_view>()(key); }

  KeysOf keysOf_;
  std::set<std::pair<size_t, const T*>> entries_;
};

// The Machines of both APIs.
class MachineIndex {
 public:
  MachineIndex();
  explicit MachineIndex(const api::Snapshot& snapshot);
  void update(const api::Machine* before, const api::Machine* after);

  // This cluster's Machines that are linked to the node: the live ones, if there are any. A node
  // still runs, and renews, while its Machine is Failed or being deleted.
  [[nodiscard]] std::vector<const api::Machine*> ownersOf(std::string_view node,
                                                          const api::Snapshot& snapshot) const;
  // This cluster's live Machines that have the canonical name among their nodeNamesOf().
  [[nodiscard]] std::vector<const api::Machine*> byNodeName(const std::string& name,
                                                            const api::Snapshot& snapshot) const;
  // The same Machine in the other API, if it is there.
  [[nodiscard]] const api::Machine* mirrorOf(const api::Machine& machine,
                                             const api::Snapshot& snapshot) const;

  // By the node in status.nodeRef.
  Index<api::Machine> byNode;
  // Live Machines only, by spellingsOf() and nodeNamesOf().
  Index<api::Machine> byAddress;

 private:
  Index<api::Machine> clusterApiByName_;
  Strings openShiftNamespaces_;
};

// Sorts CSRs from old to new. Creation times have whole seconds, so ties fall to the
// resourceVersion, which is a counter on every real server.
using FilingOrder = std::tuple<WallTime, size_t, std::string, std::string>;
FilingOrder filingOrderOf(const api::Csr& csr);

// The bootstrapper's pending and approved CSRs, by the canonical name of the node that they ask
// for.
class JoinIndex {
 public:
  JoinIndex() = default;
  explicit JoinIndex(const api::Snapshot& snapshot);
  void update(const api::Csr* before, const api::Csr* after);

  // The newest first, and no more than `most`.
  [[nodiscard]] std::vector<const api::Csr*> find(std::string_view node, api::Csr::State state,
                                                  size_t most) const;

 private:
  using Key = std::tuple<std::string, api::Csr::State, FilingOrder>;

  std::map<Key, const api::Csr*> ordered_;
  std::map<const api::Csr*, Key> keys_;
};

// All that approval looks up. Build it once for a Snapshot that does not change, or keep it in step
// with one that does.
struct ApprovalIndex {
  ApprovalIndex() = default;
  explicit ApprovalIndex(const api::Snapshot& snapshot) : machines(snapshot), joins(snapshot) {}

  MachineIndex machines;
  JoinIndex joins;
};

}  // namespace ccmigrate::policy
