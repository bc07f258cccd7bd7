#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "controller/api/baseline.h"
#include "controller/api/snapshot.h"
#include "controller/policy/concern.h"

// The gates that compare a cluster with its baseline: ClusterOperators, Nodes, their addresses and
// serving certificates, and load balancers. route_health.h has the gate of the routes.
namespace ccmigrate::policy {

using NameSet = std::set<std::string, std::less<>>;

// The tables that the gates and the baseline read. Believe neither until all are complete.
[[nodiscard]] std::vector<const api::TableState*> gateTables(const api::Snapshot& snapshot);

[[nodiscard]] api::Baseline takeBaseline(const api::Snapshot& snapshot);

// The nodes and load balancers of `now` whose addresses `before` does not have. One that is gone
// has an empty address.
[[nodiscard]] api::Baseline changedAddresses(const api::Baseline& before, api::Baseline now);

// What the change under way is expected to disturb.
struct Disturbance {
  // The nodes that are being changed. Their serving certificates are waited for at once.
  NameSet batch;
  // Those that may be down now.
  NameSet rebooting;
  // How long a ClusterOperator may be Degraded, as they are while one of their nodes reboots.
  Duration degradedFor{};
  // The ids of the differences that are meant.
  Strings accepted;
  // Once this many nodes, or load balancers, turn the gate red at once, the rest are not looked at.
  size_t enough = SIZE_MAX;
};

// An event costs the same in a cluster of any size: note() marks what it touches, and concerns()
// looks only at what is marked, or was amiss and not accepted the last time.
class ClusterGates {
 public:
  // Compares with this from now on.
  void setBaseline(api::Baseline baseline);
  // With the nodes that have joined since, and without those that have been scaled away.
  [[nodiscard]] const api::Baseline& baseline() const { return baseline_; }
  // How many nodes have been scaled away that no Machine can vouch for. Nothing else remembers that
  // they left in peace, so store baseline() again when this grows.
  [[nodiscard]] size_t retiredWithoutMachine() const { return retiredWithoutMachine_; }

  // Every change of the tables, as runtime::Caches reports it, from their first object on.
  void note(const api::Node* before, const api::Node* after);
  void note(const api::Machine* before, const api::Machine* after);
  void note(const api::Csr* before, const api::Csr* after);
  void note(const api::Service* before, const api::Service* after);

  // While a table cannot be believed, that is the only concern.
  [[nodiscard]] Concerns concerns(const api::Snapshot& snapshot, const Disturbance& expected);

  // Whether the node is being scaled away or deleted.
  [[nodiscard]] bool leaving(const api::Node& node) const;

 private:
  // What is linked to the name of a node.
  struct Links {
    // The uids of Machines: true for one that is being deleted.
    std::map<std::string, bool> machines;
    NameSet csrs;
  };

  [[nodiscard]] const Links& linksOf(const std::string& node) const;
  void suspectBaseline();
  void forgetIfUnlinked(const std::string& node);
  void examineNode(const std::string& name, const api::Snapshot& snapshot,
                   const Disturbance& expected, Concerns& concerns);
  void examineAbsence(const std::string& name, Concerns& concerns);

  api::Baseline baseline_;
  std::map<std::string, Links> links_;
  NameSet suspectNodes_;
  NameSet suspectServices_;
  Strings accepted_;
  // Nodes that were leaving when they were deleted, or whose last Machine was.
  NameSet retired_;
  size_t retiredWithoutMachine_ = 0;
};

}  // namespace ccmigrate::policy
