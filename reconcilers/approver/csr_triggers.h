#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "controller/policy/approval/verdict.h"
#include "reconcilers/approver/waiting_room.h"
#include "reconcilers/context.h"

namespace ccmigrate::reconcilers {

// Says when a CSR is due to be judged: when it arrives, and when anything changes that its last
// verdict rested on.
class CsrTriggers {
 public:
  using Due = std::function<void(const api::Csr&)>;

  CsrTriggers(const Context& context, Due due);

  // Whether the server has answered for each table that every verdict reads.
  [[nodiscard]] bool listed() const;
  // Machines take the server far longer to list than CSRs, so it verifies signatures meanwhile.
  Task<void> untilListed();
  // Runs the timers.
  Task<void> run();

  // Null unless the cache has it as pending.
  [[nodiscard]] const api::Csr* pendingCsr(std::string_view name) const;
  // Watches what the verdict rests on. Null when the CSR has gone or been decided meanwhile.
  WaitingRoom::Entry* await(const api::Csr& csr, const policy::Verdict& verdict);
  void forget(const std::string& name) { waiting_.remove(name); }
  // Its newest waiting CSRs.
  void wakeNode(std::string_view node);
  void wakeAfter(const std::string& name, Duration delay) { timers_.addAfter(name, delay); }
  // Until no CSR has needed them for a while.
  void watchTablesOf(const policy::Verdict& verdict);

 private:
  void onCsr(const api::Csr* before, const api::Csr* after);
  void onMachine(const api::Machine* before, const api::Machine* after);
  void onNode(const api::Node* before, const api::Node* after);
  void onAvailability(const api::TableState& table);
  template <class T>
  Subscription watch(runtime::Caches& caches, api::Table<T>& table);
  [[nodiscard]] bool isAmongNewest(const api::Csr& csr) const;
  void wake(const Strings& names);
  Task<runtime::Next> onTimer(std::string name);

  const Context& context_;
  Due due_;
  WaitingRoom waiting_;
  runtime::WorkQueue timers_;
  Signal answered_;
  std::map<const api::TableState*, Subscription> onDemand_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace ccmigrate::reconcilers
