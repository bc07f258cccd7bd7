#include "config/url.h"

#include <algorithm>

#include <boost/url/parse.hpp>
#include <boost/url/url.hpp>

#include "controller/base/error.h"
#include "controller/base/text.h"

namespace ccmigrate::config {
namespace urls = boost::urls;
namespace {

int defaultPort(std::string_view scheme) {
  if (scheme == "http") return 80;
  if (scheme == "https") return 443;
  return scheme.starts_with("socks5") ? 1080 : 0;
}

std::string bracketed(const std::string& host) {
  return contains(host, ':') ? "[" + host + "]" : host;
}

// Servers and people write these bare in a path or query, and Go's client lets them.
std::string escapeStrays(std::string_view text) {
  size_t path = std::min(text.find_first_of("/?#"), text.size());
  if (text.substr(path).starts_with("//")) path = text.find_first_of("/?#", path + 2);
  std::string escaped;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool stray = static_cast<unsigned char>(text[i]) > 127 ||
                       contains(std::string_view(" \"<>[]^`{|}"), text[i]);
    escaped += stray && i >= path ? urlComponent(text.substr(i, 1)) : std::string(1, text[i]);
  }
  return escaped;
}

Url fromParts(const urls::url_view_base& parts) {
  Url url;
  url.scheme = lowerCase(std::string(parts.scheme()));
  url.address.host = lowerCase(parts.host_address());
  const auto unfit = [](unsigned char c) { return c <= ' ' || c >= 127; };
  if (url.scheme.empty() || url.address.host.empty() ||
      std::ranges::any_of(url.address.host, unfit)) {
    throw Error("it is not of the form SCHEME://HOST[:PORT]");
  }
  url.target = std::string(parts.encoded_target());
  url.address.port = defaultPort(url.scheme);
  // Boost.URL 1.81 wraps a port that is too large, and reads the letters of one as the path.
  const bool pathFits = url.target.empty() || url.target[0] == '/' || url.target[0] == '?';
  if (!parts.port().empty() || !pathFits) {
    const int64_t port = parseInteger(std::string(parts.port())).value_or(0);
    if (port < 1 || port > UINT16_MAX || !pathFits) throw Error("its port is not 1 to 65535");
    url.address.port = static_cast<int>(port);
  }
  url.user = parts.user();
  url.password = parts.password();
  return url;
}

}  // namespace

std::string HostPort::text() const { return fmt::format("{}:{}", bracketed(host), port); }

Url Url::parse(std::string_view text) {
  const std::string escaped = escapeStrays(trim(text));
  const auto parts = urls::parse_uri(escaped);
  if (!parts) throw Error("it is not of the form SCHEME://HOST[:PORT]");
  return fromParts(*parts);
}

Url Url::follow(std::string_view location) const {
  const std::string base = origin() + target;
  const std::string escaped = escapeStrays(trim(location));
  const auto from = urls::parse_uri(base);
  const auto reference = urls::parse_uri_reference(escaped);
  urls::url next;
  if (!from || !reference || !urls::resolve(*from, *reference, next)) throw Error("it is no URL");
  return fromParts(next);
}

std::string Url::authority() const {
  return address.port == defaultPort(scheme) ? bracketed(address.host) : address.text();
}

std::string Url::origin() const { return scheme + "://" + authority(); }

}  // namespace ccmigrate::config
