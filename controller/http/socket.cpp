#include "controller/http/socket.h"

#include <cstring>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "controller/base/error.h"
#include "controller/base/text.h"

// Sockets are opened here rather than by Asio, which cannot set close-on-exec: credential plugins
// and guarded commands must not inherit them.
namespace ccmigrate::http {
namespace asio = boost::asio;
using asio::ip::tcp;
namespace {

constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

// HTTP/1.1 has no ping, so these are what notice a vanished peer on a quiet watch: in 30 seconds.
constexpr int kKeepaliveIdleSeconds = 15;
constexpr int kKeepaliveIntervalSeconds = 5;
constexpr int kKeepaliveProbes = 3;

void setOption(const Descriptor& socket, int level, int option, int value) {
  setsockopt(socket.number(), level, option, &value, sizeof value);
}

void tune(const Descriptor& socket) {
  setOption(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  setOption(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  setOption(socket, IPPROTO_TCP, TCP_KEEPIDLE, kKeepaliveIdleSeconds);
  setOption(socket, IPPROTO_TCP, TCP_KEEPINTVL, kKeepaliveIntervalSeconds);
  setOption(socket, IPPROTO_TCP, TCP_KEEPCNT, kKeepaliveProbes);
}

tcp::endpoint endpointOf(const Ip& ip, int64_t port) {
  return {asio::ip::make_address(ip.text()), static_cast<uint16_t>(port)};
}

Descriptor openSocket(const tcp::endpoint& endpoint) {
  return Descriptor(socket(endpoint.protocol().family(), SOCK_STREAM | kSocketFlags, 0));
}

}  // namespace

struct Descriptor::Registration {
  Registration(const asio::any_io_executor& executor, int number) : watched(executor, number) {}
  ~Registration() { watched.release(); }

  asio::posix::stream_descriptor watched;
};

Descriptor::Descriptor(int number) : number_(number) {}

Descriptor::Descriptor(Descriptor&& other) noexcept
    : number_(std::exchange(other.number_, -1)), registration_(std::move(other.registration_)) {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  std::swap(registration_, other.registration_);
  return *this;
}

Descriptor::~Descriptor() {
  leaveLoop();
  if (number_ >= 0) close(number_);
}

Task<void> Descriptor::wait(Ready ready) {
  if (!registration_) {
    const auto executor = co_await asio::this_coro::executor;
    registration_ = std::make_unique<Registration>(executor, number_);
  }
  using Watched = asio::posix::stream_descriptor;
  const auto event = ready == Ready::ToRead ? Watched::wait_read : Watched::wait_write;
  co_await registration_->watched.async_wait(event, asio::use_awaitable);
}

void Descriptor::leaveLoop() { registration_.reset(); }

Task<Descriptor> connectTcp(Ip ip, int port) {
  const tcp::endpoint endpoint = endpointOf(ip, port);
  Descriptor socket = openSocket(endpoint);
  if (socket.number() < 0) throw Error(std::strerror(errno));
  tune(socket);
  int failure = connect(socket.number(), endpoint.data(), endpoint.size()) == 0 ? 0 : errno;
  if (failure == EINPROGRESS) {
    co_await socket.wait(Descriptor::Ready::ToWrite);
    socklen_t size = sizeof failure;
    getsockopt(socket.number(), SOL_SOCKET, SO_ERROR, &failure, &size);
  }
  if (failure != 0) throw Error(lowerCase(std::strerror(failure)));
  co_return socket;
}

Descriptor listenTcp(const std::string& address) {
  const size_t colon = address.rfind(':');
  std::string host = address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const auto ip = Ip::parse(host.empty() ? "::" : host == "localhost" ? "127.0.0.1" : host);
  const auto port = parseInteger(address.substr(colon + 1));
  if (colon == std::string::npos || !ip || !port || *port < 0 || *port > UINT16_MAX) {
    throw Error("cannot listen on \"{}\": write :PORT, IP:PORT or [IPv6]:PORT", printable(address));
  }

  tcp::endpoint endpoint = endpointOf(*ip, *port);
  Descriptor socket = openSocket(endpoint);
  if (socket.number() < 0 && host.empty()) {
    endpoint.address(asio::ip::address_v4::any());
    socket = openSocket(endpoint);
  }
  setOption(socket, SOL_SOCKET, SO_REUSEADDR, 1);
  setOption(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (bind(socket.number(), endpoint.data(), endpoint.size()) != 0 ||
      listen(socket.number(), SOMAXCONN) != 0) {
    throw Error("cannot listen on {}: {}; choose another address", address,
                lowerCase(std::strerror(errno)));
  }
  return socket;
}

int localPort(const Descriptor& socket) {
  tcp::endpoint endpoint;
  socklen_t size = endpoint.capacity();
  getsockname(socket.number(), endpoint.data(), &size);
  return endpoint.port();
}

Task<Descriptor> acceptTcp(Descriptor& listener) {
  while (true) {
    co_await listener.wait(Descriptor::Ready::ToRead);
    Descriptor socket(accept4(listener.number(), nullptr, nullptr, kSocketFlags));
    if (socket.number() >= 0) {
      tune(socket);
      co_return socket;
    }
    if (errno != EAGAIN && errno != ECONNABORTED) throw Error(std::strerror(errno));
  }
}

Task<void> yield() {
  const auto executor = co_await asio::this_coro::executor;
  co_await asio::post(executor, asio::use_awaitable);
}

}  // namespace ccmigrate::http
