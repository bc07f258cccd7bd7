#include <algorithm>

#include "controller/policy/approval/flows.h"

namespace ccmigrate::policy {
namespace {

using api::Csr;
using api::Machine;

// A flood of requests for one name must not make each verdict slow.
constexpr size_t kMostRivals = 50;

// The host that asks to join.
struct Joiner {
  // Canonical. A Machine can have several, and gets one key for all of them.
  Strings names;
  // Requests count when they were filed strictly between these.
  WallTime opens = WallTime::min();
  WallTime closes = WallTime::max();
  bool rejoining = false;

  [[nodiscard]] bool inWindow(WallTime filed) const { return opens < filed && filed < closes; }
};

std::vector<JoinClaim> claimsOn(const std::string& name, const ApprovalFacts& facts) {
  std::vector<JoinClaim> claims;
  for (const Csr* approved : facts.index.joins.find(name, Csr::State::Approved, kMostRivals)) {
    claims.push_back(claimOf(*approved, approved->decided));
  }
  if (facts.claims != nullptr) {
    if (const auto own = facts.claims->find(name); own != facts.claims->end()) {
      claims.push_back(own->second);
    }
  }
  return claims;
}

std::optional<Verdict> yieldToApproved(const Csr& csr, const Joiner& joiner,
                                       const ApprovalFacts& facts) {
  for (const std::string& name : joiner.names) {
    const bool nodeAppeared = !joiner.rejoining && facts.snapshot.nodes.find(name) != nullptr;
    for (const JoinClaim& claim : claimsOn(name, facts)) {
      // One from before the window was for an earlier Machine of the same name.
      if (claim.keyDigest == csr.request.get().keyDigest || claim.filed <= joiner.opens) continue;
      const Duration left = claim.approved + kJoinClaimLasts - facts.now;
      if (left > 0s || nodeAppeared) {
        Verdict wait =
            verdict(rules::kOtherKeyApproved, "CSR {} was approved for another key", claim.csr);
        if (left > 0s) wait.recheckAfter = left;
        return wait;
      }
      if (claim.filed > csr.meta.created) {
        return verdict(rules::kSuperseded, "CSR {} is newer, and was approved", claim.csr);
      }
    }
  }
  return std::nullopt;
}

std::optional<Verdict> yieldToNewer(const Csr& csr, const Joiner& joiner,
                                    const ApprovalFacts& facts) {
  const FilingOrder ours = filingOrderOf(csr);
  for (const std::string& name : joiner.names) {
    for (const Csr* other : facts.index.joins.find(name, Csr::State::Pending, kMostRivals)) {
      if (other->meta.name == csr.meta.name || filingOrderOf(*other) < ours) continue;
      if (!joiner.inWindow(other->meta.created) || refuseRequest(*other)) continue;
      return verdict(rules::kSuperseded, "CSR {} is newer", other->meta.name);
    }
  }
  return std::nullopt;
}

Verdict admitOneKey(const Csr& csr, const Joiner& joiner, Verdict approval,
                    const ApprovalFacts& facts) {
  auto wait = yieldToApproved(csr, joiner, facts);
  if (!wait) wait = yieldToNewer(csr, joiner, facts);
  if (!wait) return approval;
  wait->owner = std::move(approval.owner);
  wait->ownerAddresses = std::move(approval.ownerAddresses);
  return *wait;
}

// The Machine's name for the node, and its link, can stand on either side of a mirror.
struct Candidate {
  const Machine* machine = nullptr;
  Strings names;
  std::string linkedNode;
  WallTime created;
};

Candidate withMirror(const Machine& machine, const ApprovalFacts& facts) {
  Candidate candidate{&machine, nodeNamesOf(machine), machine.nodeName, machine.meta.created};
  if (const Machine* mirror = facts.index.machines.mirrorOf(machine, facts.snapshot)) {
    for (std::string& name : nodeNamesOf(*mirror)) {
      if (!contains(candidate.names, name)) candidate.names.push_back(std::move(name));
    }
    if (candidate.linkedNode.empty()) candidate.linkedNode = mirror->nodeName;
    candidate.created = std::min(candidate.created, mirror->meta.created);
  }
  return candidate;
}

Verdict about(const Machine& machine, Verdict result) {
  result.owner = describe(machine);
  result.ownerAddresses = spellingsOf(machine.addresses);
  return result;
}

Verdict judgeFirstJoin(const Csr& csr, const Candidate& candidate, const ApprovalFacts& facts) {
  const Machine& machine = *candidate.machine;
  if (!candidate.linkedNode.empty()) {
    return about(machine, verdict(rules::kMachineAlreadyLinked, "{} is linked to node {} already",
                                  describe(machine), candidate.linkedNode));
  }
  const Joiner joiner{.names = candidate.names,
                      .opens = candidate.created - facts.settings.joinWindowBefore,
                      .closes = candidate.created + facts.settings.joinWindowAfter};
  if (!joiner.inWindow(csr.meta.created)) {
    const Duration gap = csr.meta.created - candidate.created;
    return about(machine, verdict(rules::kOutsideJoinWindow, "it was filed {} {} {} was created",
                                  formatAge(std::chrono::abs(gap)), gap < 0s ? "before" : "after",
                                  describe(machine)));
  }
  const Verdict approval = verdict(rules::kFirstJoin, "{} is new, and lists the name {}",
                                   describe(machine), nodeOf(csr));
  return admitOneKey(csr, joiner, about(machine, approval), facts);
}

// What knows a node that has no Machine, or nothing.
std::string vouchingSetting(std::string_view node, const api::ApprovalSettings& settings) {
  if (settings.inventory.addressesOf(node) != nullptr) return "the inventory";
  for (const api::Pool& pool : settings.pools) {
    if (pool.nodePattern.matches(node)) return "pool " + pool.name;
  }
  return "";
}

Verdict judgeRejoin(const Csr& csr, const api::Node& node, const Candidate& candidate,
                    const ApprovalFacts& facts) {
  const std::string& name = node.meta.name;
  if (!candidate.linkedNode.empty() && candidate.linkedNode != name) {
    return verdict(rules::kMachineAlreadyLinked, "{} is linked to another node, {}",
                   describe(*candidate.machine), candidate.linkedNode);
  }
  const std::string owner = candidate.machine != nullptr ? describe(*candidate.machine)
                                                         : vouchingSetting(name, facts.settings);
  if (owner.empty()) {
    return verdict(rules::kNoMachine, "no Machine, inventory entry or pool knows node {}", name);
  }
  Verdict approval = verdict(rules::kRejoin, "node {} is down, and known to {}", name, owner);
  approval.owner = owner;
  return admitOneKey(csr, {.names = {name}, .rejoining = true}, std::move(approval), facts);
}

}  // namespace

JoinClaim claimOf(const Csr& csr, WallTime approved) {
  return {csr.request.get().keyDigest, csr.meta.name, csr.meta.created, approved};
}

Verdict judgeJoin(const Csr& csr, const ApprovalFacts& facts) {
  const api::Snapshot& snapshot = facts.snapshot;
  const std::string name = api::canonicalName(nodeOf(csr));
  const api::Node* node = snapshot.nodes.find(name);
  // A kubelet whose certificate has expired cannot keep its Node Ready.
  if (node != nullptr && (!facts.settings.rejoin || node->ready == api::Truth::True)) {
    return verdict(rules::kNodeExists, "node {} exists already{}", name,
                   facts.settings.rejoin ? ", and is Ready" : "");
  }
  const auto machines = facts.index.machines.byNodeName(name, snapshot);
  if (!machines.empty() && !allOneMachine(machines)) {
    return verdict(rules::kSeveralMachines, "{} all list the name {}", describe(machines), name);
  }
  const Candidate candidate = machines.empty() ? Candidate{} : withMirror(*machines[0], facts);
  if (node != nullptr) return judgeRejoin(csr, *node, candidate, facts);
  if (!machines.empty()) return judgeFirstJoin(csr, candidate, facts);
  return awaitOtherCluster(facts.index.machines.byAddress.find(name), facts)
      .value_or(verdict(rules::kNoNewMachine, "no live Machine lists the name {}", name));
}

}  // namespace ccmigrate::policy
