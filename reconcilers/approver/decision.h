#pragma once

#include "controller/policy/approval/verdict.h"
#include "metrics/approval_metrics.h"
#include "reconcilers/context.h"

// The forms that a verdict takes outside the process.
namespace ccmigrate::reconcilers {

// Adds Approved or Denied, to the very CSR that was judged. The server takes the metadata and the
// conditions from the body, so a CSR with extras needs `stored`, the whole object.
runtime::Write decisionWrite(const api::Csr& csr, const policy::Verdict& verdict, JsonView stored);

// Why a CSR waits or is refused, and what to do.
runtime::Event decisionEvent(const api::Csr& csr, const policy::Verdict& verdict);

// Events are written slowly, so one requester's flood would crowd out those of the other nodes.
class EventBudget {
 public:
  explicit EventBudget(Clock& clock) : clock_(clock), periodStart_(clock.now()) {}

  // Counts one Event against the CSR's requester.
  [[nodiscard]] bool allows(const api::Csr& csr);

 private:
  Clock& clock_;
  Instant periodStart_;
  std::map<std::string, int> used_;
};

// One log line, and the metrics.
class DecisionLog {
 public:
  explicit DecisionLog(const Context& context);

  void record(const api::Csr& csr, const policy::Verdict& verdict, Instant started);

 private:
  prometheus::Counter& counterFor(api::Csr::Signer signer, const policy::Rule& rule);

  Clock& clock_;
  bool dryRun_;
  metrics::ApprovalMetrics metrics_;
  std::map<std::pair<api::Csr::Signer, std::string_view>, prometheus::Counter*> counters_;
};

}  // namespace ccmigrate::reconcilers
