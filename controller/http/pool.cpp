#include "controller/http/pool.h"

#include <algorithm>

#include "controller/base/log.h"
#include "controller/http/connector.h"

namespace ccmigrate::http {
namespace {

constexpr size_t kMostIdle = 32;
// Below the idle limits of the API server (90 s) and of common load balancers (50 s and up).
constexpr Duration kLongestIdle = 30s;
constexpr Duration kConnectTimeout = 10s;
// With another path left to try. A Lease renewal must survive one that drops every packet.
constexpr Duration kHastyConnectTimeout = 3s;
constexpr Duration kFailedPathRest = 10s;

}  // namespace

Task<Pool::Loan> Pool::borrow(const Endpoint& endpoint, Instant deadline, bool fresh) {
  if (fresh && endpoint.tls) endpoint.tls->forgetSession();
  const Route inForce = router_->routeTo(endpoint.server, endpoint.proxyUrl);
  const std::vector<Path> paths = pathsTo(endpoint, inForce);
  std::exception_ptr failure;
  std::string cause;
  for (const Path& path : paths) {
    const bool shortcut = path.address != endpoint.server.address;
    try {
      std::optional<Loan> loan = fresh ? std::nullopt : takeIdle(path);
      if (!loan) {
        const Duration left = deadline - clock_.now();
        const Duration timeout = &path == &paths.back() ? std::min(left, kConnectTimeout)
                                                        : std::min(left / 2, kHastyConnectTimeout);
        loan = co_await open(endpoint, path, timeout);
      }
      if (!shortcut) noteSuccess(path.route, inForce, cause);
      co_return std::move(*loan);
    } catch (const NetworkError& error) {
      noteFailure(path);
      if (!failure || (!shortcut && path.route == inForce)) {
        failure = std::current_exception();
        cause = error.what();
      }
    }
  }
  std::rethrow_exception(failure);
}

void Pool::giveBack(Loan loan) {
  std::erase_if(streams_,
                [&](const Stream& each) { return each.connection.lock() == loan.connection; });
  loan.connection->rest();
  loan.reused = true;
  if (idle_.size() == kMostIdle) idle_.pop_front();
  idle_.push_back({std::move(loan), clock_.now()});
}

void Pool::noteStream(const Endpoint& endpoint, const Loan& loan) {
  std::erase_if(streams_, [](const Stream& each) { return each.connection.expired(); });
  if (loan.path.address == endpoint.server.address) {
    streams_.push_back({loan.connection, loan.path.route.proxy});
  }
}

void Pool::cutStreamsOff(const Route& route) {
  for (const Stream& stream : streams_) {
    if (stream.proxy == route.proxy) continue;
    if (const auto connection = stream.connection.lock())
      connection->abort("ended early, to go on by the new route");
  }
}

std::vector<Pool::Path> Pool::pathsTo(const Endpoint& endpoint, const Route& inForce) {
  std::vector<Path> paths;
  const auto add = [&](const config::HostPort& address, const Route& route) {
    const auto same = [&](const Path& path) {
      return path.address == address && path.route.proxy == route.proxy &&
             path.route.trust == route.trust && path.route.problem == route.problem;
    };
    if (std::ranges::none_of(paths, same)) paths.push_back({address, route, endpoint.tls});
  };
  for (const auto& shortcut : endpoint.shortcuts) add(shortcut, {});
  add(endpoint.server.address, inForce);
  if (lastGood_) add(endpoint.server.address, *lastGood_);
  if (inForce.source == config::ProxySource::OpenShift) {
    add(endpoint.server.address, router_->routeWithoutOpenShift(endpoint.server));
  }

  const Instant now = clock_.now();
  std::erase_if(idle_, [&](const Idle& idle) {
    return now - idle.since > kLongestIdle || !contains(paths, idle.loan.path);
  });
  std::erase_if(failures_, [&](const Failure& each) { return !contains(paths, each.path); });
  std::ranges::stable_partition(paths, [&](const Path& path) {
    const auto failed = std::ranges::find(failures_, path, &Failure::path);
    return failed == failures_.end() || failed->retryAt <= now;
  });
  return paths;
}

std::optional<Pool::Loan> Pool::takeIdle(const Path& path) {
  for (auto each = idle_.end(); each != idle_.begin();) {
    if ((--each)->loan.path != path) continue;
    Loan loan = std::move(each->loan);
    each = idle_.erase(each);
    if (loan.connection->quiet()) return loan;
  }
  return std::nullopt;
}

Task<Pool::Loan> Pool::open(const Endpoint& endpoint, Path path, Duration timeout) {
  // One request tries a path that has failed before; meanwhile the others go round it.
  if (std::ranges::count(failures_, path, &Failure::path) != 0) noteFailure(path);
  Destination destination{
      .address = path.address,
      .route = path.route,
      .tls = path.tls,
      .tlsName = endpoint.tlsName,
      .authorityRemedy = "put the cluster's present CA in the kubeconfig's certificate-authority",
      .nameRemedy = "correct the kubeconfig's server, or set its tls-server-name"};
  Loan loan{.path = std::move(path)};
  loan.connection = co_await connect(resolver_, std::move(destination), timeout);
  std::erase_if(failures_, [&](const Failure& each) { return each.path == loan.path; });
  co_return loan;
}

void Pool::noteFailure(const Path& path) {
  std::erase_if(failures_, [&](const Failure& each) { return each.path == path; });
  failures_.push_back({path, clock_.now() + kFailedPathRest});
}

void Pool::noteSuccess(const Route& taken, const Route& inForce, const std::string& failure) {
  const bool fellBack = taken != inForce;
  if (fellBack && !fellBack_) {
    log::warning("the proxy settings in force do not reach the API server; using earlier ones",
                 {{"cause", failure}, {"going", taken.text()}});
  } else if (!fellBack && lastGood_ && (fellBack_ || lastGood_->proxy != taken.proxy)) {
    log::info("reached the API server by a new route", {{"going", taken.text()}});
    cutStreamsOff(taken);
  }
  fellBack_ = fellBack;
  lastGood_ = taken;
}

}  // namespace ccmigrate::http
