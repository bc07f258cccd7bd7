#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "controller/api/meta.h"
#include "controller/base/ip.h"

namespace ccmigrate::api {

// One entry of a Node's or a Machine's status.addresses.
struct Address {
  enum class Type { InternalIp, ExternalIp, Hostname, InternalDns, ExternalDns };
  Type type = Type::InternalIp;
  std::string value;

  // The IP that this entry stands for, sorted as the kubelet sorts them: an IP-shaped Hostname is
  // an IP. A prefix length is dropped.
  [[nodiscard]] std::optional<Ip> ip() const;
  // The DNS name that this entry stands for, canonical.
  [[nodiscard]] std::optional<std::string> dnsName() const;
  bool operator==(const Address&) const = default;
};
using Addresses = std::vector<Address>;

// Lower case, without a final dot.
std::string canonicalName(std::string_view name);
// "InternalIP", as the API spells it.
std::string_view nameOf(Address::Type type);
// In order, without repeats.
std::vector<Ip> internalIps(const Addresses& addresses);

// Skips entries of an unknown type.
Addresses decodeAddresses(JsonView list);

}  // namespace ccmigrate::api
