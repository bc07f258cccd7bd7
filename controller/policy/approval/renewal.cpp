#include <algorithm>

#include "controller/policy/approval/flows.h"

namespace ccmigrate::policy {
namespace {

using api::Csr;

constexpr Duration kDialAgain = 1min;
constexpr std::string_view kSdn = "OpenShiftSDN";
constexpr std::string_view kOvn = "OVNKubernetes";

std::string_view pluginOf(const api::Snapshot& snapshot) {
  const api::Network* network = snapshot.network.one();
  return network == nullptr ? std::string_view() : network->type;
}

// What the cluster's network plugin may add to the node's interfaces.
std::vector<IpRange> egressRanges(std::string_view node, const api::Snapshot& snapshot) {
  const std::string_view plugin = pluginOf(snapshot);
  std::vector<IpRange> ranges;
  const auto add = [&](std::string_view text) {
    if (const auto range = IpRange::parse(text)) ranges.push_back(*range);
  };
  const api::HostSubnet* subnet = snapshot.hostSubnets.find(node);
  if (plugin == kSdn && subnet != nullptr) {
    std::ranges::for_each(subnet->egressIps, add);
    std::ranges::for_each(subnet->egressCidrs, add);
  }
  if (plugin == kOvn) {
    for (const auto& [name, egress] : snapshot.egressIps.objects) {
      for (const auto& assignment : egress.assignments) {
        if (assignment.node == node) add(assignment.ip);
      }
    }
  }
  return ranges;
}

// An egress range is often the nodes' own subnet, which holds the VIPs too. What a Node reports
// proves nothing for it, but is reason enough not to hand the IP to another.
std::string otherHolderOf(const Ip& ip, std::string_view node, const ApprovalFacts& facts) {
  if (facts.settings.isShared(ip)) return "";
  if (const api::Infrastructure* infrastructure = facts.snapshot.infrastructure.one()) {
    const auto same = [&](const std::string& vip) { return Ip::parse(vip) == ip; };
    if (std::ranges::any_of(infrastructure->virtualIps, same))
      return "the Infrastructure, as a VIP";
  }
  for (const auto& [name, other] : facts.snapshot.nodes.objects) {
    const auto has = [&](const api::Address& address) { return address.ip() == ip; };
    if (name != node && std::ranges::any_of(other.addresses, has)) return "node " + name;
  }
  return "";
}

Verdict askForCertificate(const Csr& csr, const api::Node* node) {
  const auto unavailable = [&](std::string_view cause) {
    Verdict wait = verdict(rules::kCertificateUnavailable, "node {} has no Machine, and {}",
                           csr.requestingNode(), cause);
    wait.recheckAfter = kDialAgain;
    return wait;
  };
  if (node == nullptr) return unavailable("no Node object");
  const std::vector<Ip> ips = api::internalIps(node->addresses);
  if (ips.empty() || node->kubeletPort <= 0 || node->kubeletPort > 65535) {
    return unavailable("reports no InternalIP and kubelet port");
  }
  // The node chooses this address, so dial only one that has passed the refusals. Link-local ones
  // would reach our own host's neighbours, such as a cloud's metadata service.
  if (ips[0].isLinkLocal() || !contains(csr.request.get().identity.ips, ips[0])) {
    return unavailable(fmt::format("its first InternalIP, {}, is link-local or not in the request",
                                   ips[0].text()));
  }
  Verdict wait = unavailable("its kubelet has not been asked for its certificate");
  wait.need = Verdict::Need::CurrentCertificate;
  wait.kubeletIp = ips[0];
  wait.kubeletPort = node->kubeletPort;
  return wait;
}

// Objects to what the current certificate has and the request lacks. Where egress IPs come and go,
// IPs may be dropped.
void requireNothingDropped(Verdict& result, const Strings& requested, bool egressPlugin) {
  for (const std::string& address : result.ownerAddresses) {
    if (result.action() != Action::Approve) return;
    if (contains(requested, address) || (egressPlugin && Ip::parse(address))) continue;
    result.rule = &rules::kCertificateDiffers;
    result.message = fmt::format("{} is in {}, but not in the request", address, result.owner);
  }
}

Verdict compare(const Csr& csr, const api::Identity& current, const ApprovalFacts& facts) {
  const api::Snapshot& snapshot = facts.snapshot;
  const std::string_view node = csr.requestingNode();
  if (current.commonNames != Strings{csr.username} || !current.otherSan.empty()) {
    return verdict(rules::kCertificateDiffers,
                   "the certificate at the address of {} is not its own", node);
  }
  Verdict result =
      verdict(rules::kCurrentCertificate, "it renews the certificate of node {}", node);
  result.owner = "the kubelet's current certificate";
  result.ownerAddresses = requestedAddresses(current);
  const Strings requested = requestedAddresses(csr.request.get().identity);
  const std::vector<IpRange> egress = egressRanges(node, snapshot);
  for (const std::string& address : requested) {
    const auto ip = Ip::parse(address);
    const bool certified = contains(result.ownerAddresses, address);
    if (!certified && !(ip && api::anyContains(egress, *ip))) {
      object(result, rules::kCertificateDiffers, address, "not in " + result.owner);
      continue;
    }
    std::string rival = rivalFor(address, node, nullptr, facts);
    if (rival.empty() && !certified && !contains(egress, IpRange{*ip})) {
      rival = otherHolderOf(*ip, node, facts);
    }
    acceptUncontested(result, address,
                      certified ? "in " + result.owner : "an egress IP of the node", rival);
  }
  requireNothingDropped(result, requested,
                        pluginOf(snapshot) == kSdn || pluginOf(snapshot) == kOvn);
  return result;
}

// Each table tells whether the next ones matter, so that most clusters read only the first.
Tables tablesForRenewal(const ApprovalFacts& facts) {
  const api::Snapshot& snapshot = facts.snapshot;
  if (!facts.settings.renewByCertificate) return {};
  if (kubeletRoots(snapshot).empty()) return {&snapshot.kubeletCa};
  Tables tables{&snapshot.kubeletCa, &snapshot.nodes, &snapshot.network};
  if (pluginOf(snapshot) == kSdn) tables.push_back(&snapshot.hostSubnets);
  if (pluginOf(snapshot) == kOvn) tables.push_back(&snapshot.egressIps);
  return tables;
}

Verdict judgeRenewal(const Csr& csr, const Tables& tables, const ApprovalFacts& facts) {
  const api::Snapshot& snapshot = facts.snapshot;
  // Roots that we may not read are as good as none: the request waits either way.
  const bool ruledOut =
      tables.empty() || snapshot.kubeletCa.availability == api::Availability::Forbidden;
  if (auto wait = awaitTables(tables); wait && !ruledOut) return *wait;
  if (ruledOut || kubeletRoots(snapshot).empty()) {
    return verdict(rules::kNoMachine,
                   "no Machine is linked to node {}, and it is in no inventory or pool",
                   csr.requestingNode());
  }
  if (facts.observed == nullptr || !facts.observed->certificate) {
    return askForCertificate(csr, snapshot.nodes.find(csr.requestingNode()));
  }
  const Observations::Certificate& seen = *facts.observed->certificate;
  Verdict result = seen.identity
                       ? compare(csr, *seen.identity, facts)
                       : verdict(rules::kCertificateUnavailable,
                                 "node {} has no Machine, and serves no valid certificate: {}",
                                 csr.requestingNode(), seen.failure);
  if (result.action() != Action::Approve) result.recheckAfter = kDialAgain;
  return result;
}

}  // namespace

Verdict judgeByCertificate(const Csr& csr, const ApprovalFacts& facts) {
  Tables tables = tablesForRenewal(facts);
  Verdict result = judgeRenewal(csr, tables, facts);
  result.tables = std::move(tables);
  return result;
}

std::string_view kubeletRoots(const api::Snapshot& snapshot) {
  const api::ConfigMap* map = snapshot.kubeletCa.one();
  return map == nullptr ? std::string_view() : lookUp(map->data, "ca-bundle.crt");
}

}  // namespace ccmigrate::policy
