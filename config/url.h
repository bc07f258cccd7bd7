#pragma once

#include <string>
#include <string_view>

namespace ccmigrate::config {

struct HostPort {
  // In lower case; an IPv6 address has no brackets.
  std::string host;
  int port = 0;

  // "example.com:443", "[::1]:443".
  [[nodiscard]] std::string text() const;
  bool operator==(const HostPort&) const = default;
};

struct Url {
  // In lower case.
  std::string scheme;
  // The port is the scheme's own when the URL gives none.
  HostPort address;
  // The path and query, escaped. It may be empty.
  std::string target;
  // Decoded.
  std::string user;
  std::string password;

  // Throws Error, which gives the cause and never repeats the text: it may hold a password.
  static Url parse(std::string_view text);
  // Where a Location header leads from here. Throws Error.
  [[nodiscard]] Url follow(std::string_view location) const;

  // As the Host header has it: without the scheme's own port.
  [[nodiscard]] std::string authority() const;
  // "https://example.com:8443", without credentials.
  [[nodiscard]] std::string origin() const;
  bool operator==(const Url&) const = default;
};

}  // namespace ccmigrate::config
