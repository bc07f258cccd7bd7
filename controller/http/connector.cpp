#include "controller/http/connector.h"

#include "controller/base/clock.h"
#include "controller/http/tunnel.h"

namespace ccmigrate::http {
namespace {

using Cause = HandshakeError::Cause;

// An address that drops packets must leave time for the name's others.
constexpr Duration kLeastPerAddress = 1s;

struct Remedies {
  std::string_view authority;
  std::string_view name;
  std::string_view notTls;
};

constexpr Remedies kProxyRemedies{
    "add the proxy's CA to the system's trust store or SSL_CERT_FILE, or name it in proxy.caFile "
    "of the settings file",
    "use a name from that certificate in the proxy's URL",
    "if it is a plain proxy, write its URL with http://"};

std::string withRemedy(const HandshakeError& error, const Remedies& remedies) {
  std::string_view remedy;
  if (error.cause == Cause::UnknownAuthority) remedy = remedies.authority;
  if (error.cause == Cause::WrongName) remedy = remedies.name;
  if (error.cause == Cause::NotTls) remedy = remedies.notTls;
  if (error.cause == Cause::OutOfDate) remedy = "check this machine's clock, then renew it";
  return remedy.empty() ? error.what() : fmt::format("{}; {}", error.what(), remedy);
}

// One attempt, which remembers how far it has come so that a timeout can say so.
class Dialer {
 public:
  Dialer(Resolver& resolver, Destination destination, Duration timeout)
      : resolver_(resolver), to_(std::move(destination)), timeout_(timeout) {}

  Task<std::unique_ptr<Connection>> dial() {
    if (!to_.route.problem.empty()) throw NetworkError(Fault::Proxy, to_.route.problem);
    const bool ended = co_await clock_.within(timeout_, takeSteps());
    if (!ended) {
      const auto message =
          fmt::format("timeout after {} while {}", formatDuration(timeout_), activity_);
      if (!atProxy_) throw NetworkError(timeoutFault_, message);
      throw proxyError(message +
                       "; check its URL's scheme and port, and that it can reach the server");
    }
    co_return std::move(connection_);
  }

 private:
  Task<void> takeSteps() {
    if (to_.route.proxy) {
      co_await goThroughProxy();
    } else {
      const auto addresses = co_await allowedAddresses();
      co_await connectToAny(addresses, to_.address.port);
    }
    if (!to_.tls) co_return;
    const Remedies remedies{to_.authorityRemedy, to_.nameRemedy, "check the URL's scheme and port"};
    co_await shakeHands(to_.tls, to_.tlsName.empty() ? to_.address.host : to_.tlsName, remedies);
  }

  Task<void> goThroughProxy() {
    const config::Url& proxy = *to_.route.proxy;
    config::HostPort target = to_.address;
    if (to_.mayDial) {
      const auto addresses = co_await allowedAddresses();
      target.host = addresses.front().text();
    }
    atProxy_ = true;
    try {
      const auto addresses = co_await lookUp(proxy.address.host);
      co_await connectToAny(addresses, proxy.address.port);
      if (to_.route.trust) co_await shakeHands(to_.route.trust, proxy.address.host, kProxyRemedies);
      activity_ = "waiting for a tunnel to " + target.text();
      if (!to_.stopAtProxy) co_await openTunnel(*connection_, proxy, target);
    } catch (const NetworkError& error) {
      const bool unreachable = error.fault == Fault::Dns || error.fault == Fault::Connect;
      throw proxyError(fmt::format(
          "{}{}", error.what(), unreachable ? "; check its address, and that it is running" : ""));
    }
    atProxy_ = false;
  }

  [[nodiscard]] NetworkError proxyError(std::string_view cause) const {
    return {Fault::Proxy, fmt::format("the proxy {} (from {}): {}", to_.route.proxy->origin(),
                                      config::placeOf(to_.route.source), cause)};
  }

  Task<std::vector<Ip>> lookUp(std::string host) {
    activity_ = fmt::format("looking up {} in DNS", host);
    timeoutFault_ = Fault::Dns;
    auto addresses = co_await resolver_.resolve(std::move(host));
    timeoutFault_ = Fault::Timeout;
    co_return addresses;
  }

  Task<std::vector<Ip>> allowedAddresses() {
    auto addresses = co_await lookUp(to_.address.host);
    const Ip first = addresses.front();
    if (to_.mayDial) std::erase_if(addresses, std::not_fn(to_.mayDial));
    if (addresses.empty()) {
      throw NetworkError(Fault::NotAllowed, fmt::format("{} is at {}, which may not be dialled",
                                                        to_.address.host, first.text()));
    }
    co_return addresses;
  }

  Task<void> connectToAny(const std::vector<Ip>& addresses, int port) {
    const Duration share =
        std::max(timeout_ / static_cast<int64_t>(addresses.size() + 1), kLeastPerAddress);
    std::string failure;
    for (const Ip& ip : addresses) {
      const std::string address = config::HostPort{ip.text(), port}.text();
      activity_ = "connecting to " + address;
      std::string cause = "timeout";
      try {
        if (&ip == &addresses.back()) {
          co_await connectTo(ip, port);
        } else {
          co_await clock_.within(share, connectTo(ip, port));
        }
        if (connection_) co_return;
      } catch (const Error& error) {
        cause = error.what();
      }
      if (failure.empty()) failure = fmt::format("cannot connect to {}: {}", address, cause);
    }
    throw NetworkError(Fault::Connect, failure);
  }

  Task<void> connectTo(Ip ip, int port) {
    Descriptor socket = co_await connectTcp(ip, port);
    connection_ = std::make_unique<Connection>(std::move(socket));
  }

  Task<void> shakeHands(std::shared_ptr<const TlsContext> tls, std::string name,
                        const Remedies& remedies) {
    activity_ = "in the TLS handshake with " + printable(name);
    const std::string failed = fmt::format("the TLS handshake with {} failed: ", printable(name));
    try {
      co_await connection_->startTls(std::move(tls), name);
    } catch (const HandshakeError& error) {
      throw HandshakeError(error.cause, failed + withRemedy(error, remedies));
    } catch (const NetworkError& error) {
      const bool plainProxy = atProxy_ && error.fault == Fault::Eof;
      throw NetworkError(error.fault,
                         fmt::format("{}{}{}{}", failed, error.what(), plainProxy ? "; " : "",
                                     plainProxy ? remedies.notTls : ""));
    }
  }

  Resolver& resolver_;
  Destination to_;
  Duration timeout_;
  SystemClock clock_;
  std::unique_ptr<Connection> connection_;
  std::string activity_ = "connecting";
  Fault timeoutFault_ = Fault::Timeout;
  bool atProxy_ = false;
};

}  // namespace

Task<std::unique_ptr<Connection>> connect(Resolver& resolver, Destination destination,
                                          Duration timeout) {
  Dialer dialer(resolver, std::move(destination), timeout);
  co_return co_await dialer.dial();
}

}  // namespace ccmigrate::http
