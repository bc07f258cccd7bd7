#include "reconcilers/approver/link_reconciler.h"

#include "controller/base/log.h"

namespace ccmigrate::reconcilers {
namespace {

using api::Machine;
using runtime::Next;
using Outcome = runtime::WriteResult::Outcome;

constexpr size_t kWorkers = 8;
// Machines come in waves, and listing the Nodes again for each would cost more than watching them.
constexpr Duration kKeepNodesFor = 10min;
// What ends an ambiguity can be several objects away from the Machine.
constexpr Duration kRecheckAmbiguity = 30s;
// The queue's key for that check. No Machine has it.
constexpr const char* kReleaseNodes = "release-nodes";

// A Machine and its mirror may share a namespace and a name.
std::string keyOf(const Machine& machine) {
  return (machine.api == Machine::Api::OpenShift ? "o/" : "c/") + machine.meta.key();
}

runtime::Write linkWrite(const Machine& machine, const api::Meta& node) {
  api::Resource resource =
      machine.api == Machine::Api::OpenShift ? api::kOpenShiftMachines : api::kClusterApiMachines;
  if (machine.api == Machine::Api::ClusterApiV1Beta1) resource.version = resource.olderVersion;
  Json reference = Json::object({{"name", node.name}});
  if (machine.api != Machine::Api::ClusterApiV1Beta2) {
    reference.set("kind", "Node");
    reference.set("uid", node.uid);
  }
  Json patch = Json::object({{"status", Json::object({{"nodeRef", reference}})}});
  return runtime::Write::guardedPatch(resource, machine.meta, std::move(patch), "/status");
}

}  // namespace

LinkReconciler::LinkReconciler(const Context& context, const policy::MachineIndex& machines)
    : context_(context),
      machines_(machines),
      metrics_(context.metrics),
      queue_("link", context.clock, context.metrics) {
  for (auto* table : {&context.snapshot.openShiftMachines, &context.snapshot.clusterApiMachines}) {
    subscriptions_.push_back(context.management.caches.watch(
        *table, std::bind_front(&LinkReconciler::onMachine, this), [this] { wakeAll(); }));
  }
  subscriptions_.push_back(context.cluster.caches.watch(
      context.snapshot.infrastructure, [this](const auto*, const auto*) { wakeAll(); },
      [this] { wakeAll(); }));
  subscriptions_.push_back(context.settings.onChange([this] { wakeAll(); }));
}

LinkReconciler::~LinkReconciler() { metrics_.unlinked.Set(0); }

Task<void> LinkReconciler::run() {
  return queue_.run(kWorkers, std::bind_front(&LinkReconciler::reconcile, this));
}

void LinkReconciler::onMachine(const Machine* before, const Machine* after) {
  index_.unlinked.update(before, after);
  const std::string key = keyOf(after != nullptr ? *after : *before);
  // Our write was guarded, so the next state that we see either has the link or has ruled it out.
  if (!context_.management.writer.dryRun() || after == nullptr) dropClaim(key);
  if (after != nullptr && policy::awaitsLink(*after)) {
    unlinked_.try_emplace(key);
    queue_.add(key);
  } else if (unlinked_.erase(key) > 0) {
    dropClaim(key);
    if (unlinked_.empty()) queue_.addAfter(kReleaseNodes, kKeepNodesFor);
  }
  metrics_.unlinked.Set(static_cast<double>(unlinked_.size()));
  if (before == nullptr || unlinked_.empty()) return;
  for (const api::Node* node : index_.nodesNear(*before)) wakeNear(*node);
}

void LinkReconciler::onNode(const api::Node* before, const api::Node* after) {
  if (before != nullptr && after != nullptr && before->providerId == after->providerId &&
      before->addresses == after->addresses) {
    return;
  }
  index_.nodes.update(before, after);
  if (before != nullptr) wakeNear(*before);
  if (after != nullptr) wakeNear(*after);
}

void LinkReconciler::wakeNear(const api::Node& node) {
  for (const Machine* machine : index_.unlinkedNear(node)) queue_.add(keyOf(*machine));
}

void LinkReconciler::wakeAll() {
  for (const auto& [key, ambiguity] : unlinked_) queue_.add(key);
}

void LinkReconciler::watchNodes() {
  if (nodes_) return;
  nodes_ = context_.cluster.caches.watch(context_.snapshot.nodes,
                                         std::bind_front(&LinkReconciler::onNode, this),
                                         [this] { wakeAll(); });
}

void LinkReconciler::releaseNodesIfIdle() {
  if (!unlinked_.empty()) return;
  nodes_.reset();
  index_ = {};
}

const Machine* LinkReconciler::find(std::string_view key) const {
  const api::Snapshot& snapshot = context_.snapshot;
  return (key.starts_with('o') ? snapshot.openShiftMachines : snapshot.clusterApiMachines)
      .find(key.substr(2));
}

void LinkReconciler::dropClaim(const std::string& key) {
  if (const auto claim = claims_.extract(key)) claimedNodes_.erase({claim.mapped().node, key});
}

bool LinkReconciler::claimed(const std::string& node, const Machine& machine) const {
  const auto claim = claimedNodes_.lower_bound({node, ""});
  return claim != claimedNodes_.end() && claim->first == node &&
         !policy::sameMachine(*find(claim->second), machine);
}

Task<Next> LinkReconciler::reconcile(std::string key) {
  if (key == kReleaseNodes) releaseNodesIfIdle();
  const bool written = claims_.contains(key) && claims_.at(key).written;
  if (!unlinked_.contains(key) || written) co_return Next::done();
  watchNodes();
  const api::Snapshot& snapshot = context_.snapshot;
  if (!snapshot.nodes.complete() || !snapshot.openShiftMachines.complete() ||
      !snapshot.clusterApiMachines.complete() || !snapshot.infrastructure.complete()) {
    co_return Next::done();
  }
  const Machine& machine = *find(key);
  const auto settings = context_.settings.get();
  const policy::Link link =
      policy::findLink(machine, {snapshot, machines_, index_, settings->approval});
  dropClaim(key);
  const bool news = std::exchange(unlinked_[key], link.ambiguity) != link.ambiguity;
  if (!link.ambiguity.empty()) {
    if (news) {
      log::warning("cannot link a Machine",
                   {{"machine", machine.meta.key()}, {"cause", link.ambiguity}});
    }
    co_return Next::againIn(kRecheckAmbiguity);
  }
  if (link.node == nullptr) co_return Next::done();
  if (claimed(link.node->meta.name, machine)) co_return Next::againIn(1s);
  Task<Next> linking = write(machine, link.node->meta, link.match);
  co_return co_await std::move(linking);
}

Task<Next> LinkReconciler::write(Machine machine, api::Meta node, policy::Match match) {
  const std::string key = keyOf(machine);
  claims_[key] = {node.name};
  claimedNodes_.emplace(node.name, key);
  runtime::Write patch = linkWrite(machine, node);
  const runtime::WriteResult result = co_await context_.management.writer.write(std::move(patch));
  // The claim outlasts a failure too: a conflict can be with our own write, whose answer was lost.
  if (const auto claim = claims_.find(key); claim != claims_.end()) {
    claim->second.written = result.done() || result.outcome == Outcome::DryRun;
  }
  if (result.outcome == Outcome::Conflict || result.outcome == Outcome::NotFound) {
    co_return Next::retry();
  }
  result.require("link " + policy::describe(machine));
  const std::string by(policy::nameOf(match));
  metrics_.links.Add({{"match", by}}).Increment();
  log::info(result.done() ? "linked a Machine" : "would link a Machine",
            {{"machine", machine.meta.key()}, {"node", node.name}, {"match", by}});
  co_return Next::done();
}

}  // namespace ccmigrate::reconcilers
