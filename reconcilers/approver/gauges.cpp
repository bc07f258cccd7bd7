#include "reconcilers/approver/gauges.h"

namespace ccmigrate::reconcilers {
namespace {

// The terms in which OpenShift's approver defines its two metrics.
constexpr Duration kStockRecent = 1h;
constexpr size_t kStockHeadroom = 100;

bool awaitsUs(const api::Csr& csr) {
  if (csr.state != api::Csr::State::Pending) return false;
  return csr.signer == api::Csr::Signer::Serving ? !csr.requestingNode().empty()
                                                 : csr.fromBootstrapper();
}

}  // namespace

ApproverGauges::ApproverGauges(const Context& context, const policy::MachineIndex& machines)
    : context_(context),
      machines_(machines),
      metrics_(context.metrics),
      stock_(context.metrics),
      scrapes_(context.metrics.beforeScrape([this] { refresh(); })) {
  nodes_.trim = [](NodeName& node) { std::string().swap(node.meta.uid); };
}

ApproverGauges::~ApproverGauges() {
  for (auto* gauge : {&metrics_.pending, &metrics_.oldestPending, &stock_.pending, &stock_.limit}) {
    gauge->Set(0);
  }
}

Task<void> ApproverGauges::countNodesOnce(std::function<bool()> quiet) {
  do {
    co_await context_.clock.sleep(250ms);
  } while (!quiet());
  countNodes();
}

void ApproverGauges::countNodes() {
  if (!nodeWatch_) nodeWatch_ = context_.cluster.caches.watch(nodes_);
}

size_t ApproverGauges::machineCount() const {
  const api::Snapshot& snapshot = context_.snapshot;
  size_t count = snapshot.openShiftMachines.objects.size();
  for (const auto& [key, machine] : snapshot.clusterApiMachines.objects) {
    if (machines_.mirrorOf(machine, snapshot) == nullptr) ++count;
  }
  return count;
}

void ApproverGauges::refresh() {
  countNodes();
  const WallTime now = context_.clock.wallNow();
  double pending = 0;
  double recent = 0;
  Duration oldest{};
  for (const auto* table : {&context_.snapshot.servingCsrs, &context_.snapshot.clientCsrs}) {
    for (const auto& [name, csr] : table->objects) {
      if (!awaitsUs(csr)) continue;
      const Duration age = now - csr.meta.created;
      ++pending;
      if (age < kStockRecent) ++recent;
      oldest = std::max(oldest, age);
    }
  }
  metrics_.pending.Set(pending);
  metrics_.oldestPending.Set(toSeconds(oldest));
  stock_.pending.Set(recent);
  stock_.limit.Set(
      static_cast<double>(std::max(machineCount(), nodes_.objects.size()) + kStockHeadroom));
}

}  // namespace ccmigrate::reconcilers
