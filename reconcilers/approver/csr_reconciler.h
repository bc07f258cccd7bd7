#pragma once

#include <map>
#include <string>
#include <vector>

#include "controller/policy/approval/approval.h"
#include "reconcilers/approver/csr_triggers.h"
#include "reconcilers/approver/decision.h"

namespace ccmigrate::reconcilers {

// Judges each pending CSR when CsrTriggers says so, and acts on the verdict.
class CsrReconciler {
 public:
  CsrReconciler(const Context& context, const policy::ApprovalIndex& index);

  Task<void> run(size_t parallelWrites);
  // Whether it has started, and has nothing left to judge.
  [[nodiscard]] bool idle() const { return triggers_.listed() && serving_.empty(); }

 private:
  enum class Network { Avoid, Use };

  // One CSR on its way to a verdict. It is a copy, so the cache may change meanwhile.
  struct Case {
    api::Csr csr;
    Instant started;
    policy::Verdict verdict;
    // The whole object, where the cache has too little.
    Json stored;
    policy::Observations observed;
  };

  void enqueue(const api::Csr& csr);
  // These are true unless the CSR must be tried again.
  Task<bool> reconcile(Network network, std::string name, Instant started);
  bool conclude(const Case& judged, const runtime::WriteResult& result);
  Task<bool> approveJoin(Case& judged);

  void judge(Case& judged) const;
  [[nodiscard]] bool leadsToWrite(const policy::Verdict& verdict) const;
  // False when the CSR is no longer pending.
  Task<bool> readWhole(Case& judged);
  Task<runtime::WriteResult> send(const Case& judged);
  void leavePending(const Case& judged);
  void announce(const Case& judged, WaitingRoom::Entry& entry);
  void claim(const std::string& node, policy::JoinClaim claim);

  const Context& context_;
  const policy::ApprovalIndex& index_;
  DecisionLog log_;
  EventBudget events_;
  // Joins have a queue of their own because anyone with the bootstrap credential can pose as any
  // number of nodes, and look-ups because each can take seconds.
  Turns serving_;
  Turns joins_;
  Turns lookUps_;
  policy::JoinClaims claims_;
  size_t claimsAfterSweep_ = 0;
  CsrTriggers triggers_;
};

}  // namespace ccmigrate::reconcilers
