// Whether nodes keep their addresses when a CCM starts to write them.

#include <array>

#include "controller/policy/preflight/addresses.h"

namespace ccmigrate::policy::preflight {
namespace {

std::string annotateNodeIp(const Facts& facts, const api::Node& node, const Ip& ip) {
  return commandOn(facts, "annotate", "node", node.meta,
                   "--overwrite alpha.kubernetes.io/provided-node-ip=" + ip.text());
}

// The InternalIPs of one family among which a CCM would choose; none when it has no choice.
std::vector<Ip> rivalIps(const Facts& facts, const Host& host) {
  std::vector<Ip> ips = api::internalIps(host.node.addresses);
  for (const api::Address& address : unpublishedIps(facts, host)) {
    if (address.type == api::Address::Type::InternalIp) ips.push_back(*address.ip());
  }
  for (const bool v4 : {true, false}) {
    std::vector<Ip> family = ips;
    std::erase_if(family,
                  [&](const Ip& ip) { return ip.isV4() != v4 || !isOwnIp(facts, host, ip); });
    if (family.size() > 1) return family;
  }
  return {};
}

void advisePinning(const Facts& facts, const api::Node& node, Finding& finding) {
  const Platform& platform = facts.platform;
  const bool pinsWork =
      !platform.kubernetesRelease || *platform.kubernetesRelease >= Release{1, 24};
  const std::vector<Ip> published = api::internalIps(node.addresses);
  if (platform.openShift && !pinsWork) {
    finding.remedy =
        "Upgrade to 4.11 or later first. Until then the CCM gets a fixed configuration and does "
        "not put --node-ip first, so nothing can choose the address.";
    finding.command = "oc adm upgrade";
  } else if (platform.cloud == Cloud::OpenStack && (platform.openShift || !pinsWork)) {
    finding.remedy =
        "Name the nodes' own network in the cloud configuration: under [Networking], add "
        "internal-network-name = NETWORK.";
    if (platform.openShift) finding.command = editCloudConfig(facts);
  } else if (!pinsWork) {
    finding.remedy =
        "Upgrade to Kubernetes 1.24 or later first, then give each kubelet --node-ip. An older "
        "CCM does not put that address first.";
  } else {
    finding.remedy = fmt::format(
        "Give each kubelet --node-ip with the address that its node has now{}. An in-tree kubelet "
        "before 1.25 does not announce it, so annotate the Node too.",
        platform.openShift ? " (KUBELET_NODE_IP in a drop-in of kubelet.service)" : "");
    if (!published.empty()) finding.command = annotateNodeIp(facts, node, published.front());
  }
}

void nodeIpUnpinned(const Facts& facts, Review& review) {
  if (!seesNodes(facts, review) || networkIsChosen(facts)) return;
  for (const Host& host : facts.hosts) {
    if (pinHolds(facts, host.node)) continue;
    if (host.machine == nullptr) {
      review.sees(facts.cluster.openShiftMachines, facts.cluster.clusterApiMachines);
    }
    const std::vector<Ip> rivals = rivalIps(facts, host);
    const int declared = host.machine != nullptr ? host.machine->declaredInterfaces : 0;
    const bool hiddenRivals = declared > 1 && hidesInterfaces(host);
    if (rivals.empty() && !hiddenRivals) continue;
    Finding finding{
        .object = host.object(),
        .message = fmt::format("it has {}, and {}",
                               rivals.empty() ? fmt::format("{} network interfaces", declared)
                                              : "the InternalIPs " + joinSome(textsOf(rivals), 4),
                               pinnedIps(host.node).empty()
                                   ? "no --node-ip is announced"
                                   : "this release's CCM does not put --node-ip first")};
    advisePinning(facts, host.node, finding);
    review.report(std::move(finding));
  }
}

void nodeAddressFlap(const Facts& facts, Review& review) {
  for (const Host& host : hostsWithMachines(facts, review)) {
    const auto kubelet = Release::parse(host.node.kubeletVersion);
    if (kubelet >= Release{1, 25}) continue;
    const api::Addresses unpublished = unpublishedIps(facts, host);
    if (unpublished.empty() || kubeletModeOf(facts.cluster, host.node) == KubeletMode::External) {
      continue;
    }
    if (!kubelet) {
      review.cannotCheck("the kubelet version is unknown on " + host.node.meta.name);
      continue;
    }
    Strings ips;
    for (const api::Address& address : unpublished) ips.push_back(address.value);
    Finding finding{.object = host.object(),
                    .message = fmt::format("its Machine has {}, which kubelet {} leaves out",
                                           joinSome(ips), host.node.kubeletVersion)};
    const api::Addresses predicted = predictAddresses(facts, host);
    if (predicted.size() == host.node.addresses.size()) {
      finding.severity = Severity::Info;
      finding.remedy = "Nothing: with the address chosen, the CCM leaves them out too.";
    } else {
      // Only an InternalIP carries the cluster's own traffic.
      if (api::internalIps(predicted) == api::internalIps(host.node.addresses)) {
        finding.severity = Severity::Warning;
      }
      finding.remedy =
          facts.platform.openShift
              ? "Upgrade first, to the last 4.11.z or later, whose kubelets announce --node-ip."
              : "Update the kubelets to 1.25 first, or run the CCM with "
                "--controllers=*,-cloud-node until they are all external.";
      if (facts.platform.openShift) finding.command = "oc adm upgrade";
    }
    review.report(std::move(finding));
  }
}

void reportVirtualIpFirst(const Facts& facts, const Host& host, Review& review) {
  const std::vector<Ip> listed = api::internalIps(host.machine->addresses);
  if (listed.empty() || !isVirtualIp(facts, listed.front())) return;
  review.report({.severity = Severity::Warning,
                 .object = host.object(),
                 .message = fmt::format("the cloud lists the virtual IP {} before its own address",
                                        listed.front().text()),
                 .remedy = "Keep virtual IPs from the CCM: in the cloud configuration, under "
                           "[Nodes], list them in exclude-internal-network-subnet-cidr.",
                 .command = editCloudConfig(facts)});
}

void nodeIpNotInCloud(const Facts& facts, Review& review) {
  for (const Host& host : hostsWithMachines(facts, review)) {
    if (facts.platform.cloud == Cloud::VSphere) reportVirtualIpFirst(facts, host, review);
    std::vector<Ip> strangers = pinnedIps(host.node);
    std::erase_if(strangers, [&](const Ip& ip) { return listsIp(host.machine->addresses, ip); });
    if (strangers.empty()) continue;
    const Strings known = textsOf(api::internalIps(host.machine->addresses));
    review.report({.object = host.object(),
                   .message = fmt::format("its --node-ip is {}, but {} has {}",
                                          join(textsOf(strangers)), describe(*host.machine),
                                          known.empty() ? "no InternalIP" : joinSome(known)),
                   .remedy = "Give the kubelet a --node-ip that the cloud knows for this instance, "
                             "or assign that address to the instance in the cloud."});
  }
}

constexpr std::array<Rule, 3> kAddressRules{{
    {"node-ip-unpinned",
     "The CCM may put another interface's address first, and the pod network follows it.",
     "A Node or its Machine has two InternalIPs of one family, or more interfaces than it lists, "
     "and neither `--node-ip` (from Kubernetes 1.24, OpenShift 4.11) nor the cloud configuration "
     "chooses. Link-local, virtual and egress IPs do not count.",
     "blocker", nodeIpUnpinned},
    {"node-address-flap", "The kubelet and the CCM overwrite each other's list of addresses.",
     "The Machine has IPs that the Node lacks, and the kubelet is in-tree and older than 1.25.",
     "blocker; warning for ExternalIPs alone; info when the address is chosen", nodeAddressFlap},
    {"node-ip-not-in-cloud", "The CCM refuses the node's address, and never initializes the node.",
     "`--node-ip` is not among the Machine's addresses, or vSphere lists a virtual IP first.",
     "blocker; warning for the virtual IP", nodeIpNotInCloud},
}};

}  // namespace

std::span<const Rule> addressRules() { return kAddressRules; }

}  // namespace ccmigrate::policy::preflight
