#include "controller/policy/migration/kubernetes/drain.h"

#include <fmt/core.h>

namespace ccmigrate::policy {
namespace {

using api::Tenant;

bool hasDaemonSet(const Tenant& pod, const DrainFacts& facts) {
  return pod.ofDaemonSet && facts.daemonSets.find(pod.meta.ns + "/" + pod.controller) != nullptr;
}

bool stays(const Tenant& pod, const api::Node& node, const DrainFacts& facts) {
  if (pod.mirror) return true;
  if (pod.finished) return false;
  // On a single control-plane node the operator would have nowhere to go, and nobody to uncordon.
  const bool isOperator = node.isControlPlane() && pod.meta.ns == "ccmigrate" &&
                          lookUp(pod.labels, "app.kubernetes.io/name") == "ccmigrate";
  // kubectl lists the pods once, so it does not chase those that come back to a cordoned node.
  const auto released = parseTime(lookUp(node.ownAnnotations, api::kReleasedAtAnnotation));
  const bool cameBack = pod.toleratesCordon && released && pod.meta.created > *released;
  return isOperator || cameBack || hasDaemonSet(pod, facts);
}

// Empty when an eviction costs nothing.
std::string_view lossOf(const Tenant& pod) {
  if (pod.finished || pod.meta.deleting) return "";
  if (pod.controller.empty() || pod.ofDaemonSet) return "has no controller to replace it";
  return pod.hasEmptyDir ? "would lose the data in its emptyDir volume" : "";
}

// Only spares the API server requests that it would refuse: it enforces the budgets itself.
const api::Budget* exhaustedBudgetOf(const Tenant& pod, const api::Table<api::Budget>& budgets) {
  if (!pod.ready) return nullptr;
  for (auto each = budgets.objects.lower_bound(pod.meta.ns + "/");
       each != budgets.objects.end() && each->second.meta.ns == pod.meta.ns; ++each) {
    if (each->second.exhausted && each->second.selector.matches(pod.labels)) return &each->second;
  }
  return nullptr;
}

}  // namespace

Drain planDrain(const api::Node& node, const DrainFacts& facts) {
  Drain drain;
  for (const auto& [key, pod] : facts.pods.objects) {
    if (stays(pod, node, facts)) continue;
    drain.remaining.push_back(key);
    const std::string id = fmt::format("pod-loss:{}:{}", pod.meta.ns, pod.meta.name);
    if (const auto loss = lossOf(pod); !loss.empty() && !isAccepted(facts.accepted, id)) {
      drain.losses.push_back(
          {.id = id,
           .message = fmt::format("pod {} on node {} {}", key, node.meta.name, loss),
           .remedy = "Save what it holds, and move or delete it. Accepting it has it evicted."});
    }
    if (pod.meta.deleting) continue;
    const api::Budget* budget = exhaustedBudgetOf(pod, facts.budgets);
    if (budget == nullptr) {
      drain.evictions.push_back(pod.meta);
    } else if (!contains(drain.budgets, budget->meta.key())) {
      drain.budgets.push_back(budget->meta.key());
    }
  }
  if (!drain.losses.empty()) drain.evictions.clear();
  return drain;
}

}  // namespace ccmigrate::policy
