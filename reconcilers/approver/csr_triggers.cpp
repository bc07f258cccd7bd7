#include "reconcilers/approver/csr_triggers.h"

#include <array>
#include <limits>
#include <tuple>

#include "reconcilers/approver/evidence.h"

namespace ccmigrate::reconcilers {
namespace {

using api::Csr;

constexpr size_t kAll = std::numeric_limits<size_t>::max();
// What a node can cause by itself, and the passing of time, wake only its newest CSRs. A kubelet
// has the key of one, and a flood must not turn each small event into much work.
constexpr size_t kNewest = 8;
constexpr Duration kKeepTablesFor = 10min;
// The timer for that. A CSR's name has no slash.
constexpr const char* kReleaseTables = "/release-tables";

// The names and addresses through which a Machine, a Node or another CSR bears on the verdict.
Strings keysOf(const Csr& csr, const policy::Verdict& verdict) {
  if (verdict.action() != policy::Action::Wait) return {};
  Strings keys = csr.signer == Csr::Signer::Client ? verdict.ownerAddresses : Strings{};
  keys.push_back(api::canonicalName(policy::nodeOf(csr)));
  if (!verdict.address.empty()) keys.push_back(verdict.address);
  return keys;
}

}  // namespace

template <class T>
Subscription CsrTriggers::watch(runtime::Caches& caches, api::Table<T>& table) {
  const auto onChange = [this, &table](const T* before, const T* after) {
    if constexpr (std::is_same_v<T, Csr>) {
      onCsr(before, after);
    } else if constexpr (std::is_same_v<T, api::Machine>) {
      onMachine(before, after);
    } else if constexpr (std::is_same_v<T, api::Node>) {
      onNode(before, after);
    } else if constexpr (std::is_same_v<T, api::HostSubnet>) {
      if (after != nullptr) wakeNode(after->meta.name);
    } else if constexpr (std::is_same_v<T, api::EgressIp>) {
      if (after == nullptr) return;
      for (const auto& each : after->assignments) wakeNode(each.node);
    } else if (table.complete()) {
      wake(waiting_.all());
    }
  };
  return caches.watch(table, onChange, [this, &table] { onAvailability(table); });
}

CsrTriggers::CsrTriggers(const Context& context, Due due)
    : context_(context),
      due_(std::move(due)),
      timers_("csr-timer", context.clock, context.metrics) {
  api::Snapshot& snapshot = context.snapshot;
  runtime::Caches& caches = context.cluster.caches;
  subscriptions_ = {watch(caches, snapshot.servingCsrs),
                    watch(caches, snapshot.clientCsrs),
                    watch(caches, snapshot.apiService),
                    watch(caches, snapshot.infrastructure),
                    watch(context.management.caches, snapshot.openShiftMachines),
                    watch(context.management.caches, snapshot.clusterApiMachines),
                    context.settings.onChange([this] { wake(waiting_.all()); })};
}

bool CsrTriggers::listed() const {
  const api::Snapshot& snapshot = context_.snapshot;
  const std::array<const api::TableState*, 5> tables{
      &snapshot.servingCsrs, &snapshot.apiService, &snapshot.infrastructure,
      &snapshot.openShiftMachines, &snapshot.clusterApiMachines};
  return std::ranges::all_of(
      tables, [](const auto* table) { return table->complete() || !table->problem.empty(); });
}

Task<void> CsrTriggers::untilListed() {
  const auto& csrs = context_.snapshot.servingCsrs.objects;
  std::string verifiedUpTo;
  while (!listed()) {
    const auto next = csrs.upper_bound(verifiedUpTo);
    if (next == csrs.end()) {
      co_await answered_.wait();
      continue;
    }
    verifiedUpTo = next->first;
    if (next->second.state == Csr::State::Pending) std::ignore = next->second.request.get();
    co_await context_.clock.sleep(0s);
  }
}

Task<void> CsrTriggers::run() {
  return timers_.run(1, std::bind_front(&CsrTriggers::onTimer, this));
}

const Csr* CsrTriggers::pendingCsr(std::string_view name) const {
  const Csr* csr = context_.snapshot.servingCsrs.find(name);
  if (csr == nullptr) csr = context_.snapshot.clientCsrs.find(name);
  return csr != nullptr && csr->state == Csr::State::Pending ? csr : nullptr;
}

WaitingRoom::Entry* CsrTriggers::await(const Csr& csr, const policy::Verdict& verdict) {
  const Csr* cached = pendingCsr(csr.meta.name);
  if (cached == nullptr || cached->meta.uid != csr.meta.uid) return nullptr;
  watchTablesOf(verdict);
  const std::string& name = csr.meta.name;
  WaitingRoom::Entry& entry =
      waiting_.file({csr.meta.created, name}, keysOf(csr, verdict), context_.clock.now());
  if (verdict.recheckAfter && isAmongNewest(csr)) wakeAfter(name, *verdict.recheckAfter);
  return &entry;
}

bool CsrTriggers::isAmongNewest(const Csr& csr) const {
  const std::string node = api::canonicalName(policy::nodeOf(csr));
  return contains(waiting_.filedUnder(node, kNewest), csr.meta.name);
}

void CsrTriggers::watchTablesOf(const policy::Verdict& verdict) {
  forEachTableOf(verdict, context_.snapshot, [&](auto& table) {
    const api::TableState* key = &table;
    if (key == &context_.snapshot.clientCsrs || onDemand_.contains(key)) return;
    onDemand_.emplace(key, watch(context_.cluster.caches, table));
    timers_.addAfter(kReleaseTables, kKeepTablesFor);
  });
}

void CsrTriggers::onCsr(const Csr* before, const Csr* after) {
  if (after != nullptr && after->state == Csr::State::Pending) return due_(*after);
  if (before == nullptr || waiting_.empty()) return;
  waiting_.remove(before->meta.name);
  if (before->signer == Csr::Signer::Client) {
    wakeNode(policy::nodeOf(*before));
  }
}

void CsrTriggers::onMachine(const api::Machine* before, const api::Machine* after) {
  if (waiting_.empty()) return;
  for (const api::Machine* machine : {before, after}) {
    if (machine == nullptr) continue;
    Strings keys = policy::spellingsOf(machine->addresses);
    keys.push_back(api::canonicalName(machine->nodeName));
    for (const std::string& key : keys) wake(waiting_.filedUnder(key, kAll));
  }
}

void CsrTriggers::onNode(const api::Node* before, const api::Node* after) {
  if (before != nullptr && after != nullptr && before->ready == after->ready &&
      before->addresses == after->addresses && before->kubeletPort == after->kubeletPort &&
      before->providerId == after->providerId) {
    return;
  }
  wakeNode((after != nullptr ? after : before)->meta.name);
}

void CsrTriggers::onAvailability(const api::TableState& table) {
  answered_.notify();
  // A watch that has just broken changes no verdict for the better, and is mostly back at once.
  if (table.availability != api::Availability::Unsynced) wake(waiting_.all());
}

void CsrTriggers::wakeNode(std::string_view node) {
  wake(waiting_.filedUnder(api::canonicalName(node), kNewest));
}

void CsrTriggers::wake(const Strings& names) {
  for (const std::string& name : names) {
    if (const Csr* csr = pendingCsr(name)) due_(*csr);
  }
}

Task<runtime::Next> CsrTriggers::onTimer(std::string name) {
  if (name != kReleaseTables) {
    if (waiting_.contains(name)) wake({name});
  } else if (waiting_.anyWaits()) {
    co_return runtime::Next::againIn(kKeepTablesFor);
  } else {
    onDemand_.clear();
  }
  co_return runtime::Next::done();
}

}  // namespace ccmigrate::reconcilers
