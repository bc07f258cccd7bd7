#pragma once

#include <string>
#include <vector>

#include "controller/api/approval_settings.h"
#include "controller/policy/approval/index.h"

namespace ccmigrate::policy {

// What ties a Machine to a Node, from the weakest to the strongest.
enum class Match { None, Ip, Name, ProviderId };
// "ip", "name" or "providerID".
std::string_view nameOf(Match match);

[[nodiscard]] inline bool awaitsLink(const api::Machine& machine) {
  return machine.live() && machine.nodeName.empty();
}

// Finds what might match, in both directions.
struct LinkIndex {
  LinkIndex();

  [[nodiscard]] std::vector<const api::Node*> nodesNear(const api::Machine& machine) const;
  [[nodiscard]] std::vector<const api::Machine*> unlinkedNear(const api::Node& node) const;

  Index<api::Node> nodes;
  Index<api::Machine> unlinked;
};

// The Nodes, both Machine tables and `infrastructure` must be complete.
struct LinkFacts {
  const api::Snapshot& snapshot;
  const MachineIndex& machines;
  const LinkIndex& index;
  const api::ApprovalSettings& settings;
};

struct Link {
  // Null when nothing is to be linked.
  const api::Node* node = nullptr;
  Match match = Match::None;
  // Why there is no link although something matches.
  std::string ambiguity;
};

// The Node that belongs in the Machine's empty status.nodeRef.
[[nodiscard]] Link findLink(const api::Machine& machine, const LinkFacts& facts);

}  // namespace ccmigrate::policy
