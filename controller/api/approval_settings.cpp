#include "controller/api/approval_settings.h"

#include <re2/re2.h>

#include "controller/api/address.h"
#include "controller/base/error.h"

namespace ccmigrate::api {
namespace {

// A name whose last label is a number is a mistyped IP.
bool isHostName(std::string_view name) {
  constexpr std::string_view kDigits = "0123456789";
  constexpr std::string_view kAllowed = "abcdefghijklmnopqrstuvwxyz0123456789-_.";
  const auto labels = split(name, '.');
  return !labels.empty() && name.size() <= 253 && !contains(labels, "") &&
         name.find_first_not_of(kAllowed) == std::string_view::npos &&
         labels.back().find_first_not_of(kDigits) != std::string_view::npos;
}

}  // namespace

Pattern::Pattern(const std::string& expression)
    : compiled_(std::make_shared<const re2::RE2>(expression, re2::RE2::Quiet)) {
  if (!compiled_->ok()) throw Error("it is no RE2 pattern: {}", printable(compiled_->error()));
}

bool Pattern::matches(std::string_view text) const {
  return !compiled_ || re2::RE2::PartialMatch({text.data(), text.size()}, *compiled_);
}

std::string Pattern::text() const { return compiled_ ? compiled_->pattern() : ".*"; }

std::optional<std::string> Inventory::spell(std::string_view address) {
  if (const auto range = IpRange::parse(address)) return range->address.text();
  std::string name = canonicalName(address);
  return isHostName(name) ? std::optional(std::move(name)) : std::nullopt;
}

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
