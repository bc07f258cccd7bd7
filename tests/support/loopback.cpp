#include "tests/support/loopback.h"

#include <array>
#include <cstddef>
#include <mutex>
#include <vector>

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "controller/base/random.h"
#include "controller/base/text.h"

namespace ccmigrate::testing {
namespace {

// Below the ports that Linux gives to outgoing connections, and below Kubernetes' node ports.
constexpr int kFirstPort = 20000;
constexpr int kPortCount = 10000;

Descriptor newSocket(int family) {
  return {socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0), "open a socket"};
}

sockaddr_in loopbackAddress(int port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(static_cast<uint16_t>(port)),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

template <class Address>
int bindTo(const Descriptor& socket, const Address& address) {
  return bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

// An abstract socket's name is a lock that all programs share and that ends with its holder.
bool claim(int port) {
  static std::mutex mutex;
  static std::vector<Descriptor> claims;
  sockaddr_un name{.sun_family = AF_UNIX};
  fmt::format_to(&name.sun_path[1], "ccmigrate-test-port-{}", port);
  Descriptor socket = newSocket(AF_UNIX);
  if (bindTo(socket, name) != 0) return false;
  const std::scoped_lock lock(mutex);
  claims.push_back(std::move(socket));
  return true;
}

}  // namespace

int freePort() {
  SystemRandom random;
  for (int tries = 0; tries < kPortCount; ++tries) {
    const int port = kFirstPort + static_cast<int>(random.below(kPortCount));
    if (claim(port) && bindTo(newSocket(AF_INET), loopbackAddress(port)) == 0) return port;
  }
  throw Error("no port from {} up is free on 127.0.0.1", kFirstPort);
}

Descriptor listenOn(int port) {
  Descriptor socket = newSocket(AF_INET);
  const int yes = 1;
  setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  checked(bindTo(socket, loopbackAddress(port)), fmt::format("bind port {}", port));
  checked(listen(socket.get(), SOMAXCONN), "listen");
  return socket;
}

Descriptor connectTo(int port) {
  Descriptor socket = newSocket(AF_INET);
  const sockaddr_in address = loopbackAddress(port);
  checked(connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
          fmt::format("connect to port {}", port));
  return socket;
}

bool listening(int port) {
  try {
    connectTo(port);
    return true;
  } catch (const Error&) {
    return false;
  }
}

Page httpGet(int port, const std::string& target) {
  const Descriptor socket = connectTo(port);
  const timeval limit{.tv_sec = 30};
  setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  // Under HTTP/1.0 the body is never chunked, and ends with the connection.
  const std::string request = fmt::format("GET {} HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n", target);
  checked(send(socket.get(), request.data(), request.size(), MSG_NOSIGNAL), "send a request");

  std::string response;
  std::array<char, 16384> piece{};
  while (const size_t size = checked(read(socket.get(), piece.data(), piece.size()), "read")) {
    response.append(piece.data(), size);
  }
  const size_t headerEnd = response.find("\r\n\r\n");
  if (headerEnd == std::string::npos) throw Error("port {} did not answer GET {}", port, target);
  const auto status = parseInteger(response.substr(response.find(' ') + 1, 3));
  return {static_cast<int>(status.value_or(0)), response.substr(headerEnd + 4)};
}

}  // namespace ccmigrate::testing
