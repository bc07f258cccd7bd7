#include "reconcilers/approver/approver.h"

#include "reconcilers/approver/csr_reconciler.h"
#include "reconcilers/approver/gauges.h"
#include "reconcilers/approver/link_reconciler.h"

namespace ccmigrate::reconcilers {
namespace {

std::vector<Subscription> keepInStep(policy::ApprovalIndex& index, const Context& context) {
  api::Snapshot& snapshot = context.snapshot;
  snapshot.servingCsrs.trim = snapshot.clientCsrs.trim = api::trimForOperator;
  const auto onMachine = [&index](const api::Machine* before, const api::Machine* after) {
    index.machines.update(before, after);
  };
  const auto onJoin = [&index](const api::Csr* before, const api::Csr* after) {
    index.joins.update(before, after);
  };
  return {context.management.caches.watch(snapshot.openShiftMachines, onMachine),
          context.management.caches.watch(snapshot.clusterApiMachines, onMachine),
          context.cluster.caches.watch(snapshot.clientCsrs, onJoin)};
}

}  // namespace

Task<void> runApprover(const Context& context, size_t parallelWrites) {
  policy::ApprovalIndex index;
  const std::vector<Subscription> indexing = keepInStep(index, context);
  CsrReconciler csrs(context, index);
  LinkReconciler links(context, index.machines);
  ApproverGauges gauges(context, index.machines);

  TaskGroup tasks;
  tasks.spawn(csrs.run(parallelWrites));
  tasks.spawn(links.run());
  Task<void> counting = gauges.countNodesOnce([&csrs] { return csrs.idle(); });
  tasks.spawn(std::move(counting));
  co_await tasks.run();
}

}  // namespace ccmigrate::reconcilers
