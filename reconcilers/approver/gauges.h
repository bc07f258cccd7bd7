#pragma once

#include <functional>

#include "controller/policy/approval/index.h"
#include "metrics/approval_metrics.h"
#include "reconcilers/context.h"

namespace ccmigrate::reconcilers {

// Counts pending CSRs, Machines and Nodes at each scrape.
class ApproverGauges {
 public:
  ApproverGauges(const Context& context, const policy::MachineIndex& machines);
  // A replica that has lost the Lease must not go on reporting its last counts.
  ~ApproverGauges();

  // Starts to watch the Nodes' names once `quiet` is true, so that listing them slows no burst.
  Task<void> countNodesOnce(std::function<bool()> quiet);

 private:
  struct NodeName {
    api::Meta meta;

    friend void decode(JsonView /*json*/, NodeName& /*node*/) {}
    bool operator==(const NodeName&) const = default;
  };

  void refresh();
  void countNodes();
  [[nodiscard]] size_t machineCount() const;

  const Context& context_;
  const policy::MachineIndex& machines_;
  metrics::ApprovalMetrics metrics_;
  metrics::StockApproverMetrics stock_;
  api::Table<NodeName> nodes_{{.resource = api::kNodes, .metadataOnly = true}};
  Subscription nodeWatch_;
  Subscription scrapes_;
};

}  // namespace ccmigrate::reconcilers
