// Whether the CCM will find each node in the cloud, and each kubelet its Node.

#include <array>

#include <re2/re2.h>

#include "controller/policy/preflight/review.h"

namespace ccmigrate::policy::preflight {
namespace {

struct IdShape {
  Cloud cloud;
  // What the provider's CCM parses.
  const char* pattern;
  std::string_view example;
};

constexpr std::array<IdShape, 5> kIdShapes{{
    {Cloud::Aws, "(aws://[^/]*/)?(.*/)?(i-|fargate-)[^/]+/?", "aws:///ZONE/i-ID"},
    {Cloud::Azure,
     "(?i)azure:///subscriptions/[^/]+/resourceGroups/[^/]+/providers/Microsoft\\.Compute/"
     "(virtualMachines/[^/]+|virtualMachineScaleSets/[^/]+/virtualMachines/\\d+)",
     "azure:///subscriptions/S/resourceGroups/G/providers/Microsoft.Compute/virtualMachines/NAME"},
    {Cloud::Gcp, "gce://[^/]+/[^/]+/[^/]+", "gce://PROJECT/ZONE/NAME"},
    {Cloud::OpenStack, "(openstack://[^/]*)?/[^/]+", "openstack:///ID"},
    {Cloud::VSphere, "(vsphere://)?[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}",
     "vsphere://UUID"},
}};

std::string_view schemeOf(std::string_view providerId) {
  const size_t end = providerId.find("://");
  return end == std::string_view::npos ? "" : providerId.substr(0, end);
}

bool isForeign(const Facts& facts, const api::Node& node) {
  const std::string_view scheme = schemeOf(node.providerId);
  return !scheme.empty() && scheme != providerNameOf(facts.platform.cloud);
}

// Azure's CCM leaves such nodes alone.
bool isUnmanaged(const api::Node& node) {
  return lookUp(node.labels, "kubernetes.azure.com/managed") == "false";
}

bool seesNodesOfKnownCloud(const Facts& facts, Review& review) {
  if (facts.platform.cloud == Cloud::Other) {
    review.cannotCheck(fmt::format("the providerIDs of {} are not known", facts.platform.name));
    return false;
  }
  return seesNodes(facts, review) &&
         runsOn({Cloud::Aws, Cloud::Azure, Cloud::Gcp, Cloud::OpenStack, Cloud::VSphere}, facts,
                review);
}

void providerIdMissing(const Facts& facts, Review& review) {
  if (!seesNodes(facts, review)) return;
  for (const Host& host : facts.hosts) {
    const api::Node& node = host.node;
    if (!node.providerId.empty() || node.hasTaint(api::kUninitializedTaint) || isUnmanaged(node)) {
      continue;
    }
    Finding finding{.object = host.object(),
                    .message =
                        "its spec.providerID is empty, and a CCM fills that in only on a "
                        "tainted Node"};
    const std::string known = host.machine != nullptr ? host.machine->providerId : "";
    // The value goes into JSON, and can never be changed again.
    if (!known.empty() && known.find_first_of("\"\\") == std::string::npos) {
      finding.remedy = "Set it to the Machine's. It cannot be changed afterwards.";
      finding.command = commandOn(
          facts, "patch", "node", node.meta,
          "--type merge -p " + word(fmt::format(R"({{"spec":{{"providerID":"{}"}}}})", known)));
    } else {
      finding.remedy =
          "Set it to the instance's id. Or taint the Node, so that the CCM fills it in; no new pod "
          "is scheduled there until then.";
      finding.command = commandOn(facts, "taint", "node", node.meta,
                                  fmt::format("{}=true:NoSchedule", api::kUninitializedTaint));
    }
    review.report(std::move(finding));
  }
}

void providerIdMalformed(const Facts& facts, Review& review) {
  if (!seesNodesOfKnownCloud(facts, review)) return;
  const IdShape& shape = *std::ranges::find(kIdShapes, facts.platform.cloud, &IdShape::cloud);
  const RE2 pattern(shape.pattern);
  for (const Host& host : facts.hosts) {
    const api::Node& node = host.node;
    if (node.providerId.empty() || isForeign(facts, node) || isUnmanaged(node) ||
        RE2::FullMatch(node.providerId, pattern)) {
      continue;
    }
    review.report({.object = host.object(),
                   .message = fmt::format("its providerID \"{}\" is not of the form {}",
                                          node.providerId, shape.example),
                   .remedy =
                       "A providerID cannot be changed. Drain the node, correct the kubelet's "
                       "--provider-id, delete the Node and restart the kubelet, so that it "
                       "registers again.",
                   .command = commandOn(facts, "get", "node", node.meta, "-o yaml")});
  }
}

void nodeNotInCloud(const Facts& facts, Review& review) {
  if (!seesNodesOfKnownCloud(facts, review)) return;
  for (const Host& host : facts.hosts) {
    if (!isForeign(facts, host.node) || isUnmanaged(host.node)) continue;
    review.report(
        {.object = host.object(),
         .message = fmt::format("its providerID \"{}\" is not one of {}", host.node.providerId,
                                facts.platform.name),
         .remedy = "Take the node out of the cluster, or accept this and remove the taint by hand "
                   "whenever the node has registered:",
         .command = commandOn(facts, "taint", "node", host.node.meta,
                              fmt::format("{}-", api::kUninitializedTaint))});
  }
}

std::string_view firstLabel(std::string_view name) { return name.substr(0, name.find('.')); }

std::string hostnameAddress(const api::Node& node) {
  const auto found =
      std::ranges::find(node.addresses, api::Address::Type::Hostname, &api::Address::type);
  return found == node.addresses.end() ? "" : api::canonicalName(found->value);
}

void nodeNameMismatch(const Facts& facts, Review& review) {
  const Platform& platform = facts.platform;
  if (platform.openShift && (platform.cloud == Cloud::Aws || platform.cloud == Cloud::OpenStack)) {
    return review.doesNotApply("OpenShift pins node names on this platform");
  }
  if (!seesNodes(facts, review)) return;
  constexpr size_t kMostLabelLength = 63;
  for (const Host& host : facts.hosts) {
    const std::string& name = host.node.meta.name;
    // The label is the kubelet's own idea of its host name; the address can be the cloud's.
    const std::string label = lowerCase(lookUp(host.node.labels, "kubernetes.io/hostname"));
    const std::string address = hostnameAddress(host.node);
    const std::string& hostname = label.empty() ? address : label;
    const bool renamed =
        !hostname.empty() && hostname != name && hostname != name.substr(0, kMostLabelLength);
    if (!renamed && (address.empty() || firstLabel(address) == firstLabel(name))) continue;
    review.report(
        {.severity = renamed ? Severity::Blocker : Severity::Warning,
         .object = host.object(),
         .message = renamed ? fmt::format("its kubelet knows the host as {}", hostname)
                            : fmt::format("its Hostname address is {}", address),
         .remedy = platform.openShift
                       ? "Make the host's name the Node's before the node is switched."
                       : "Give the kubelet --hostname-override with the Node's name, together with "
                         "--cloud-provider=external.",
         .command = platform.openShift
                        ? commandOn(facts, "debug", "node", host.node.meta,
                                    "-- chroot /host hostnamectl set-hostname -- " + word(name))
                        : ""});
  }
}

void nodeNotReady(const Facts& facts, Review& review) {
  if (!seesNodes(facts, review)) return;
  for (const Host& host : facts.hosts) {
    if (host.node.ready == api::Truth::True) continue;
    review.report(
        {.object = host.object(),
         .message = fmt::format("its Ready condition is {}", api::nameOf(host.node.ready)),
         .remedy = "Repair the node first, or remove it.",
         .command = commandOn(facts, "describe", "node", host.node.meta)});
  }
}

void kubeletKubeconfigStale(const Facts& facts, Review& review) {
  if (!seesNodes(facts, review)) return;
  for (const Host& host : facts.hosts) {
    const WallTime created = host.node.meta.created;
    if (created == WallTime() || facts.inputs.now - created <= 24h * 365) continue;
    Finding finding{
        .severity = Severity::Warning,
        .object = host.object(),
        .message = fmt::format("it joined on {}, so its first certificate has expired",
                               formatTime(created).substr(0, 10)),
        .remedy =
            "The API cannot show this. On the host, see that the kubelet's kubeconfig names "
            "/var/lib/kubelet/pki/kubelet-client-current.pem, and embeds no certificate."};
    finding.command =
        facts.platform.openShift
            ? commandOn(facts, "debug", "node", host.node.meta,
                        "-- grep -c kubelet-client-current /host/var/lib/kubelet/kubeconfig")
            : fmt::format(
                  "ssh -- {} sudo grep -c kubelet-client-current "
                  "/etc/kubernetes/kubelet.conf",
                  word(host.node.meta.name));
    review.report(std::move(finding));
  }
}

constexpr std::array<Rule, 6> kNodeRules{{
    {"provider-id-missing", "The node never gets a providerID, and drops out of load balancers.",
     "`spec.providerID` is empty on a Node without the taint `uninitialized`.", "blocker",
     providerIdMissing},
    {"provider-id-malformed", "The CCM cannot look the node up.",
     "`spec.providerID` is not of a form that the cloud's CCM parses.", "blocker",
     providerIdMalformed},
    {"node-name-mismatch",
     "An external kubelet takes the host name for its name, and loses its Node.",
     "The Node's name differs from its label `kubernetes.io/hostname`, or from its Hostname "
     "address. OpenShift pins the name on AWS and OpenStack.",
     "blocker; warning when only the address differs", nodeNameMismatch},
    {"node-not-ready", "The CCM deletes a Node that is not Ready if the cloud does not find it.",
     "The Ready condition is not True.", "blocker", nodeNotReady},
    {"node-not-in-cloud", "The CCM never initializes a node of another cloud, so it stays tainted.",
     "The providerID's scheme is not the platform's.", "blocker", nodeNotInCloud},
    {"kubelet-kubeconfig-stale",
     "A kubelet whose kubeconfig embeds an expired certificate does not come back from a restart.",
     "The Node is over a year old.", "warning", kubeletKubeconfigStale},
}};

}  // namespace

std::span<const Rule> nodeRules() { return kNodeRules; }

}  // namespace ccmigrate::policy::preflight
