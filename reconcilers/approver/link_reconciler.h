#pragma once

#include <set>
#include <string>
#include <vector>

#include "controller/policy/linking.h"
#include "controller/runtime/work_queue.h"
#include "metrics/approval_metrics.h"
#include "reconcilers/context.h"

namespace ccmigrate::reconcilers {

// Fills the empty status.nodeRef of Machines. It watches Nodes only while some Machine lacks one.
class LinkReconciler {
 public:
  LinkReconciler(const Context& context, const policy::MachineIndex& machines);
  ~LinkReconciler();

  Task<void> run();

 private:
  struct Claim {
    std::string node;
    bool written = false;
  };

  void onMachine(const api::Machine* before, const api::Machine* after);
  void onNode(const api::Node* before, const api::Node* after);
  void wakeNear(const api::Node& node);
  void wakeAll();

  Task<runtime::Next> reconcile(std::string key);
  Task<runtime::Next> write(api::Machine machine, api::Meta node, policy::Match match);
  void watchNodes();
  void releaseNodesIfIdle();
  void dropClaim(const std::string& key);
  [[nodiscard]] const api::Machine* find(std::string_view key) const;
  [[nodiscard]] bool claimed(const std::string& node, const api::Machine& machine) const;

  const Context& context_;
  const policy::MachineIndex& machines_;
  metrics::LinkMetrics metrics_;
  runtime::WorkQueue queue_;
  policy::LinkIndex index_;
  // Each Machine that awaits a link, with the last ambiguity that was logged for it.
  StringMap unlinked_;
  // Links that may have been written but are not yet in the cache, by Machine and by Node.
  std::map<std::string, Claim> claims_;
  std::set<std::pair<std::string, std::string>> claimedNodes_;
  Subscription nodes_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace ccmigrate::reconcilers
