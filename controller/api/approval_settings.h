#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "controller/base/ip.h"
#include "controller/base/text.h"
#include "controller/base/time.h"

namespace re2 {
class RE2;
}

// What the administrator has said about approval. The settings file fills it; the policy reads it.
namespace ccmigrate::api {

// An RE2 expression, which matches anywhere in a text unless it is anchored.
class Pattern {
 public:
  // Matches everything.
  Pattern() = default;
  // Throws Error.
  explicit Pattern(const std::string& expression);

  [[nodiscard]] bool matches(std::string_view text) const;
  [[nodiscard]] std::string text() const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

// The addresses of hosts that have no Machine, each as canonicalName() or Ip::text() spells it.
class Inventory {
 public:
  // Nothing when the text is neither an IP nor a DNS name.
  static std::optional<std::string> spell(std::string_view address);

  void add(const std::string& node, Strings addresses);

  [[nodiscard]] const Strings* addressesOf(std::string_view node) const;
  // A node besides `node` that has the address, or nothing.
  [[nodiscard]] std::string_view otherOwner(const std::string& address,
                                            std::string_view node) const;
  [[nodiscard]] size_t size() const { return addresses_.size(); }

 private:
  std::map<std::string, Strings, std::less<>> addresses_;
  std::multimap<std::string, std::string, std::less<>> owners_;
};

// Hosts that have no Machine and are known only by the shape of their names and addresses.
struct Pool {
  std::string name;
  Pattern nodePattern;
  Pattern dnsPattern;
  std::vector<IpRange> ranges;
  size_t maxDnsNames = 1;
  bool requireNodeNamePrefix = true;
  bool resolveNames = true;
  Duration maxExpiration = 24h * 367;
};

struct ApprovalSettings {
  bool writeDenied = false;
  bool firstJoin = true;
  // Around a Machine's creation, ends excluded.
  Duration joinWindowBefore = 10s;
  Duration joinWindowAfter = 2h;
  bool rejoin = false;
  bool renewByCertificate = true;
  std::vector<IpRange> sharedRanges;
  Inventory inventory;
  std::vector<Pool> pools;

  // Whether many hosts may have this address, so that it tells nothing about any of them.
  [[nodiscard]] bool isShared(const Ip& ip) const;
};

bool anyContains(const std::vector<IpRange>& ranges, const Ip& ip);

}  // namespace ccmigrate::api
