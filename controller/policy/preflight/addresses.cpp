#include "controller/policy/preflight/addresses.h"

namespace ccmigrate::policy::preflight {
namespace {

bool spells(const Strings& texts, const Ip& ip) {
  return std::ranges::any_of(texts, [&](const std::string& text) { return Ip::parse(text) == ip; });
}

}  // namespace

std::vector<Ip> pinnedIps(const api::Node& node) {
  std::vector<Ip> ips;
  for (const std::string_view text : split(node.providedNodeIp, ',')) {
    const auto ip = Ip::parse(trim(text));
    if (ip && !ip->isUnspecified()) ips.push_back(*ip);
  }
  return ips;
}

bool pinHolds(const Facts& facts, const api::Node& node) {
  const auto release = facts.platform.kubernetesRelease;
  return !pinnedIps(node).empty() && (!release || *release >= Release{1, 24});
}

bool networkIsChosen(const Facts& facts) {
  // Until 4.11 OpenShift gives its CCM a fixed configuration.
  if (facts.platform.openShift && facts.platform.openShiftRelease < Release{4, 11}) return false;
  return std::ranges::any_of(facts.cloudConfigs, [](const CloudConfig& config) {
    for (const auto* key :
         {"internal-network-name", "internal-vm-network-name", "internal-network-subnet-cidr",
          "internalvmnetworkname", "internalnetworksubnetcidr"}) {
      if (config.values("", key).size() == 1) return true;
    }
    return false;
  });
}

bool isVirtualIp(const Facts& facts, const Ip& ip) {
  const auto* infrastructure = facts.cluster.infrastructure.one();
  return infrastructure != nullptr && spells(infrastructure->virtualIps, ip);
}

bool isOwnIp(const Facts& facts, const Host& host, const Ip& ip) {
  const auto* subnet = facts.cluster.hostSubnets.find(host.node.meta.name);
  return !ip.isLinkLocal() && !isVirtualIp(facts, ip) &&
         (subnet == nullptr || !spells(subnet->egressIps, ip));
}

bool listsIp(const api::Addresses& addresses, const Ip& ip) {
  return std::ranges::any_of(addresses, [&](const api::Address& each) { return each.ip() == ip; });
}

bool hidesInterfaces(const Host& host) {
  return host.machine != nullptr &&
         std::cmp_greater(host.machine->declaredInterfaces,
                          api::internalIps(host.machine->addresses).size());
}

api::Addresses unpublishedIps(const Facts& facts, const Host& host) {
  api::Addresses unpublished;
  if (host.machine == nullptr) return unpublished;
  const std::vector<Ip> published = api::internalIps(host.node.addresses);
  const bool hasV6 = !std::ranges::all_of(published, &Ip::isV4);
  for (const api::Address& address : host.machine->addresses) {
    const auto ip = address.ip();
    if (ip && !listsIp(host.node.addresses, *ip) && !listsIp(unpublished, *ip) &&
        isOwnIp(facts, host, *ip) && (ip->isV4() || hasV6)) {
      unpublished.push_back(address);
    }
  }
  return unpublished;
}

api::Addresses predictAddresses(const Facts& facts, const Host& host) {
  api::Addresses addresses = host.node.addresses;
  const bool onlyKnownInternal = pinHolds(facts, host.node) || networkIsChosen(facts);
  for (api::Address& address : unpublishedIps(facts, host)) {
    if (address.type != api::Address::Type::InternalIp || !onlyKnownInternal) {
      addresses.push_back(std::move(address));
    }
  }
  return addresses;
}

}  // namespace ccmigrate::policy::preflight
