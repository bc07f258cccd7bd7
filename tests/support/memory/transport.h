#pragma once

#include <functional>

#include "controller/http/transport.h"
#include "tests/support/memory/server.h"

namespace ccmigrate::testing {

// One process's way to a MemoryServer, with every fault that a network has.
class MemoryTransport final : public http::Transport {
 public:
  enum class Fate {
    Delivered,
    Unreachable,
    // The server acts, but its answer never arrives.
    ReplyLost,
    // Nothing arrives either way, and nothing says so.
    Silent,
    // 429, with Retry-After: 1.
    Throttled,
  };

  MemoryTransport(MemoryServer& server, Clock& clock) : server_(server), clock_(clock) {}

  Task<http::Response> send(http::Request request) override;
  // Breaks every watch that is open now.
  void cutWatches();

  std::function<Fate(const http::Request&)> fate;
  // Before a request reaches the server, before its answer is back, and before each watch event.
  std::function<Duration(const http::Request&)> delay = [](const http::Request&) { return 1ms; };
  // Called just before and just after the server acts on a request other than a watch.
  std::function<void(const http::Request&)> onArrival;
  std::function<void(const http::Request&, int status)> onAnswer;
  // Every request so far, as "GET /api/v1/nodes?limit=500".
  Strings requests;

 private:
  Task<void> streamChanges(const http::Request& request, const Target& target);
  Task<http::Response> watch(const http::Request& request, const Target& target);

  MemoryServer& server_;
  Clock& clock_;
  Signal cut_;
};

}  // namespace ccmigrate::testing
