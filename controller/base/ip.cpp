#include "controller/base/ip.h"

#include <algorithm>

#include <arpa/inet.h>
#include <fmt/core.h>

#include "controller/base/text.h"

namespace ccmigrate {
namespace {

constexpr int kV4Offset = 12;
constexpr int kV4PrefixBits = kV4Offset * 8;
constexpr Ip kAnyV4{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF}};
constexpr Ip kLoopbackV6{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}};

}  // namespace

std::optional<Ip> Ip::parse(std::string_view text) {
  if (text.size() >= INET6_ADDRSTRLEN || ccmigrate::contains(text, '\0')) return std::nullopt;
  const std::string terminated(text);
  Ip ip = kAnyV4;
  if (inet_pton(AF_INET, terminated.c_str(), &ip.bytes[kV4Offset]) == 1) return ip;
  if (inet_pton(AF_INET6, terminated.c_str(), ip.bytes.data()) == 1) return ip;
  return std::nullopt;
}

std::optional<Ip> Ip::fromBytes(std::string_view raw) {
  if (raw.size() != 4 && raw.size() != 16) return std::nullopt;
  Ip ip = kAnyV4;
  std::ranges::copy_backward(raw, ip.bytes.end());
  return ip;
}

bool Ip::isV4() const {
  return std::equal(bytes.begin(), bytes.begin() + kV4Offset, kAnyV4.bytes.begin());
}

bool Ip::isLoopback() const { return isV4() ? bytes[kV4Offset] == 127 : *this == kLoopbackV6; }

bool Ip::isLinkLocal() const {
  if (isV4()) return bytes[kV4Offset] == 169 && bytes[kV4Offset + 1] == 254;
  return bytes[0] == 0xFE && (bytes[1] & 0xC0) == 0x80;
}

bool Ip::isUnspecified() const { return *this == Ip{} || *this == kAnyV4; }

std::string Ip::text() const {
  std::array<char, INET6_ADDRSTRLEN> buffer{};
  return inet_ntop(isV4() ? AF_INET : AF_INET6, &bytes[isV4() ? kV4Offset : 0], buffer.data(),
                   buffer.size());
}

std::optional<IpRange> IpRange::parse(std::string_view text) {
  const size_t slash = text.find('/');
  const auto address = Ip::parse(text.substr(0, slash));
  if (!address) return std::nullopt;
  if (slash == std::string_view::npos) return IpRange{*address};
  const auto length = parseInteger(text.substr(slash + 1));
  const int base = ccmigrate::contains(text, ':') ? 0 : kV4PrefixBits;
  if (!length || *length < 0 || *length > 128 - base) return std::nullopt;
  const int bits = base + static_cast<int>(*length);
  if (address->isV4() && bits < kV4PrefixBits) return std::nullopt;
  return IpRange{*address, bits};
}

bool IpRange::contains(const Ip& ip) const {
  if (ip.isV4() != address.isV4()) return false;
  const int whole = prefixBits / 8;
  const int rest = prefixBits % 8;
  return std::equal(ip.bytes.begin(), ip.bytes.begin() + whole, address.bytes.begin()) &&
         (rest == 0 || (ip.bytes[whole] ^ address.bytes[whole]) >> (8 - rest) == 0);
}

std::string IpRange::text() const {
  return fmt::format("{}/{}", address.text(), prefixBits - (address.isV4() ? kV4PrefixBits : 0));
}

}  // namespace ccmigrate
