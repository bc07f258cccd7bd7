#include "controller/policy/approval/flows.h"

namespace ccmigrate::policy {
namespace {

using api::Csr;
using api::Machine;

// Compares the request with the verdict's `ownerAddresses`.
Verdict compare(const Csr& csr, Verdict result, const Rule& missing, const Machine* machine,
                const ApprovalFacts& facts) {
  for (std::string& address : requestedAddresses(csr.request.get().identity)) {
    if (!contains(result.ownerAddresses, address)) {
      object(result, missing, std::move(address), "not listed by " + result.owner);
      continue;
    }
    const std::string rival = rivalFor(address, csr.requestingNode(), machine, facts);
    acceptUncontested(result, std::move(address), "listed by " + result.owner, rival);
  }
  if (result.action() == Action::Approve) {
    result.message = "every requested address is listed by " + result.owner;
  }
  return result;
}

Verdict judgeByMachine(const Csr& csr, const Machine& machine, const ApprovalFacts& facts) {
  Verdict result{.rule = &rules::kMachineAddresses,
                 .owner = describe(machine),
                 .ownerAddresses = spellingsOf(machine.addresses)};
  const Machine* mirror = facts.index.machines.mirrorOf(machine, facts.snapshot);
  if (mirror != nullptr && (mirror->live() || !machine.live())) {
    for (std::string& address : spellingsOf(mirror->addresses)) {
      if (!contains(result.ownerAddresses, address)) {
        result.ownerAddresses.push_back(std::move(address));
      }
    }
  }
  return compare(csr, std::move(result), rules::kAddressNotOnMachine, &machine, facts);
}

Verdict judgeWithoutMachine(const Csr& csr, const ApprovalFacts& facts) {
  const std::string_view node = csr.requestingNode();
  if (const Strings* addresses = facts.settings.inventory.addressesOf(node)) {
    Verdict listed{.rule = &rules::kInventoryAddresses,
                   .owner = fmt::format("the inventory entry of {}", node),
                   .ownerAddresses = *addresses};
    return compare(csr, std::move(listed), rules::kAddressNotInInventory, nullptr, facts);
  }
  if (auto wait = awaitOtherCluster(facts.index.machines.byNode.find(node), facts)) return *wait;
  // A host whose Machine is about to be linked must not get by on weaker evidence.
  const auto awaiting = facts.index.machines.byAddress.find(
      api::canonicalName(node), [](const Machine& machine) { return machine.nodeName.empty(); });
  if (auto wait = awaitOtherCluster(awaiting, facts)) return *wait;
  if (!awaiting.empty()) {
    Verdict wait =
        verdict(rules::kMachineNotLinked, "{} lists the name {}, but is not linked to it",
                describe(*awaiting.front()), node);
    wait.address = api::canonicalName(node);
    return wait;
  }
  if (auto byPool = judgeByPool(csr, facts)) return *byPool;
  return judgeByCertificate(csr, facts);
}

}  // namespace

Verdict judgeServing(const Csr& csr, const ApprovalFacts& facts) {
  const std::string_view node = csr.requestingNode();
  const auto owners = facts.index.machines.ownersOf(node, facts.snapshot);
  if (owners.empty()) return judgeWithoutMachine(csr, facts);
  if (!allOneMachine(owners)) {
    return verdict(rules::kSeveralMachines, "{} are all linked to node {}", describe(owners), node);
  }
  return judgeByMachine(csr, *owners.front(), facts);
}

}  // namespace ccmigrate::policy
