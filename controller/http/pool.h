#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "controller/base/clock.h"
#include "controller/http/proxy_router.h"
#include "controller/http/resolver.h"

namespace ccmigrate::http {

class Connection;

// A server and what to show it. A value never changes; a rotation makes a new one.
struct Endpoint {
  // Its target is a prefix for every request's.
  config::Url server;
  // Addresses of the same server that are tried first, and never through a proxy.
  std::vector<config::HostPort> shortcuts;
  // Null for http://.
  std::shared_ptr<const TlsContext> tls;
  std::string tlsName;
  std::string proxyUrl;
  // Whole lines, sent with each request.
  std::string headers;

  bool operator==(const Endpoint&) const = default;
};

// The connections to one server. A request never waits for another's: it takes an idle one or opens
// one, so the callers' own limits are the pool's.
//
// When the route in force fails, the pool takes the last that worked, then the one that does not
// depend on what the cluster says. So a wrong proxy cannot hide its own correction from us.
class Pool {
 public:
  // A connection is reused only for the path that it was made for, so a change of proxy, CA or
  // client certificate retires it.
  struct Path {
    config::HostPort address;
    Route route;
    std::shared_ptr<const TlsContext> tls;

    bool operator==(const Path&) const = default;
  };
  struct Loan {
    std::shared_ptr<Connection> connection;
    Path path;
    bool reused = false;
  };

  explicit Pool(std::shared_ptr<ProxyRouter> router) : router_(std::move(router)) {}

  // A `fresh` one comes from a full handshake. Throws NetworkError.
  Task<Loan> borrow(const Endpoint& endpoint, Instant deadline, bool fresh);
  // For a connection between two messages.
  void giveBack(Loan loan);
  // A watch runs for minutes. It is cut once the server has been reached through another proxy than
  // its own, so that it resumes through that one.
  void noteStream(const Endpoint& endpoint, const Loan& loan);
  void closeIdle() { idle_.clear(); }

  // Whether the last connection had to take another route than the one in force.
  [[nodiscard]] bool fellBack() const { return fellBack_; }
  // Whether `inForce` is new, or failed when it was last tried.
  [[nodiscard]] bool unproven(const Route& inForce) const {
    return fellBack_ || (lastGood_ && *lastGood_ != inForce);
  }

 private:
  struct Idle {
    Loan loan;
    Instant since;
  };
  struct Stream {
    std::weak_ptr<Connection> connection;
    std::optional<config::Url> proxy;
  };
  struct Failure {
    Path path;
    Instant retryAt;
  };

  std::vector<Path> pathsTo(const Endpoint& endpoint, const Route& inForce);
  std::optional<Loan> takeIdle(const Path& path);
  Task<Loan> open(const Endpoint& endpoint, Path path, Duration timeout);
  void cutStreamsOff(const Route& route);
  void noteFailure(const Path& path);
  void noteSuccess(const Route& taken, const Route& inForce, const std::string& failure);

  std::shared_ptr<ProxyRouter> router_;
  Resolver resolver_;
  SystemClock clock_;
  // The most recently used is last.
  std::deque<Idle> idle_;
  std::vector<Stream> streams_;
  std::vector<Failure> failures_;
  std::optional<Route> lastGood_;
  bool fellBack_ = false;
};

}  // namespace ccmigrate::http
