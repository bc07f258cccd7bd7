#include "controller/policy/guard/difference.h"

#include <set>

namespace ccmigrate::policy {
namespace {

using api::Baseline;

// `show` gives an aspect of one value. What only one side has is "none" on the other.
template <class Map, class Show>
void compare(std::vector<Difference>& found, const std::string& prefix, const std::string& aspect,
             const Map& before, const Map& after, Show show) {
  std::set<std::string> keys;
  for (const auto& [key, value] : before) keys.insert(key);
  for (const auto& [key, value] : after) keys.insert(key);
  for (const std::string& key : keys) {
    const auto shownIn = [&](const Map& side) {
      const std::string text = side.contains(key) ? show(side.at(key)) : "";
      return text.empty() ? "none" : text;
    };
    Difference difference{prefix + key, aspect, shownIn(before), shownIn(after)};
    if (difference.before != difference.after) found.push_back(std::move(difference));
  }
}

std::string stateOf(const Baseline::Node& node) {
  Strings words{node.ready ? "Ready" : "NotReady"};
  if (node.networkUnavailable) words.emplace_back("NetworkUnavailable");
  if (node.awaitsCertificate) words.emplace_back("serving CSR not approved");
  return join(words);
}

std::string stateOf(const Baseline::Operator& state) {
  return std::string(state.available ? "Available" : "unavailable") +
         (state.degraded ? ", Degraded" : "");
}

}  // namespace

std::vector<Difference> differences(const Picture& before, const Picture& after) {
  const Baseline& was = before.cluster;
  const Baseline& is = after.cluster;
  const auto state = [](const auto& each) { return stateOf(each); };
  std::vector<Difference> found;
  compare(found, "", "runs", before.revisions, after.revisions,
          [](const Revision& revision) { return revision.text; });
  compare(found, "route/", "health", before.routeFaults, after.routeFaults,
          [](const std::string& fault) { return fault.empty() ? "healthy" : fault; });
  compare(found, "node/", "first InternalIP", was.nodes, is.nodes,
          [](const Baseline::Node& node) { return node.address; });
  compare(found, "node/", "state", was.nodes, is.nodes, state);
  compare(found, "service/", "load balancer", was.loadBalancers, is.loadBalancers,
          [](const std::string& addresses) { return addresses; });
  compare(found, "clusteroperator/", "state", was.operators, is.operators, state);
  return found;
}

}  // namespace ccmigrate::policy
