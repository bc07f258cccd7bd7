#include "tests/e2e/faults/relay.h"

#include <array>
#include <list>
#include <vector>

#include <poll.h>
#include <sys/socket.h>

namespace ccmigrate::testing {
namespace {

struct Link {
  Descriptor client;
  Descriptor server;
  int era;
};

// False once `from` has closed.
bool pass(const Descriptor& from, const Descriptor& to, bool silent) {
  std::array<char, 65536> buffer;
  const ssize_t count = recv(from.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count > 0 && !silent) send(to.get(), buffer.data(), count, MSG_NOSIGNAL);
  return count > 0 || (count < 0 && errno == EAGAIN);
}

}  // namespace

Relay::Relay(int serverPort)
    : serverPort_(serverPort), thread_([this](const std::stop_token& stop) { serve(stop); }) {}

void Relay::serve(const std::stop_token& stop) {
  std::list<Link> links;
  while (!stop.stop_requested()) {
    std::vector<pollfd> sockets{{listener_.get(), POLLIN}};
    for (const Link& link : links) {
      sockets.push_back({link.client.get(), POLLIN});
      if (link.era == era_) sockets.push_back({link.server.get(), POLLIN});
    }
    poll(sockets.data(), sockets.size(), 20);
    if (sockets.front().revents != 0) {
      Descriptor client(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC), "accept");
      if (!cut_) links.push_back({std::move(client), connectTo(serverPort_), era_});
    }
    links.remove_if([&](const Link& link) {
      const bool silent = link.era != era_;
      return cut_ || !pass(link.client, link.server, silent) ||
             (!silent && !pass(link.server, link.client, silent));
    });
  }
}

}  // namespace ccmigrate::testing
