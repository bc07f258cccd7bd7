// Choosing, releasing and following batches of nodes.

#include <fmt/core.h>

#include "controller/policy/migration/pass.h"

namespace ccmigrate::policy {
namespace {

// The gates are asked again after this many, so that a large batch can be stopped part-way.
constexpr size_t kMostReleasesAtOnce = 16;

}  // namespace

// Not even by force does a node go before the last change to the control plane.
bool Pass::nodesMayGo() const {
  return status_.phase >= Phase::Handover &&
         status_.stage + 1 >= std::ssize(driver_.stages(situation_));
}

bool Pass::leftOut(const std::string& name) const { return contains(spec_.accept, stuckId(name)); }

bool Pass::mayGo(const std::string& name) const {
  return rollout_->stateOf(name) == NodeState::Waiting && !leftOut(name) &&
         !memory_.gates.leaving(*facts_.snapshot.nodes.find(name));
}

NodeState Pass::stateInBatch(const std::string& name) const {
  const api::Node* node = facts_.snapshot.nodes.find(name);
  if (node == nullptr || leftOut(name) || memory_.gates.leaving(*node)) return NodeState::Apart;
  const NodeState state = rollout_->stateOf(name);
  return state == NodeState::Switched && !isInService(*node) ? NodeState::Updating : state;
}

void Pass::followBatch() {
  const NameSet known(status_.batch.begin(), status_.batch.end());
  for (const std::string& name : rollout_->updating()) {
    if (status_.batch.size() >= kMostNodesInBatch) break;
    if (known.contains(name) || stateInBatch(name) != NodeState::Updating) continue;
    if (status_.batch.empty()) status_.waitingSince = facts_.wallNow;
    status_.batch.push_back(name);
    journal_.record(Kind::Noticed, name,
                    fmt::format("node {} is being updated outside a step; it is waited for", name));
  }

  std::map<std::string, NodeState> states;
  for (const std::string& name : status_.batch) {
    const NodeState state = states[name] = stateInBatch(name);
    const auto seen = memory_.batch.find(name);
    const NodeState before = seen == memory_.batch.end() ? NodeState::Waiting : seen->second;
    if (state != before && state != NodeState::Updating) memory_.changeEnded = facts_.now;
    if (name == status_.forced && state != NodeState::Waiting) status_.forced.clear();
    if (state != NodeState::Updating) continue;

    const NodeDelay delay = driver_.delayOf(*facts_.snapshot.nodes.find(name));
    Concern concern{.id = stuckId(name),
                    .message = fmt::format("node {} {}", name, delay.cause),
                    .remedy = delay.remedy + " Accepting it leaves the node out of the migration."};
    (delay.failed ? concerns_ : batchWork_.awaited).push_back(std::move(concern));
  }
  memory_.batch = std::move(states);
  await(batchWork_);
  checkPick();
}

// The node that the administrator has named for the next step.
std::string Pass::pick() const {
  return spec_.allow.step == status_.step + 1 ? spec_.allow.node : "";
}

// etcd survives the loss of one member, not of two.
std::string Pass::controlPlaneDownBeside(const std::string& name) const {
  if (!rollout_->controlPlane().contains(name)) return "";
  for (const std::string& other : rollout_->controlPlane()) {
    if (other == name) continue;
    if (rollout_->stateOf(other) == NodeState::Updating ||
        facts_.snapshot.nodes.find(other)->ready != api::Truth::True) {
      return other;
    }
  }
  return "";
}

void Pass::checkPick() {
  const auto refuse = [&](std::string message, std::string remedy) {
    concerns_.push_back({.id = "pick",
                         .message = std::move(message),
                         .remedy = std::move(remedy),
                         .acceptable = false});
  };
  const std::string picked = pick();
  const bool workersWait = std::ranges::any_of(
      rollout_->waitingWorkers(), [&](const std::string& name) { return mayGo(name); });
  if (!picked.empty() && !nodesMayGo()) {
    return refuse(
        fmt::format("node {} was picked, but the control plane is not switched yet", picked),
        "Run `ccmigrate step` again, without a node.");
  }
  if (!picked.empty() && !mayGo(picked)) {
    return refuse(fmt::format("node {} was picked, but is not waiting to be switched", picked),
                  "Run `ccmigrate step` again, with another node or with none.");
  }
  if (!spec_.allow.force && workersWait && rollout_->controlPlane().contains(picked)) {
    return refuse(fmt::format("node {} was picked, but the control plane goes last", picked),
                  "Run `ccmigrate step` again, with another node or with --force.");
  }

  const bool choosing = status_.phase == Phase::Nodes && status_.batch.empty() && !workersWait;
  Strings next = choosing ? nextBatch() : status_.batch;
  if (spec_.allow.force && !picked.empty()) next = {picked};
  for (const std::string& name : next) {
    const std::string down = mayGo(name) ? controlPlaneDownBeside(name) : "";
    if (down.empty()) continue;
    return refuse(fmt::format("control-plane node {} cannot go while {} is down", name, down),
                  fmt::format("Bring {} back first, or etcd may lose its quorum.", down));
  }
}

Disturbance Pass::disturbance() const {
  Disturbance expected{.accepted = spec_.accept, .enough = kMostCausesCounted};
  if (rollout_ == nullptr) {
    expected.rebooting.insert(status_.batch.begin(), status_.batch.end());
    return expected;
  }
  if (begun_) expected.rebooting = rollout_->updating();
  for (const std::string& name : status_.batch) {
    const NodeState state = stateInBatch(name);
    if (state == NodeState::Updating) expected.rebooting.insert(name);
    if (state != NodeState::Updating && state != NodeState::Switched) continue;
    expected.batch.insert(name);
    // etcd and the API server stay Degraded for some minutes after their node is back.
    if (state == NodeState::Updating || rollout_->controlPlane().contains(name)) {
      expected.degradedFor = spec_.deadline;
    }
  }
  return expected;
}

size_t Pass::batchSize() const {
  return spec_.batchSize.of(static_cast<size_t>(status_.nodes.total));
}

Strings Pass::nextBatch() const {
  if (const std::string picked = pick(); mayGo(picked)) return {picked};
  const size_t size = std::min(batchSize(), kMostNodesInBatch);
  Strings batch;
  for (const std::string& name : rollout_->waitingWorkers()) {
    if (batch.size() == size) break;
    if (mayGo(name)) batch.push_back(name);
  }
  if (!batch.empty()) return batch;
  for (const std::string& name : rollout_->controlPlane()) {
    if (mayGo(name)) return {name};
  }
  return {};
}

void Pass::force() {
  if (spec_.paused || !nodesMayGo()) return;
  const std::string picked = pick();
  const std::string down = controlPlaneDownBeside(picked);
  const bool secondOfControlPlane = !down.empty() && stateInBatch(down) == NodeState::Updating;
  if (spec_.allow.force && mayGo(picked) && !secondOfControlPlane) {
    // Those that were not released yet go back in line: only this node was asked for.
    std::erase_if(status_.batch, [&](const std::string& name) { return mayGo(name); });
    status_.batch.push_back(picked);
    status_.forced = picked;
    startStep("switch " + picked);
    journal_.record(
        Kind::Forced, picked,
        fmt::format("node {} was released by force{}", picked,
                    status_.holds.empty() ? "" : ", despite: " + status_.holds[0].message),
        authorOf("allow"));
  }
  if (mayGo(status_.forced)) act(driver_.release(situation_, {status_.forced}));
}

void Pass::release() {
  Strings waiting;
  size_t updating = 0;
  for (const std::string& name : status_.batch) {
    const NodeState state = stateInBatch(name);
    if (state == NodeState::Waiting) waiting.push_back(name);
    if (state == NodeState::Updating) ++updating;
  }
  // Nodes that others have released use up the batch too, and the control plane goes alone.
  const bool controlPlane = std::ranges::any_of(status_.batch, [&](const std::string& name) {
    return rollout_->controlPlane().contains(name);
  });
  const size_t size = controlPlane ? 1 : batchSize();
  waiting.resize(std::min({waiting.size(), size - std::min(size, updating), kMostReleasesAtOnce}));
  if (waiting.empty()) return;

  waitFor("Waiting", "releasing " + joinSome(waiting));
  Actions actions = driver_.release(situation_, waiting);
  if (!actions.empty()) status_.waitingSince = facts_.wallNow;
  act(std::move(actions));
}

bool Pass::closeBatch() {
  act(driver_.readmit(status_.batch));
  if (decision_.actions.empty()) status_.batch.clear();
  return status_.batch.empty();
}

// Also releases those that still wait: after a restart, or because their target has changed.
bool Pass::batchIsDone() {
  const auto some = [&](NodeState state) {
    return std::ranges::any_of(memory_.batch,
                               [&](const auto& node) { return node.second == state; });
  };
  if (!some(NodeState::Waiting)) return !some(NodeState::Updating);
  if (status_.passedStep == status_.step) {
    // No step is open: others released these nodes, and what is left of them goes back in line.
    std::erase_if(status_.batch, [&](const std::string& name) { return mayGo(name); });
  } else if (allowed(status_.step, "switch " + joinSome(status_.batch, 5)) &&
             healthyFor(spec_.settle)) {
    release();
  }
  return false;
}

}  // namespace ccmigrate::policy
