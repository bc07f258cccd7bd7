// Whether kubelets will get serving certificates for the addresses that they have after the switch.

#include <array>

#include "controller/policy/approval/approval.h"
#include "controller/policy/preflight/addresses.h"

namespace ccmigrate::policy::preflight {
namespace {

using Requests = std::map<std::string_view, const api::Csr*>;

// Each node's newest pending one; its kubelet has given up on the others.
Requests pendingRequests(const api::Snapshot& cluster) {
  Requests requests;
  for (const auto& [name, csr] : cluster.servingCsrs.objects) {
    if (csr.state != api::Csr::State::Pending || csr.requestingNode().empty()) continue;
    const api::Csr*& newest = requests[csr.requestingNode()];
    if (newest == nullptr || newest->meta.created < csr.meta.created) newest = &csr;
  }
  return requests;
}

// What the node publishes or asks for, and its Machine lacks.
Strings unlistedAddresses(const Host& host, const Requests& requests) {
  Strings wanted = spellingsOf(host.node.addresses);
  if (const auto request = requests.find(host.node.meta.name); request != requests.end()) {
    const api::Identity& identity = request->second->request.get().identity;
    Strings asked = textsOf(identity.ips);
    for (const std::string& name : identity.dnsNames) asked.push_back(api::canonicalName(name));
    for (std::string& address : asked) {
      if (!contains(wanted, address)) wanted.push_back(std::move(address));
    }
  }
  const Strings listed = spellingsOf(host.machine->addresses);
  std::erase_if(wanted, [&](const std::string& address) { return contains(listed, address); });
  return wanted;
}

// Elsewhere kubelets sign their own, unless serverTLSBootstrap is set, which the API does not show.
Severity severityOfPendingCsr(const Facts& facts) {
  return facts.platform.openShift || !facts.cluster.servingCsrs.objects.empty() ? Severity::Blocker
                                                                                : Severity::Warning;
}

std::string showMachine(const Facts& facts, const api::Machine& machine) {
  const auto& resource = machine.api == api::Machine::Api::OpenShift ? api::kOpenShiftMachines
                                                                     : api::kClusterApiMachines;
  return commandOn(facts, "get", resource.fullName(), machine.meta, "-o yaml");
}

void machineAddressesIncomplete(const Facts& facts, Review& review) {
  const std::vector<Host> hosts = hostsWithMachines(facts, review);
  if (hosts.empty()) return;
  review.sees(facts.cluster.servingCsrs);
  const Requests requests = pendingRequests(facts.cluster);
  const bool oldActuator = facts.platform.cloud == Cloud::OpenStack &&
                           facts.platform.openShiftRelease &&
                           *facts.platform.openShiftRelease <= Release{4, 10};
  for (const Host& host : hosts) {
    const api::Machine& machine = *host.machine;
    const size_t listed = api::internalIps(machine.addresses).size();
    const bool hidden = hidesInterfaces(host);
    const Strings unlisted = unlistedAddresses(host, requests);
    if (!hidden && unlisted.empty()) continue;
    review.report(
        {.severity = hidden ? Severity::Blocker : severityOfPendingCsr(facts),
         .object = host.object(),
         .message =
             hidden
                 ? fmt::format("{} asks for {} networks and ports, but lists {}", describe(machine),
                               machine.declaredInterfaces, countOf(listed, "InternalIP"))
                 : fmt::format("{} does not list {}", describe(machine), joinSome(unlisted)),
         .remedy = oldActuator ? "Upgrade first, to 4.11 or later: older Machine controllers for "
                                 "OpenStack record only one address."
                               : "Have the Machine's controller list every address of the "
                                 "instance: see that it runs and reaches the cloud, or update it.",
         .command = oldActuator ? "oc adm upgrade" : showMachine(facts, machine)});
  }
}

void csrEgressIp(const Facts& facts, Review& review) {
  const auto* network = facts.cluster.network.one();
  if (!facts.platform.openShift ||
      (network != nullptr && !network->type.empty() && network->type != "OpenShiftSDN")) {
    return review.doesNotApply("the cluster does not use openshift-sdn");
  }
  if (!seesNodes(facts, review) || !review.sees(facts.cluster.hostSubnets)) return;
  for (const Host& host : facts.hosts) {
    const auto* subnet = facts.cluster.hostSubnets.find(host.node.meta.name);
    if (subnet == nullptr) continue;
    Strings unlisted = subnet->egressIps;
    std::erase_if(unlisted, [&](const std::string& text) {
      const auto ip = Ip::parse(text);
      return ip && host.machine != nullptr && listsIp(host.machine->addresses, *ip);
    });
    if (unlisted.empty()) continue;
    review.report({.severity = Severity::Warning,
                   .object = host.object(),
                   .message = fmt::format("it carries the egress IPs {}, which no Machine lists "
                                          "for it",
                                          joinSome(unlisted)),
                   .remedy =
                       "Pin the kubelet's --node-ip, so that the CCM leaves them out, or move "
                       "them off the node for the switch. A CSR that names one must "
                       "otherwise be approved by hand.",
                   .command = commandOn(facts, "get", "hostsubnet", subnet->meta)});
  }
}

void csrRehearsal(const Facts& facts, Review& review) {
  if (!seesNodes(facts, review)) return;
  const api::Snapshot& cluster = facts.cluster;
  const ApprovalFacts approval{cluster, facts.index, facts.inputs.approval, facts.inputs.now};
  for (const Host& host : facts.hosts) {
    const std::string& name = host.node.meta.name;
    const api::Addresses addresses = predictAddresses(facts, host);
    if (addresses.empty() || hidesInterfaces(host)) {
      review.cannotCheck(fmt::format("the addresses of {} cannot be predicted", name));
      continue;
    }
    const Verdict verdict = judge(api::predictServingCsr(name, addresses), approval);
    const bool vouchedFor = !verdict.owner.empty() || host.machine != nullptr;
    if (verdict.action() == Action::Approve) continue;
    // DNS and a kubelet's present certificate would take a connection, which a rule cannot make.
    if (verdict.need != Verdict::Need::Nothing ||
        (!vouchedFor && severityOfPendingCsr(facts) != Severity::Blocker)) {
      review.sees(cluster.openShiftMachines, cluster.clusterApiMachines, cluster.apiService,
                  cluster.infrastructure);
      review.cannotCheck("no Machine or inventory vouches for " + name);
    } else {
      review.report(
          {.severity = vouchedFor ? severityOfPendingCsr(facts) : Severity::Warning,
           .object = host.object(),
           .message = fmt::format("its next serving CSR would get \"{}\" ({}): {}",
                                  nameOf(verdict.action()), verdict.reason(), verdict.message),
           .remedy = std::string(verdict.rule->remedy)});
    }
  }
}

constexpr std::array<Rule, 3> kCsrRules{{
    {"machine-addresses-incomplete",
     "The node's serving CSR stays pending, which breaks logs, exec and metrics.",
     "The Machine lacks an address of its Node or of a pending serving CSR, or lists fewer "
     "InternalIPs than its provider spec has networks and ports.",
     "blocker; warning for an address where kubelets seem to file no serving CSRs",
     machineAddressesIncomplete},
    {"csr-egress-ip", "A serving CSR that names an egress IP stays pending.",
     "A HostSubnet has `egressIPs` that the node's Machine lacks.", "warning", csrEgressIp},
    {"csr-rehearsal", "The serving CSR that the kubelet files after the switch is not approved.",
     "The predicted CSR goes through the function that approves real ones, with your settings.",
     "blocker; warning for a node that nothing vouches for, and where kubelets seem to file no "
     "serving CSRs",
     csrRehearsal},
}};

}  // namespace

std::span<const Rule> csrRules() { return kCsrRules; }

}  // namespace ccmigrate::policy::preflight
