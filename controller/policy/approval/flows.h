#pragma once

#include <optional>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "controller/policy/approval/approval.h"
#include "controller/policy/approval/rules.h"

// The parts of judge(), for this folder alone.
namespace ccmigrate::policy {

template <class... Args>
Verdict verdict(const Rule& rule, fmt::format_string<Args...> format, Args&&... args) {
  return {.rule = &rule, .message = fmt::format(format, std::forward<Args>(args)...)};
}

using Tables = std::vector<const api::TableState*>;
// Wait, when one of the tables is incomplete.
std::optional<Verdict> awaitTables(const Tables& tables);

// Wait, when `machines` has some and all are another cluster's.
std::optional<Verdict> awaitOtherCluster(const std::vector<const api::Machine*>& machines,
                                         const ApprovalFacts& facts);

// Deny, for what is wrong with the request in any cluster.
std::optional<Verdict> refuseRequest(const api::Csr& csr);
// Deny, for a name or an IP of this cluster's API server.
std::optional<Verdict> refuseApiServerIdentity(const api::Csr& csr, const api::Snapshot& snapshot);

// The SANs as spellingsOf() spells addresses, without repeats.
Strings requestedAddresses(const api::Identity& identity);
// A host besides this node and its Machine that has the address, for a person; or nothing.
std::string rivalFor(const std::string& address, std::string_view node, const api::Machine* owner,
                     const ApprovalFacts& facts);
// Notes what speaks for or against one address. The first `objection` becomes the verdict.
void accept(Verdict& verdict, std::string address, std::string evidence);
void object(Verdict& verdict, const Rule& rule, std::string address, std::string objection);
// Accepts an address that something vouches for, unless it has a rival.
void acceptUncontested(Verdict& verdict, std::string address, std::string evidence,
                       const std::string& rival);

// These take a request that nothing above has refused.
Verdict judgeServing(const api::Csr& csr, const ApprovalFacts& facts);
Verdict judgeJoin(const api::Csr& csr, const ApprovalFacts& facts);
// Nothing when no pool has the node.
std::optional<Verdict> judgeByPool(const api::Csr& csr, const ApprovalFacts& facts);
// The last resort of a node that nothing else vouches for.
Verdict judgeByCertificate(const api::Csr& csr, const ApprovalFacts& facts);

}  // namespace ccmigrate::policy
