#pragma once

#include <functional>
#include <list>
#include <memory>
#include <string>

#include "controller/base/clock.h"
#include "controller/http/prober.h"
#include "controller/http/proxy_router.h"
#include "controller/http/resolver.h"

namespace ccmigrate::http {

inline constexpr size_t kMostRedirects = 10;
// What is searched for Probe::bodyContains.
inline constexpr size_t kMostProbeBodyBytes = size_t{1024} * 1024;
// What ProbeResult::body keeps.
inline constexpr size_t kKeptProbeBodyBytes = size_t{16} * 1024;

// Probes over the real network. Each opens a connection of its own and closes it, as a new visitor
// would, so none can wait behind another.
class NetworkProber final : public Prober {
 public:
  using FindRoute = std::function<Route(const config::Url& target)>;

  // Raises the process's soft limit on open files to the hard one, as Go programs do.
  explicit NetworkProber(FindRoute findRoute, Resolver resolver = Resolver());

  Task<api::ProbeResult> probe(api::Probe probe) override;
  Task<std::vector<Ip>> resolve(std::string name, Duration timeout) override;
  Task<std::string> serverCertificate(Ip ip, int port, std::string caBundle,
                                      Duration timeout) override;

 private:
  class Visit;
  struct Trust {
    std::string caBundle;
    bool systemRoots = true;
    bool verify = true;

    bool operator==(const Trust&) const = default;
  };

  std::shared_ptr<const TlsContext> contextFor(const Trust& trust);

  FindRoute findRoute_;
  Resolver resolver_;
  SystemClock clock_;
  // The most recently used is first.
  std::list<std::pair<Trust, std::shared_ptr<const TlsContext>>> contexts_;
  // Keeps descriptors in reserve for the API server.
  size_t freeSlots_;
  Signal slotFreed_;
};

}  // namespace ccmigrate::http
