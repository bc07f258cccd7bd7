#include "controller/policy/gates.h"

#include <algorithm>
#include <array>
#include <tuple>

#include <fmt/core.h>

namespace ccmigrate::policy {
namespace {

using api::Baseline;
using api::Csr;
using api::Truth;

// They see the routes from inside pods, or carry everything else.
constexpr std::array kWatchedOperators{
    "authentication",     "console", "ingress", "network", "etcd", "kube-apiserver",
    "openshift-apiserver"};
constexpr std::string_view kAutoscalerTaint = "ToBeDeletedByClusterAutoscaler";

// Nodes and Machines are watched apart, so a Node can go a moment before its Machine is seen going.
constexpr Duration kLostPatience = 5s;
// What the cluster autoscaler itself allows a new node.
constexpr Duration kJoinPatience = 15min;
constexpr Duration kCertificatePatience = 1min;

std::string firstInternalIp(const api::Node& node) {
  const auto ips = api::internalIps(node.addresses);
  return ips.empty() ? "" : ips.front().text();
}

std::string addressesOf(const api::Service& service) {
  Strings addresses = service.loadBalancer;
  std::ranges::sort(addresses);
  return join(addresses, ",");
}

std::string orNone(const std::string& address) { return address.empty() ? "none" : address; }

// Empty when no kubelet filed it.
std::string requesterOf(const Csr& csr) {
  constexpr std::string_view kPrefix = "system:node:";
  return csr.username.starts_with(kPrefix) ? csr.username.substr(kPrefix.size()) : "";
}

// A kubelet files a new request when it gives up on one, so only its latest counts. Creation times
// are whole seconds; within one, a pending request is the later and a refused one the earlier.
bool supersedes(const Csr& csr, const Csr* other) {
  const auto order = [](const Csr& each) {
    return std::tuple(each.meta.created, each.state == Csr::State::Pending,
                      each.state == Csr::State::Approved);
  };
  return other == nullptr || order(csr) > order(*other);
}

Baseline::Operator stateOf(const api::OperatorStatus& status) {
  return {.available = statusOf(status.conditions, "Available") == Truth::True,
          .degraded = statusOf(status.conditions, "Degraded") == Truth::True};
}

std::string causeOf(const api::OperatorStatus* status, std::string_view type) {
  if (status == nullptr) return ": it is gone";
  const api::Condition* condition = findCondition(status->conditions, type);
  if (condition == nullptr) return "";
  const std::string& cause = condition->message.empty() ? condition->reason : condition->message;
  return cause.empty() ? "" : ": " + shorten(cause.substr(0, cause.find('\n')), 200);
}

void examineOperators(const Baseline& baseline, const api::Snapshot& snapshot, Duration degradedFor,
                      Concerns& concerns) {
  for (const auto& [name, before] : baseline.operators) {
    const api::OperatorStatus* status = snapshot.clusterOperators.find(name);
    const auto now = status != nullptr ? stateOf(*status) : Baseline::Operator{.available = false};
    const auto worse = [&, &name = name](std::string_view how, std::string_view type,
                                         Duration patience) {
      concerns.push_back(
          {.id = fmt::format("operator-{}:{}", how, name),
           .message = fmt::format("ClusterOperator {} is {}{}", name, how, causeOf(status, type)),
           .remedy = fmt::format("Mend what `oc describe clusteroperator {}` shows.", name),
           .patience = patience});
    };
    if (before.available && !now.available) worse("unavailable", "Available", 0s);
    if (!before.degraded && now.degraded) worse("degraded", "Degraded", degradedFor);
  }
}

void examineService(const Baseline& baseline, const api::Service* service, Concerns& concerns) {
  // To delete a Service or to change its type is its owner's right.
  if (service == nullptr || service->meta.deleting || service->type != "LoadBalancer") return;
  const std::string key = service->meta.key();
  const std::string_view before = lookUp(baseline.loadBalancers, key);
  const std::string now = orNone(addressesOf(*service));
  if (before.empty() || before == now) return;
  concerns.push_back(
      {.id = fmt::format("load-balancer:{}:{}", key, now),
       .message = fmt::format("the load balancer of Service {} changed its address from {} to {}",
                              key, before, now),
       .remedy = "Give the cloud controller manager the cluster name and the load balancer "
                 "settings that made the old one, or point DNS at the new address."});
}

Concern joining(const api::Node& node) {
  const std::string& name = node.meta.name;
  const bool uninitialized = node.hasTaint(api::kUninitializedTaint);
  return {
      .id = "node-joining:" + name,
      .message = fmt::format("the new node {} {}", name,
                             uninitialized ? "is not initialized by a cloud controller manager"
                                           : "has not become Ready"),
      .remedy = fmt::format("See `kubectl describe node {}` and the log of the cloud controller "
                            "manager.",
                            shellWord(name)),
      .patience = kJoinPatience,
      .ordinary = true};
}

void examineConditions(const api::Node& node, const Baseline::Node& before, Concerns& concerns) {
  const std::string& name = node.meta.name;
  const auto worse = [&](std::string_view kind, std::string_view how) {
    concerns.push_back(
        {.id = fmt::format("{}:{}", kind, name),
         .message = fmt::format("node {} has become {}", name, how),
         .remedy = fmt::format("Mend what `kubectl describe node {}` shows.", shellWord(name))});
  };
  if (before.ready && node.ready != Truth::True) worse("node-down", "NotReady");
  if (!before.networkUnavailable && node.networkUnavailable) {
    worse("node-network", "NetworkUnavailable");
  }
}

void examineAddress(const api::Node& node, const Baseline::Node& before, Concerns& concerns) {
  const std::string now = orNone(firstInternalIp(node));
  if (before.address.empty() || before.address == now) return;
  concerns.push_back(
      {.id = fmt::format("node-address:{}:{}", node.meta.name, now),
       .message = fmt::format("the first InternalIP of node {} changed from {} to {}",
                              node.meta.name, before.address, now),
       .remedy = "Pin the kubelet's --node-ip, or name the cluster's network in the cloud "
                 "controller manager's configuration."});
}

Concern outstanding(const Csr& csr, const std::string& node, bool inBatch) {
  const bool pending = csr.state == Csr::State::Pending;
  return {.id = "serving-csr:" + node,
          .message = fmt::format("the serving CSR {} of node {} {}", csr.meta.name, node,
                                 pending ? "is not approved" : "was refused"),
          .remedy = fmt::format("`ccmigrate explain csr {}` says why.", shellWord(csr.meta.name)),
          .patience = pending ? kCertificatePatience : 0s,
          .ordinary = !inBatch};
}

// Adds what `examine` finds of each suspect, and clears the suspects that can stop no step.
template <class Examine>
void sweep(NameSet& suspects, const Disturbance& expected, Concerns& concerns, Examine examine) {
  size_t red = 0;
  for (auto name = suspects.begin(); name != suspects.end() && red < expected.enough;) {
    Concerns own;
    examine(*name, own);
    std::erase_if(own, [&](const Concern& each) { return isAccepted(expected.accepted, each); });
    if (std::ranges::find(own, Duration(), &Concern::patience) != own.end()) ++red;
    const bool cleared = own.empty() && !expected.rebooting.contains(*name);
    name = cleared ? suspects.erase(name) : std::next(name);
    append(concerns, std::move(own));
  }
}

}  // namespace

std::vector<const api::TableState*> gateTables(const api::Snapshot& snapshot) {
  return {&snapshot.nodes,       &snapshot.openShiftMachines, &snapshot.clusterApiMachines,
          &snapshot.servingCsrs, &snapshot.services,          &snapshot.clusterOperators};
}

Baseline takeBaseline(const api::Snapshot& snapshot) {
  NameSet withMachine;
  for (const auto* machines : {&snapshot.openShiftMachines, &snapshot.clusterApiMachines}) {
    for (const auto& [key, machine] : machines->objects) withMachine.insert(machine.nodeName);
  }
  std::map<std::string, const Csr*> latest;
  for (const auto& [name, csr] : snapshot.servingCsrs.objects) {
    const Csr*& slot = latest[requesterOf(csr)];
    if (supersedes(csr, slot)) slot = &csr;
  }

  Baseline baseline;
  for (const auto& [name, node] : snapshot.nodes.objects) {
    const Csr* csr = latest[name];
    baseline.nodes[name] = {
        .address = firstInternalIp(node),
        .ready = node.ready == Truth::True,
        .networkUnavailable = node.networkUnavailable,
        .hasMachine = withMachine.contains(name),
        .awaitsCertificate = csr != nullptr && csr->state != Csr::State::Approved};
  }
  for (const auto& [key, service] : snapshot.services.objects) {
    if (service.type != "LoadBalancer" || service.loadBalancer.empty()) continue;
    baseline.loadBalancers[key] = addressesOf(service);
  }
  for (const char* name : kWatchedOperators) {
    const api::OperatorStatus* status = snapshot.clusterOperators.find(name);
    if (status != nullptr) baseline.operators[name] = stateOf(*status);
  }
  return baseline;
}

Baseline changedAddresses(const Baseline& before, Baseline now) {
  for (const auto& [name, node] : before.nodes) now.nodes.try_emplace(name);
  for (const auto& [key, addresses] : before.loadBalancers) now.loadBalancers.try_emplace(key);
  std::erase_if(now.nodes, [&](const auto& node) {
    const auto earlier = before.nodes.find(node.first);
    return earlier != before.nodes.end() && earlier->second.address == node.second.address;
  });
  std::erase_if(now.loadBalancers, [&](const auto& service) {
    return lookUp(before.loadBalancers, service.first) == service.second;
  });
  return now;
}

void ClusterGates::setBaseline(Baseline baseline) {
  baseline_ = std::move(baseline);
  suspectBaseline();
}

void ClusterGates::suspectBaseline() {
  for (const auto& [name, node] : baseline_.nodes) suspectNodes_.insert(name);
  for (const auto& [key, addresses] : baseline_.loadBalancers) suspectServices_.insert(key);
}

void ClusterGates::note(const api::Node* before, const api::Node* after) {
  const std::string& name = (after != nullptr ? after : before)->meta.name;
  suspectNodes_.insert(name);
  if (after == nullptr && before->hasTaint(kAutoscalerTaint)) retired_.insert(name);
  if (after != nullptr) retired_.erase(name);
}

void ClusterGates::note(const api::Machine* before, const api::Machine* after) {
  if (before != nullptr && !before->nodeName.empty()) {
    links_[before->nodeName].machines.erase(before->meta.uid);
    // A baseline that is taken before the Node's watch has caught up shows it without a Machine.
    if (after == nullptr && links_[before->nodeName].machines.empty()) {
      retired_.insert(before->nodeName);
    }
    forgetIfUnlinked(before->nodeName);
    suspectNodes_.insert(before->nodeName);
  }
  if (after != nullptr && !after->nodeName.empty()) {
    links_[after->nodeName].machines[after->meta.uid] = after->meta.deleting;
    retired_.erase(after->nodeName);
    suspectNodes_.insert(after->nodeName);
  }
}

void ClusterGates::note(const Csr* before, const Csr* after) {
  const std::string node = requesterOf(after != nullptr ? *after : *before);
  if (node.empty()) return;
  suspectNodes_.insert(node);
  if (after != nullptr) {
    links_[node].csrs.insert(after->meta.name);
    return;
  }
  links_[node].csrs.erase(before->meta.name);
  forgetIfUnlinked(node);
}

void ClusterGates::note(const api::Service* /*before*/, const api::Service* after) {
  if (after == nullptr || !baseline_.loadBalancers.contains(after->meta.key())) return;
  suspectServices_.insert(after->meta.key());
}

Concerns ClusterGates::concerns(const api::Snapshot& snapshot, const Disturbance& expected) {
  Concerns concerns = unreadable(gateTables(snapshot));
  if (!concerns.empty()) return concerns;

  // What was accepted may have been withdrawn.
  if (accepted_ != expected.accepted) {
    accepted_ = expected.accepted;
    suspectBaseline();
    for (const auto& [name, node] : snapshot.nodes.objects) suspectNodes_.insert(name);
  }

  // Addresses and nodes come before the operators, whose troubles they cause.
  suspectNodes_.insert(expected.batch.begin(), expected.batch.end());
  sweep(suspectNodes_, expected, concerns, [&](const std::string& name, Concerns& own) {
    examineNode(name, snapshot, expected, own);
  });
  sweep(suspectServices_, expected, concerns, [&](const std::string& key, Concerns& own) {
    examineService(baseline_, snapshot.services.find(key), own);
  });
  examineOperators(baseline_, snapshot, expected.degradedFor, concerns);
  return concerns;
}

bool ClusterGates::leaving(const api::Node& node) const {
  const auto& machines = linksOf(node.meta.name).machines;
  const auto deleting = [](const auto& machine) { return machine.second; };
  return node.meta.deleting || node.hasTaint(kAutoscalerTaint) ||
         (!machines.empty() && std::ranges::all_of(machines, deleting));
}

const ClusterGates::Links& ClusterGates::linksOf(const std::string& node) const {
  static const Links kNone;
  const auto found = links_.find(node);
  return found == links_.end() ? kNone : found->second;
}

void ClusterGates::forgetIfUnlinked(const std::string& node) {
  const Links& links = linksOf(node);
  if (links.machines.empty() && links.csrs.empty()) links_.erase(node);
}

void ClusterGates::examineNode(const std::string& name, const api::Snapshot& snapshot,
                               const Disturbance& expected, Concerns& concerns) {
  const api::Node* node = snapshot.nodes.find(name);
  if (node == nullptr) return examineAbsence(name, concerns);
  if (leaving(*node)) return;
  if (!baseline_.nodes.contains(name)) {
    if (node->ready != Truth::True || node->networkUnavailable ||
        node->hasTaint(api::kUninitializedTaint)) {
      return concerns.push_back(joining(*node));
    }
    baseline_.nodes[name] = {.address = firstInternalIp(*node)};
  }

  const Links& links = linksOf(name);
  Baseline::Node& before = baseline_.nodes[name];
  before.hasMachine = before.hasMachine || !links.machines.empty();
  // One that was still joining in the baseline is guarded like the rest once it is up.
  before.ready = before.ready || node->ready == Truth::True;
  examineAddress(*node, before, concerns);
  if (!expected.rebooting.contains(name)) examineConditions(*node, before, concerns);

  const Csr* latest = nullptr;
  for (const std::string& request : links.csrs) {
    const Csr* csr = snapshot.servingCsrs.find(request);
    if (csr != nullptr && supersedes(*csr, latest)) latest = csr;
  }
  const bool inBatch = expected.batch.contains(name);
  if (latest == nullptr || latest->state == Csr::State::Approved) return;
  if (inBatch || !before.awaitsCertificate) concerns.push_back(outstanding(*latest, name, inBatch));
}

void ClusterGates::examineAbsence(const std::string& name, Concerns& concerns) {
  const bool retired = retired_.erase(name) > 0;
  const auto before = baseline_.nodes.find(name);
  if (before == baseline_.nodes.end()) return;

  const bool hadMachine = before->second.hasMachine;
  const bool machineStays = std::ranges::any_of(
      linksOf(name).machines, [](const auto& machine) { return !machine.second; });
  if (retired || (hadMachine && !machineStays)) {
    baseline_.nodes.erase(before);
    if (!hadMachine) ++retiredWithoutMachine_;
    return;
  }
  concerns.push_back(
      {.id = "node-lost:" + name,
       .message = fmt::format("node {} is gone, and nothing scaled it away", name),
       .remedy = "A cloud controller manager deletes a NotReady Node that it cannot find in the "
                 "cloud: check its log and the Node's provider ID, then restart the kubelet.",
       .patience = kLostPatience});
}

}  // namespace ccmigrate::policy
