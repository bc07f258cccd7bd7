#include "reconcilers/approver/csr_reconciler.h"

#include "controller/policy/approval/rules.h"
#include "reconcilers/approver/evidence.h"

namespace ccmigrate::reconcilers {
namespace {

using api::Csr;
using policy::Action;
using Outcome = runtime::WriteResult::Outcome;

constexpr size_t kMostParallelJoins = 4;
constexpr size_t kParallelLookUps = 16;
// The Machine watch can lag the CSR watch, and a wait that ends by itself at once is no news.
constexpr Duration kWaitBeforeEvent = 1s;
// By then the cache has shown the approval, or the claim has long lapsed.
constexpr Duration kRememberClaimsFor = 1h;
// Once neither a Machine nor a Node has the name, only a write in flight needs its claim.
constexpr Duration kRememberGoneHostsFor = 1min;

Ticket ticketOf(const Csr& csr) { return {csr.meta.created, csr.meta.name}; }

}  // namespace

CsrReconciler::CsrReconciler(const Context& context, const policy::ApprovalIndex& index)
    : context_(context),
      index_(index),
      log_(context),
      events_(context.clock),
      serving_("csr", context.clock, context.metrics),
      joins_("csr-join", context.clock, context.metrics),
      lookUps_("csr-lookup", context.clock, context.metrics),
      triggers_(context, std::bind_front(&CsrReconciler::enqueue, this)) {}

Task<void> CsrReconciler::run(size_t parallelWrites) {
  co_await triggers_.untilListed();
  const Turns::Serve fromCache = std::bind_front(&CsrReconciler::reconcile, this, Network::Avoid);
  const Turns::Serve lookingUp = std::bind_front(&CsrReconciler::reconcile, this, Network::Use);
  TaskGroup tasks;
  tasks.spawn(serving_.run(parallelWrites, fromCache));
  tasks.spawn(joins_.run(std::min(parallelWrites, kMostParallelJoins), fromCache));
  tasks.spawn(lookUps_.run(kParallelLookUps, lookingUp));
  tasks.spawn(triggers_.run());
  co_await tasks.join();
}

void CsrReconciler::enqueue(const Csr& csr) {
  (csr.signer == Csr::Signer::Serving ? serving_ : joins_).add(policy::nodeOf(csr), ticketOf(csr));
}

void CsrReconciler::judge(Case& judged) const {
  const auto settings = context_.settings.get();
  judged.verdict =
      policy::judge(judged.csr, {context_.snapshot, index_, settings->approval,
                                 context_.clock.wallNow(), &claims_, &judged.observed});
}

bool CsrReconciler::leadsToWrite(const policy::Verdict& verdict) const {
  return verdict.action() == Action::Approve ||
         (verdict.action() == Action::Deny && context_.settings.get()->approval.writeDenied);
}

Task<bool> CsrReconciler::reconcile(Network network, std::string name, Instant started) {
  const Csr* cached = triggers_.pendingCsr(name);
  if (cached == nullptr) co_return true;
  Case judged{*cached, started};
  judge(judged);
  if (!judged.csr.request.kept() && judged.verdict.action() != Action::Ignore) {
    const bool pending = co_await readWhole(judged);
    if (!pending) co_return true;
  }
  if (network == Network::Use && needsNetwork(judged.verdict)) {
    std::string roots(policy::kubeletRoots(context_.snapshot));
    Task<policy::Observations> look = observe(context_.prober, judged.verdict, std::move(roots));
    judged.observed = co_await std::move(look);
    judge(judged);
  }
  if (judged.csr.hasExtras && !judged.stored.exists() && leadsToWrite(judged.verdict)) {
    const bool pending = co_await readWhole(judged);
    if (!pending) co_return true;
  }
  if (!leadsToWrite(judged.verdict)) {
    leavePending(judged);
  } else if (judged.csr.signer == Csr::Signer::Client &&
             judged.verdict.action() == Action::Approve) {
    co_return co_await approveJoin(judged);
  } else {
    const runtime::WriteResult result = co_await send(judged);
    const bool concluded = conclude(judged, result);
    if (result.outcome != Outcome::DryRun) co_return concluded;
  }
  // Nothing above has waited, and a flood must not keep the event loop from other work.
  co_await context_.clock.sleep(0s);
  co_return true;
}

Task<bool> CsrReconciler::readWhole(Case& judged) {
  auto stored = co_await context_.cluster.client.get(api::kCsrs.path({}, judged.csr.meta.name));
  if (!stored) co_return false;
  Csr current = api::decodeObject<Csr>(*stored);
  // A new CSR of the same name gets a turn of its own.
  if (current.state != Csr::State::Pending || current.meta.uid != judged.csr.meta.uid) {
    co_return false;
  }
  judged.csr = std::move(current);
  judged.stored = std::move(*stored);
  judge(judged);
  co_return true;
}

Task<runtime::WriteResult> CsrReconciler::send(const Case& judged) {
  triggers_.forget(judged.csr.meta.name);
  return context_.cluster.writer.write(decisionWrite(judged.csr, judged.verdict, judged.stored));
}

bool CsrReconciler::conclude(const Case& judged, const runtime::WriteResult& result) {
  const std::string& name = judged.csr.meta.name;
  if (result.outcome == Outcome::Conflict) return false;
  if (result.outcome == Outcome::NotFound) return true;
  result.require(fmt::format("{} CSR {}", policy::nameOf(judged.verdict.action()), name));
  log_.record(judged.csr, judged.verdict, judged.started);
  if (judged.verdict.action() == Action::Deny && events_.allows(judged.csr)) {
    context_.events.record(decisionEvent(judged.csr, judged.verdict));
  }
  return true;
}

Task<bool> CsrReconciler::approveJoin(Case& judged) {
  const std::string node = api::canonicalName(policy::nodeOf(judged.csr));
  triggers_.watchTablesOf(judged.verdict);
  if (judged.verdict.rule == &policy::rules::kFirstJoin) {
    // The Node watch can lag, and a wrong answer here gives away a running node's identity.
    const auto existing = co_await context_.cluster.client.get(api::kNodes.path({}, node));
    judge(judged);
    if (existing || judged.verdict.rule != &policy::rules::kFirstJoin) co_return false;
  }
  // Claimed before the write, whose outcome we may never learn.
  auto earlier = claims_.extract(node);
  claim(node, policy::claimOf(judged.csr, context_.clock.wallNow()));
  const runtime::WriteResult result = co_await send(judged);
  if (!result.done() && result.outcome != Outcome::DryRun && result.outcome != Outcome::Unknown) {
    claims_.erase(node);
    claims_.insert(std::move(earlier));
    triggers_.wakeNode(node);
  }
  co_return conclude(judged, result);
}

void CsrReconciler::claim(const std::string& node, policy::JoinClaim claim) {
  // Sweeping only when they have doubled keeps the cost of a join constant.
  if (claims_.size() > 2 * claimsAfterSweep_) {
    std::erase_if(claims_, [&](const auto& entry) {
      const auto& [name, old] = entry;
      const bool gone = index_.machines.byAddress.find(name).empty() &&
                        context_.snapshot.nodes.find(name) == nullptr;
      return claim.approved - old.approved > (gone ? kRememberGoneHostsFor : kRememberClaimsFor);
    });
    claimsAfterSweep_ = claims_.size();
  }
  claims_.insert_or_assign(node, std::move(claim));
}

void CsrReconciler::leavePending(const Case& judged) {
  const policy::Verdict& verdict = judged.verdict;
  WaitingRoom::Entry* entry = triggers_.await(judged.csr, verdict);
  if (entry == nullptr || verdict.need == policy::Verdict::Need::FirstList) return;
  if (needsNetwork(verdict)) return lookUps_.add(policy::nodeOf(judged.csr), ticketOf(judged.csr));

  const size_t address = std::hash<std::string>()(verdict.address);
  if (entry->rule != verdict.rule || entry->address != address) {
    entry->rule = verdict.rule;
    entry->address = address;
    log_.record(judged.csr, verdict, judged.started);
  }
  if (verdict.action() != Action::Ignore) announce(judged, *entry);
}

void CsrReconciler::announce(const Case& judged, WaitingRoom::Entry& entry) {
  using enum WaitingRoom::Announcement;
  if (entry.announcement == Undecided) entry.announcement = events_.allows(judged.csr) ? Due : Over;
  if (entry.announcement == Over) return;
  const Duration left = entry.since + kWaitBeforeEvent - context_.clock.now();
  if (judged.verdict.action() == Action::Wait && left > 0s) {
    return triggers_.wakeAfter(judged.csr.meta.name, left);
  }
  entry.announcement = Over;
  context_.events.record(decisionEvent(judged.csr, judged.verdict));
}

}  // namespace ccmigrate::reconcilers
