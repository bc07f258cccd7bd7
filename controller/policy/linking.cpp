#include "controller/policy/linking.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

namespace ccmigrate::policy {
namespace {

using api::Machine;
using api::Node;

Strings linkKeys(std::string_view providerId, Strings names, const api::Addresses& addresses) {
  // The space keeps a providerID apart from every name and IP.
  if (!providerId.empty()) names.push_back(" " + canonicalProviderId(providerId));
  for (const api::Address& address : addresses) {
    if (const auto ip = address.ip()) names.push_back(ip->text());
  }
  return names;
}

Strings keysOf(const Machine& machine) {
  return linkKeys(machine.providerId, nodeNamesOf(machine), machine.addresses);
}

Strings keysOf(const Node& node) {
  return linkKeys(node.providerId, {api::canonicalName(node.meta.name)}, node.addresses);
}

Strings keysIfUnlinked(const Machine& machine) {
  return awaitsLink(machine) ? keysOf(machine) : Strings{};
}

template <class T>
std::vector<const T*> findAny(const Index<T>& index, const Strings& keys,
                              const typename Index<T>::Filter& wanted = {}) {
  std::vector<const T*> found;
  for (const std::string& key : keys) {
    for (const T* object : index.find(key, wanted)) {
      if (!contains(found, object)) found.push_back(object);
    }
  }
  return found;
}

bool identifiesAHost(const Ip& ip, const api::ApprovalSettings& settings) {
  return !settings.isShared(ip) && !ip.isLoopback() && !ip.isUnspecified();
}

// Leaves out the IPs that never link, which a whole cluster may have in common.
Strings telling(Strings keys, const api::ApprovalSettings& settings) {
  std::erase_if(keys, [&](const std::string& key) {
    const auto ip = Ip::parse(key);
    return ip && !identifiesAHost(*ip, settings);
  });
  return keys;
}

std::vector<Ip> commonIps(const Machine& machine, const Node& node, const LinkFacts& facts) {
  std::vector<Ip> reported;
  for (const api::Address& address : node.addresses) {
    if (const auto ip = address.ip()) reported.push_back(*ip);
  }
  std::vector<Ip> common;
  for (const api::Address& address : machine.addresses) {
    const auto ip = address.ip();
    if (ip && identifiesAHost(*ip, facts.settings) && contains(reported, *ip)) {
      common.push_back(*ip);
    }
  }
  return common;
}

Match matchOf(const Machine& machine, const Node& node, const LinkFacts& facts) {
  if (providerIdsConflict(machine.providerId, node.providerId)) return Match::None;
  if (!machine.providerId.empty() && !node.providerId.empty()) return Match::ProviderId;
  if (contains(nodeNamesOf(machine), api::canonicalName(node.meta.name))) return Match::Name;
  // A Node reports its own IPs, so an older one could lie in wait for a new Machine.
  if (node.meta.created < machine.meta.created) return Match::None;
  return commonIps(machine, node, facts).empty() ? Match::None : Match::Ip;
}

bool hasOtherMachine(const Node& node, const Machine& machine, const LinkFacts& facts) {
  const auto holds = [&](const Machine& other) {
    // A dead Machine's link can name an earlier Node of the same name.
    const bool stale = !other.live() && providerIdsConflict(other.providerId, node.providerId);
    return !stale && !sameMachine(other, machine);
  };
  return !facts.machines.byNode.find(node.meta.name, holds).empty();
}

// The Nodes that match best, and how.
std::pair<std::vector<const Node*>, Match> bestNodes(const Machine& machine,
                                                     const LinkFacts& facts) {
  const Machine* mirror = facts.machines.mirrorOf(machine, facts.snapshot);
  const std::string_view only = mirror == nullptr ? std::string_view() : mirror->nodeName;
  const auto eligible = [&](const Node& node) {
    const Match match = matchOf(machine, node, facts);
    if (match == Match::None || (!only.empty() && node.meta.name != only)) return false;
    // The Node with its providerID is the Machine's own, so no weaker match may stand in for it.
    return match == Match::ProviderId || !hasOtherMachine(node, machine, facts);
  };
  auto nodes = findAny(facts.index.nodes, telling(keysOf(machine), facts.settings), eligible);
  Match best = Match::None;
  for (const Node* node : nodes) best = std::max(best, matchOf(machine, *node, facts));
  std::erase_if(nodes, [&](const Node* node) { return matchOf(machine, *node, facts) != best; });
  return {nodes, best};
}

// Another Machine with as good a claim to the Node, or null.
const Machine* rivalOf(const Machine& machine, const Node& node, Match match,
                       const LinkFacts& facts) {
  const auto rivals = findAny(
      facts.index.unlinked, telling(keysOf(node), facts.settings), [&](const Machine& other) {
        return !sameMachine(other, machine) && matchOf(other, node, facts) >= match;
      });
  if (!rivals.empty()) return rivals.front();
  if (match != Match::Ip) return nullptr;
  // An IP that a linked Machine has too, such as a bridge's, does not single out this one.
  const Machine* sharer = nullptr;
  for (const Ip& ip : commonIps(machine, node, facts)) {
    const auto others = facts.machines.byAddress.find(
        ip.text(), [&](const Machine& other) { return !sameMachine(other, machine); });
    if (others.empty()) return nullptr;
    sharer = others.front();
  }
  return sharer;
}

}  // namespace

std::string_view nameOf(Match match) {
  constexpr std::array kNames{"none", "ip", "name", "providerID"};
  return kNames.at(static_cast<size_t>(match));
}

LinkIndex::LinkIndex() : nodes(keysOf), unlinked(keysIfUnlinked) {}

std::vector<const Node*> LinkIndex::nodesNear(const Machine& machine) const {
  Strings keys = keysOf(machine);
  keys.push_back(machine.nodeName);
  return findAny(nodes, keys);
}

std::vector<const Machine*> LinkIndex::unlinkedNear(const Node& node) const {
  return findAny(unlinked, keysOf(node));
}

Link findLink(const Machine& machine, const LinkFacts& facts) {
  if (!awaitsLink(machine) || ofAnotherCluster(machine, facts.snapshot)) return {};
  const auto [nodes, match] = bestNodes(machine, facts);
  if (nodes.empty()) return {};
  const Node& node = *nodes.front();
  if (nodes.size() > 1) {
    return {.ambiguity = fmt::format("nodes {} and {} both match by {}", node.meta.name,
                                     nodes[1]->meta.name, nameOf(match))};
  }
  if (hasOtherMachine(node, machine, facts)) {
    return {.ambiguity = fmt::format("node {} has its providerID, but belongs to another Machine",
                                     node.meta.name)};
  }
  if (const Machine* rival = rivalOf(machine, node, match, facts)) {
    return {.ambiguity = fmt::format("node {} also matches {}", node.meta.name, describe(*rival))};
  }
  return {&node, match};
}

}  // namespace ccmigrate::policy
