#include "controller/policy/guard/rollouts.h"

#include <optional>

#include <fmt/core.h>

#include "controller/policy/managers.h"

namespace ccmigrate::policy {
namespace {

using Kind = Rollout::Kind;

// Adds the object's revision. True when it is not the one from before.
bool record(Motion& motion, const Revisions& before, const std::string& object, Revision now) {
  const auto earlier = before.find(object);
  const bool changed = earlier == before.end() || earlier->second.token != now.token;
  motion.revisions.emplace(object, std::move(now));
  return changed;
}

Revision revisionOf(const api::Meta& meta, const api::PodSpec& pod) {
  Strings images;
  for (const api::Container& container : pod.containers) images.push_back(container.image);
  return {fmt::format("{}/{}", meta.uid, meta.generation), join(images)};
}

// On Azure, a DaemonSet of its own writes the nodes' addresses.
bool isCcm(const api::Meta& meta, const api::PodSpec& pod) {
  return !meta.deleting &&
         (meta.name.ends_with("cloud-controller-manager") ||
          meta.name.ends_with("cloud-node-manager") || asCloudControllerManager("", meta, pod));
}

void addWorkloads(Motion& motion, const Revisions& before, const api::Table<api::Workload>& table) {
  for (const auto& [key, each] : table.objects) {
    if (!isCcm(each.meta, each.pod)) continue;
    const std::string object = lowerCase(table.selection.resource.kind) + "/" + key;
    if (!record(motion, before, object, revisionOf(each.meta, each.pod)) || each.rolledOut())
      continue;
    motion.rollouts.push_back({Kind::Ccm, object,
                               each.observedGeneration < each.meta.generation
                                   ? "not begun"
                                   : fmt::format("{} of {} pods updated, {} available",
                                                 each.updated, each.desired, each.available)});
  }
}

void addStaticPods(Motion& motion, const Revisions& before, const api::Table<api::Pod>& pods) {
  for (const auto& [key, pod] : pods.objects) {
    if (!isCcm(pod.meta, pod.spec)) continue;
    if (record(motion, before, "pod/" + key, revisionOf(pod.meta, pod.spec)) && !pod.ready) {
      motion.rollouts.push_back({Kind::Ccm, "pod/" + key, "not ready"});
    }
  }
}

// Worker pools go on rebooting nodes after the ClusterVersion says that an upgrade is complete.
void addPools(Motion& motion, const Revisions& before,
              const api::Table<api::MachineConfigPool>& pools) {
  for (const auto& [name, pool] : pools.objects) {
    const std::string object = "machineconfigpool/" + name;
    const bool changed = record(motion, before, object, {pool.target, pool.target});
    if (!changed || pool.paused || pool.current == pool.target || pool.machineCount == 0) continue;
    const bool seen = pool.observedGeneration >= pool.meta.generation;
    motion.rollouts.push_back(
        {Kind::Pool, object,
         fmt::format("{} of {} nodes updated", seen ? pool.updatedMachineCount : 0,
                     pool.machineCount)});
  }
}

std::string messageIf(const api::Conditions& conditions, std::string_view type, api::Truth status) {
  const api::Condition* condition = findCondition(conditions, type);
  if (condition == nullptr || condition->status != status) return "";
  return shorten(condition->message.empty() ? condition->reason : condition->message, 400);
}

void addUpgrade(Motion& motion, const Revisions& before, const api::ClusterVersion& cluster) {
  const std::string object = "clusterversion/" + cluster.meta.name;
  const std::string token = cluster.version + "/" + cluster.requestedVersion;
  const bool asked = record(motion, before, object, {token, cluster.version}) &&
                     !cluster.requestedVersion.empty() &&
                     cluster.requestedVersion != cluster.version;
  if (asked) {
    motion.rollouts.push_back(
        {Kind::Upgrade, object, "the upgrade to " + cluster.requestedVersion + " has not begun",
         messageIf(cluster.conditions, "ReleaseAccepted", api::Truth::False)});
  } else if (!cluster.settled) {
    const std::string said = messageIf(cluster.conditions, "Progressing", api::Truth::True);
    motion.rollouts.push_back(
        {Kind::Upgrade, object, said.empty() ? "upgrading to " + cluster.version : said});
  }
}

}  // namespace

Motion motionSince(const Revisions& before, const api::Snapshot& snapshot) {
  Motion motion;
  if (const auto* cluster = snapshot.clusterVersion.one()) addUpgrade(motion, before, *cluster);
  addWorkloads(motion, before, snapshot.deployments);
  addWorkloads(motion, before, snapshot.daemonSets);
  addStaticPods(motion, before, snapshot.staticPods);
  addPools(motion, before, snapshot.pools);
  for (const auto& [name, node] : snapshot.nodes.objects) {
    if (node.config.state == "Working" || node.config.current != node.config.desired) {
      motion.rebooting.insert(name);
    }
  }
  return motion;
}

}  // namespace ccmigrate::policy
