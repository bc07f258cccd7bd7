#include "controller/api/address.h"

#include <array>

#include "controller/base/json.h"

namespace ccmigrate::api {
namespace {

constexpr std::array<std::string_view, 5> kTypeNames{"InternalIP", "ExternalIP", "Hostname",
                                                     "InternalDNS", "ExternalDNS"};

}  // namespace

std::optional<Ip> Address::ip() const {
  if (type == Type::InternalDns || type == Type::ExternalDns) return std::nullopt;
  const auto range = IpRange::parse(value);
  return range ? std::optional(range->address) : std::nullopt;
}

std::optional<std::string> Address::dnsName() const {
  if (type == Type::InternalIp || type == Type::ExternalIp || ip()) return std::nullopt;
  std::string name = canonicalName(value);
  return name.empty() ? std::nullopt : std::optional(std::move(name));
}

std::string canonicalName(std::string_view name) {
  if (name.ends_with('.')) name.remove_suffix(1);
  return lowerCase(name);
}

std::string_view nameOf(Address::Type type) { return kTypeNames.at(static_cast<size_t>(type)); }

std::vector<Ip> internalIps(const Addresses& addresses) {
  std::vector<Ip> ips;
  for (const Address& address : addresses) {
    const auto ip = address.type == Address::Type::InternalIp ? address.ip() : std::nullopt;
    if (ip && !contains(ips, *ip)) ips.push_back(*ip);
  }
  return ips;
}

Addresses decodeAddresses(JsonView list) {
  Addresses addresses;
  addresses.reserve(list.size());
  for (const JsonView item : list.items()) {
    const auto* type = std::ranges::find(kTypeNames, item["type"].text());
    if (type == kTypeNames.end()) continue;
    addresses.push_back(
        {static_cast<Address::Type>(type - kTypeNames.begin()), item["address"].string()});
  }
  return addresses;
}

}  // namespace ccmigrate::api
