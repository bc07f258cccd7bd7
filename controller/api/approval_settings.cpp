#include "controller/api/approval_settings.h"

#include <re2/re2.h>

#include "controller/base/error.h"

namespace ccmigrate::api {

Pattern::Pattern(const std::string& expression)
    : compiled_(std::make_shared<const re2::RE2>(expression, re2::RE2::Quiet)) {
  if (!compiled_->ok()) throw Error("it is no RE2 pattern: {}", printable(compiled_->error()));
}

bool Pattern::matches(std::string_view text) const {
  return !compiled_ || re2::RE2::PartialMatch({text.data(), text.size()}, *compiled_);
}

std::string Pattern::text() const { return compiled_ ? compiled_->pattern() : ".*"; }

void Inventory::add(const std::string& node, Strings addresses) {
  for (const std::string& address : addresses) owners_.emplace(address, node);
  addresses_.insert_or_assign(node, std::move(addresses));
}

const Strings* Inventory::addressesOf(std::string_view node) const {
  const auto found = addresses_.find(node);
  return found == addresses_.end() ? nullptr : &found->second;
}

std::string_view Inventory::otherOwner(const std::string& address, std::string_view node) const {
  for (auto owner = owners_.lower_bound(address); owner != owners_.end() && owner->first == address;
       ++owner) {
    if (owner->second != node) return owner->second;
  }
  return {};
}

bool ApprovalSettings::isShared(const Ip& ip) const {
  return ip.isLinkLocal() || anyContains(sharedRanges, ip);
}

bool anyContains(const std::vector<IpRange>& ranges, const Ip& ip) {
  return std::ranges::any_of(ranges, [&](const IpRange& range) { return range.contains(ip); });
}

}  // namespace ccmigrate::api
