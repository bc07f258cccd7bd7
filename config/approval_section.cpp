#include "config/approval_section.h"

#include <algorithm>

#include "controller/api/address.h"
#include "controller/api/certificate.h"

namespace ccmigrate::config {
namespace {

Strings knownKeys() {
  return {"writeDenied",        "firstJoin",    "joinWindow", "rejoin",
          "renewByCertificate", "sharedRanges", "inventory",  "pools"};
}

std::string quoted(std::string_view text) { return '"' + printable(shorten(text, 80)) + '"'; }

std::vector<IpRange> readRanges(const Setting& list) {
  std::vector<IpRange> ranges;
  for (const Setting& item : list.items()) {
    const auto range = IpRange::parse(item.text());
    if (!range) item.fail(quoted(item.text()) + " is no IP or range, such as 192.0.2.0/24");
    ranges.push_back(*range);
  }
  return ranges;
}

std::string readAddress(const Setting& item) {
  auto address = api::Inventory::spell(item.text());
  if (!address) item.fail(quoted(item.text()) + " is neither an IP nor a DNS name");
  return std::move(*address);
}

api::Inventory readInventory(const Setting& section) {
  api::Inventory inventory;
  for (const Setting& host : section.members()) {
    const std::string node = api::canonicalName(trim(host.key()));
    if (node.empty() || node.find_first_of(" *:/") != std::string::npos) {
      host.fail("expected the name of a node");
    }
    if (inventory.addressesOf(node) != nullptr) host.fail("this node is listed twice");
    const std::vector<Setting> items = host.items();
    if (items.empty() || items.size() > api::kMostSans) {
      host.fail(fmt::format("expected a list of 1 to {} IPs and DNS names", api::kMostSans));
    }
    Strings addresses;
    for (const Setting& item : items) {
      std::string address = readAddress(item);
      if (!contains(addresses, address)) addresses.push_back(std::move(address));
    }
    inventory.add(node, std::move(addresses));
  }
  return inventory;
}

api::Pattern readPattern(const Setting& setting) {
  const std::string expression = setting.text();
  if (expression.empty()) setting.fail("expected a pattern; .* matches every name");
  try {
    return api::Pattern(expression);
  } catch (const Error& error) {
    setting.fail(error.what());
  }
}

api::Pool readPool(const Setting& section) {
  section.allowKeys({"name", "nodePattern", "dnsPattern", "ranges", "maxDnsNames",
                     "requireNodeNamePrefix", "resolveNames", "maxExpiration"});
  api::Pool pool{.name = section["name"].text(),
                 .nodePattern = readPattern(section["nodePattern"]),
                 .ranges = readRanges(section["ranges"])};
  if (pool.ranges.empty()) section["ranges"].fail("a pool needs at least one range");
  if (section["dnsPattern"].exists()) pool.dnsPattern = readPattern(section["dnsPattern"]);
  section["maxDnsNames"].read(pool.maxDnsNames);
  section["requireNodeNamePrefix"].read(pool.requireNodeNamePrefix);
  section["resolveNames"].read(pool.resolveNames);
  section["maxExpiration"].read(pool.maxExpiration);
  return pool;
}

std::vector<api::Pool> readPools(const Setting& list) {
  constexpr size_t kMostPools = 100;
  std::vector<api::Pool> pools;
  for (const Setting& item : list.items()) {
    if (pools.size() == kMostPools)
      item.fail(fmt::format("at most {} pools are allowed", kMostPools));
    api::Pool pool = readPool(item);
    if (std::ranges::find(pools, pool.name, &api::Pool::name) != pools.end()) {
      item["name"].fail("another pool has this name");
    }
    pools.push_back(std::move(pool));
  }
  return pools;
}

}  // namespace

void rejectStrayApprovalKeys(const Setting& root) {
  for (const Setting& each : root.members()) {
    if (contains(knownKeys(), each.key())) each.fail("this belongs under \"approval:\", indented");
  }
}

api::ApprovalSettings readApproval(const Setting& section) {
  section.allowKeys(knownKeys());
  api::ApprovalSettings settings{.sharedRanges = readRanges(section["sharedRanges"]),
                                 .inventory = readInventory(section["inventory"]),
                                 .pools = readPools(section["pools"])};
  section["writeDenied"].read(settings.writeDenied);
  section["firstJoin"].read(settings.firstJoin);
  section["rejoin"].read(settings.rejoin);
  section["renewByCertificate"].read(settings.renewByCertificate);
  const Setting window = section["joinWindow"];
  window.allowKeys({"before", "after"});
  window["before"].read(settings.joinWindowBefore);
  window["after"].read(settings.joinWindowAfter);
  return settings;
}

}  // namespace ccmigrate::config
