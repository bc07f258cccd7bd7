#pragma once

#include <functional>
#include <optional>
#include <string>

#include "controller/api/core.h"
#include "controller/runtime/caches.h"
#include "controller/runtime/writer.h"

namespace ccmigrate::runtime {

struct LeaseOptions {
  std::string ns = "kube-system";
  std::string name = "ccmigrate";
  // How long others wait after the last renewal that they saw.
  Duration duration = 15s;
  // How long the holder goes on writing after it sent its last successful renewal.
  Duration renewDeadline = 10s;
  Duration retryPeriod = 2s;

  // Throws Error unless a holder stops writing before another may start.
  void validate() const;
};

// How long a candidate must still wait for a Lease that it has seen unchanged for `unchangedFor`.
// The times inside the Lease come from another host's clock, and play no part.
Duration timeUntilFree(const api::Lease* lease, std::string_view identity, Duration unchangedFor);

// Takes and holds a Lease. A Lease does not fence, so every write must also ask mayWrite().
class Election {
 public:
  Election(kube::Client& client, Caches& caches, Clock& clock, metrics::Registry& registry,
           LeaseOptions options, std::string identity);

  // Runs a new `term` each time that we gain the Lease, and cancels it when we lose it. Until it
  // is cancelled.
  Task<void> run(std::function<Task<void>()> term);
  [[nodiscard]] bool mayWrite() const;
  // Hands the Lease over at once. Only after run() has ended.
  Task<void> release();

 private:
  Task<void> acquire();
  Task<void> hold();
  Task<void> keepRenewing();
  Task<void> renewOnce();
  Task<void> untilDeadline();
  Task<bool> claim(std::optional<api::Lease> seen);
  Task<void> reread();

  kube::Client& client_;
  Caches& caches_;
  Clock& clock_;
  metrics::Registry& registry_;
  LeaseOptions options_;
  std::string identity_;
  Writer writer_;
  // As we last wrote or read it, while it is ours.
  std::optional<api::Lease> held_;
  Instant deadline_;
};

}  // namespace ccmigrate::runtime
