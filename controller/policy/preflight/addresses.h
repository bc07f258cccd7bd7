#pragma once

#include <vector>

#include "controller/policy/preflight/review.h"

// Which addresses a CCM will give a node.
namespace ccmigrate::policy::preflight {

// The kubelet's --node-ip, without the wildcards that only choose a family.
std::vector<Ip> pinnedIps(const api::Node& node);
// Whether the CCM will publish no InternalIP but the pinned ones, which it does from 1.24.
bool pinHolds(const Facts& facts, const api::Node& node);
// Whether the cloud configuration names the one network that InternalIPs come from.
bool networkIsChosen(const Facts& facts);

bool isVirtualIp(const Facts& facts, const Ip& ip);
// Whether the address belongs to one of the host's interfaces for good, unlike a link-local,
// virtual or egress one.
bool isOwnIp(const Facts& facts, const Host& host, const Ip& ip);
bool listsIp(const api::Addresses& addresses, const Ip& ip);

// Whether its Machine asks for more networks and ports than it lists InternalIPs.
bool hidesInterfaces(const Host& host);
// The IPs of its Machine that the node does not publish today.
api::Addresses unpublishedIps(const Facts& facts, const Host& host);
// What the node will publish after the switch.
api::Addresses predictAddresses(const Facts& facts, const Host& host);

}  // namespace ccmigrate::policy::preflight
