#include "controller/policy/approval/index.h"

#include <fmt/core.h>

#include "controller/policy/approval/approval.h"

namespace ccmigrate::policy {
namespace {

using api::Csr;
using api::Machine;

bool isOpenShift(const Machine& machine) { return machine.api == Machine::Api::OpenShift; }

Strings linkedNode(const Machine& machine) {
  return machine.nodeName.empty() ? Strings{} : Strings{machine.nodeName};
}

Strings liveAddresses(const Machine& machine) {
  if (!machine.live()) return {};
  Strings addresses = spellingsOf(machine.addresses);
  // An InternalDNS that looks like an IP is still a name that a node may have.
  for (std::string& name : nodeNamesOf(machine)) {
    if (!contains(addresses, name)) addresses.push_back(std::move(name));
  }
  return addresses;
}

// A mirror has one side in Cluster API, so a cluster without it pays nothing for this index.
Strings clusterApiName(const Machine& machine) {
  return isOpenShift(machine) ? Strings{} : Strings{machine.meta.name};
}

}  // namespace

Strings spellingsOf(const api::Addresses& addresses) {
  Strings spellings;
  spellings.reserve(addresses.size());
  for (const api::Address& address : addresses) {
    const auto ip = address.ip();
    auto spelling = ip ? ip->text() : address.dnsName();
    // A DNS entry that looks like an IP backs neither kind of SAN.
    if (!spelling || (!ip && Ip::parse(*spelling))) continue;
    if (!contains(spellings, *spelling)) spellings.push_back(std::move(*spelling));
  }
  return spellings;
}

Strings nodeNamesOf(const Machine& machine) {
  Strings names;
  for (const api::Address& address : machine.addresses) {
    if (address.type != api::Address::Type::InternalDns &&
        address.type != api::Address::Type::Hostname) {
      continue;
    }
    std::string name = api::canonicalName(address.value);
    if (!name.empty() && !contains(names, name)) names.push_back(std::move(name));
  }
  return names;
}

std::string canonicalProviderId(std::string_view providerId) {
  // Azure's APIs vary the case of resource groups.
  constexpr std::string_view kAzure = "azure://";
  const bool azure = lowerCase(providerId.substr(0, kAzure.size())) == kAzure;
  return azure ? lowerCase(providerId) : std::string(providerId);
}

bool providerIdsConflict(std::string_view a, std::string_view b) {
  return !a.empty() && !b.empty() && a != b && canonicalProviderId(a) != canonicalProviderId(b);
}

bool sameMachine(const Machine& a, const Machine& b) {
  if (a.meta.name != b.meta.name) return false;
  if (isOpenShift(a) == isOpenShift(b)) return a.meta.ns == b.meta.ns;
  const bool linkedApart = !a.nodeName.empty() && !b.nodeName.empty() && a.nodeName != b.nodeName;
  return !linkedApart && !providerIdsConflict(a.providerId, b.providerId);
}

bool allOneMachine(const std::vector<const Machine*>& machines) {
  return machines.size() == 1 || (machines.size() == 2 && sameMachine(*machines[0], *machines[1]));
}

bool ofAnotherCluster(const Machine& machine, const api::Snapshot& snapshot) {
  if (isOpenShift(machine) || !snapshot.clusterApiMachines.selection.ns.empty()) return false;
  // OpenShift keeps its own in openshift-cluster-api, and those of hosted clusters outside its
  // reserved namespaces.
  if (snapshot.infrastructure.one() != nullptr) return !machine.meta.ns.starts_with("openshift-");
  // Cluster API links by providerID, which a Node cannot change once it is set.
  const api::Node* namesake = snapshot.nodes.find(machine.nodeName);
  return namesake != nullptr && providerIdsConflict(namesake->providerId, machine.providerId);
}

bool nodesTellClustersApart(const api::Snapshot& snapshot) {
  const auto& machines = snapshot.clusterApiMachines;
  return !machines.objects.empty() && machines.selection.ns.empty() &&
         snapshot.infrastructure.one() == nullptr;
}

std::string describe(const Machine& machine) { return "Machine " + machine.meta.key(); }

std::string describe(const std::vector<const Machine*>& machines) {
  Strings keys;
  for (const Machine* machine : machines) keys.push_back(machine->meta.key());
  return "Machines " + joinSome(keys);
}

MachineIndex::MachineIndex()
    : byNode(linkedNode), byAddress(liveAddresses), clusterApiByName_(clusterApiName) {}

MachineIndex::MachineIndex(const api::Snapshot& snapshot) : MachineIndex() {
  for (const auto* table : {&snapshot.openShiftMachines, &snapshot.clusterApiMachines}) {
    for (const auto& [key, machine] : table->objects) update(nullptr, &machine);
  }
}

void MachineIndex::update(const Machine* before, const Machine* after) {
  byNode.update(before, after);
  byAddress.update(before, after);
  clusterApiByName_.update(before, after);
  if (after != nullptr && isOpenShift(*after) && !contains(openShiftNamespaces_, after->meta.ns)) {
    openShiftNamespaces_.push_back(after->meta.ns);
  }
}

std::vector<const Machine*> MachineIndex::ownersOf(std::string_view node,
                                                   const api::Snapshot& snapshot) const {
  const auto ours = [&](const Machine& machine) { return !ofAnotherCluster(machine, snapshot); };
  auto live = byNode.find(node, [&](const Machine& each) { return each.live() && ours(each); });
  return live.empty() ? byNode.find(node, ours) : live;
}

std::vector<const Machine*> MachineIndex::byNodeName(const std::string& name,
                                                     const api::Snapshot& snapshot) const {
  return byAddress.find(name, [&](const Machine& machine) {
    return !ofAnotherCluster(machine, snapshot) && contains(nodeNamesOf(machine), name);
  });
}

const Machine* MachineIndex::mirrorOf(const Machine& machine, const api::Snapshot& snapshot) const {
  std::vector<const Machine*> twins;
  if (isOpenShift(machine)) {
    twins = clusterApiByName_.find(machine.meta.name);
  } else {
    for (const std::string& ns : openShiftNamespaces_) {
      twins.push_back(snapshot.openShiftMachines.find(ns + "/" + machine.meta.name));
    }
  }
  std::erase_if(twins, [&](const Machine* twin) {
    return twin == nullptr || !sameMachine(*twin, machine) ||
           ofAnotherCluster(isOpenShift(machine) ? *twin : machine, snapshot);
  });
  return twins.size() == 1 ? twins.front() : nullptr;
}

FilingOrder filingOrderOf(const Csr& csr) {
  const api::Meta& meta = csr.meta;
  return {meta.created, meta.resourceVersion.size(), meta.resourceVersion, meta.name};
}

JoinIndex::JoinIndex(const api::Snapshot& snapshot) {
  for (const auto& [name, csr] : snapshot.clientCsrs.objects) update(nullptr, &csr);
}

void JoinIndex::update(const Csr* before, const Csr* after) {
  if (const auto old = keys_.extract(after != nullptr ? after : before)) {
    ordered_.erase(old.mapped());
  }
  if (after == nullptr || !after->fromBootstrapper()) return;
  if (after->state != Csr::State::Pending && after->state != Csr::State::Approved) return;
  Key key{api::canonicalName(nodeOf(*after)), after->state, filingOrderOf(*after)};
  ordered_.emplace(key, after);
  keys_.emplace(after, std::move(key));
}

std::vector<const Csr*> JoinIndex::find(std::string_view node, Csr::State state,
                                        size_t most) const {
  std::vector<const Csr*> found;
  auto entry = ordered_.lower_bound({std::string(node), state, {WallTime::max(), 0, "", ""}});
  while (entry != ordered_.begin() && found.size() < most) {
    --entry;
    if (std::get<0>(entry->first) != node || std::get<1>(entry->first) != state) break;
    found.push_back(entry->second);
  }
  return found;
}

}  // namespace ccmigrate::policy
