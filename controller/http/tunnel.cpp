#include "controller/http/tunnel.h"

#include <array>

#include "controller/http/connection.h"
#include "controller/http/message.h"

namespace ccmigrate::http {
namespace {

// RFC 1928 and, for passwords, RFC 1929.
namespace socks {
constexpr char kVersion = 5;
constexpr char kNoAuthentication = 0;
constexpr char kPassword = 2;
constexpr char kPasswordVersion = 1;
constexpr char kConnect = 1;
constexpr char kIpV4 = 1;
constexpr char kName = 3;
constexpr char kIpV6 = 4;
constexpr std::array kReplies{"success",
                              "general failure",
                              "not allowed by its rules",
                              "network unreachable",
                              "host unreachable",
                              "connection refused",
                              "TTL expired",
                              "command not supported",
                              "address type not supported"};
}  // namespace socks

constexpr const char* kAddCredentials = "put USER:PASSWORD@ before the host in the proxy's URL";
constexpr const char* kCheckCredentials = "correct the user and password in the proxy's URL";

bool hasCredentials(const config::Url& proxy) {
  return !proxy.user.empty() || !proxy.password.empty();
}

[[noreturn]] void refuse(const std::string& message) { throw NetworkError(Fault::Proxy, message); }

std::string withLength(const std::string& text) {
  if (text.size() > UINT8_MAX) refuse("SOCKS5 takes no name, user or password over 255 bytes");
  return static_cast<char>(text.size()) + text;
}

std::string socksGreeting(const config::Url& proxy) {
  std::string methods(1, socks::kNoAuthentication);
  if (hasCredentials(proxy)) methods += socks::kPassword;
  return socks::kVersion + withLength(methods);
}

std::string socksRequest(const config::HostPort& target) {
  std::string request{socks::kVersion, socks::kConnect, 0};
  if (const auto ip = Ip::parse(target.host)) {
    request += ip->isV4() ? socks::kIpV4 : socks::kIpV6;
    request.append(ip->bytes.end() - (ip->isV4() ? 4 : 16), ip->bytes.end());
  } else {
    request += socks::kName + withLength(target.host);
  }
  return request + static_cast<char>(target.port >> 8) + static_cast<char>(target.port & 0xFF);
}

Task<std::string> ask(Connection& connection, std::string question, size_t answerBytes) {
  co_await connection.write(question);
  co_return co_await connection.take(answerBytes);
}

Task<void> signInToSocks(Connection& connection, const config::Url& proxy) {
  const std::string choice = co_await ask(connection, socksGreeting(proxy), 2);
  if (choice[0] != socks::kVersion) refuse("it does not speak SOCKS5; correct the URL's scheme");
  if (choice[1] == socks::kNoAuthentication) co_return;
  if (!hasCredentials(proxy)) refuse(fmt::format("it wants credentials; {}", kAddCredentials));
  if (choice[1] != socks::kPassword) refuse("it accepts neither a password nor going without");
  std::string credentials =
      socks::kPasswordVersion + withLength(proxy.user) + withLength(proxy.password);
  const std::string verdict = co_await ask(connection, std::move(credentials), 2);
  if (verdict[1] != 0) refuse(fmt::format("it refused the credentials; {}", kCheckCredentials));
}

Task<void> openSocks(Connection& connection, const config::Url& proxy,
                     const config::HostPort& target) {
  co_await signInToSocks(connection, proxy);
  const std::string reply = co_await ask(connection, socksRequest(target), 4);
  if (const auto code = static_cast<uint8_t>(reply[1]); code != 0) {
    refuse(fmt::format(
        "it did not connect to {} ({}); let it reach that address, or add the "
        "host to NO_PROXY",
        target.text(), code < socks::kReplies.size() ? socks::kReplies.at(code) : "unknown reply"));
  }
  size_t addressBytes = reply[3] == socks::kIpV4 ? 4 : 16;
  if (reply[3] == socks::kName) {
    const std::string length = co_await connection.take(1);
    addressBytes = static_cast<uint8_t>(length[0]);
  } else if (reply[3] != socks::kIpV4 && reply[3] != socks::kIpV6) {
    refuse("its answer is not SOCKS5");
  }
  co_await connection.take(addressBytes + sizeof(uint16_t));
}

Task<void> openConnect(Connection& connection, const config::Url& proxy,
                       const config::HostPort& target) {
  const std::string request =
      requestStart("CONNECT", target.text(), target.text()) + proxyAuthorization(proxy) + "\r\n";
  co_await connection.write(request);
  MessageReader reader(connection, MessageReader::Kind::TunnelResponse);
  const Head head = co_await reader.readHead();
  if (head.status / 100 != 2) refuse(proxyRefusal(head.status, proxy, target));
}

}  // namespace

Task<void> openTunnel(Connection& connection, config::Url proxy, config::HostPort target) {
  try {
    if (proxy.scheme == "socks5") {
      co_await openSocks(connection, proxy, target);
    } else {
      co_await openConnect(connection, proxy, target);
    }
  } catch (const NetworkError& error) {
    if (error.fault == Fault::Proxy) throw;
    refuse(fmt::format("{}; {}", error.what(),
                       proxy.scheme == "http" ? "if it expects TLS, write its URL with https://"
                                              : "check the scheme and port in its URL"));
  }
}

std::string proxyAuthorization(const config::Url& proxy) {
  if (!hasCredentials(proxy)) return {};
  return headerLine("Proxy-Authorization",
                    "Basic " + encodeBase64(proxy.user + ":" + proxy.password));
}

std::string proxyRefusal(int status, const config::Url& proxy, const config::HostPort& target) {
  const char* remedy = "check that the URL is that of a proxy";
  if (status == 407) {
    remedy = hasCredentials(proxy) ? kCheckCredentials : kAddCredentials;
  } else if (status == 403 || status == 405) {
    remedy = "have it allow CONNECT to that host and port, or add the host to NO_PROXY";
  } else if (status >= 500) {
    remedy = "check that the proxy can resolve and reach that address, or add the host to NO_PROXY";
  }
  return fmt::format("it answered {} when asked for {}; {}", statusText(status), target.text(),
                     remedy);
}

}  // namespace ccmigrate::http
