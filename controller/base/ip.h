#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ccmigrate {

// An IP address, compared as bytes. IPv4 is one address in its 4-byte and 16-byte forms.
struct Ip {
  std::array<uint8_t, 16> bytes{};

  static std::optional<Ip> parse(std::string_view text);
  // From 4 or 16 bytes, as in a certificate.
  static std::optional<Ip> fromBytes(std::string_view raw);

  [[nodiscard]] bool isV4() const;
  [[nodiscard]] bool isLoopback() const;
  [[nodiscard]] bool isLinkLocal() const;
  [[nodiscard]] bool isUnspecified() const;
  [[nodiscard]] std::string text() const;

  auto operator<=>(const Ip&) const = default;
};

struct IpRange {
  Ip address;
  // Of the 16-byte form.
  int prefixBits = 128;

  // A CIDR, or one address. Host bits are kept in `address` and ignored by contains().
  static std::optional<IpRange> parse(std::string_view text);

  // A range holds addresses of its own family only, so ::/0 has no IPv4.
  [[nodiscard]] bool contains(const Ip& ip) const;
  [[nodiscard]] std::string text() const;

  auto operator<=>(const IpRange&) const = default;
};

}  // namespace ccmigrate
