#include "controller/policy/migration/kubernetes/owners.h"

#include <fmt/core.h>

namespace ccmigrate::policy {
namespace {

// In 1.21 it is alpha, and has no default configuration.
constexpr Release kLeaderMigrationFrom{1, 22};
constexpr std::string_view kCcm = "cloud-controller-manager";
constexpr std::string_view kKcm = "kube-controller-manager";

bool elects(const Manager& manager) { return manager.flags.isOn("leader-elect", true); }

// The flag does nothing without an election.
bool migratesLeader(const Manager& manager) {
  return elects(manager) && manager.flags.isOn("enable-leader-migration");
}

std::string leaseOf(const Manager& manager, std::string_view usualName) {
  return fmt::format(
      "{}/{}", manager.flags.value("leader-elect-resource-namespace").value_or("kube-system"),
      manager.flags.value("leader-elect-resource-name").value_or(std::string(usualName)));
}

std::string migrationLease() { return fmt::format("kube-system/{}", kMigrationLease); }

bool runsLoop(const Manager& manager, std::string_view loop) {
  return manager.flags.runsController(loop) &&
         (loop != "route" || manager.flags.isOn("configure-cloud-routes", true));
}

Strings loopsOfKcm(const Manager& kcm) {
  Strings loops;
  for (const auto loop : kCloudLoops) {
    const bool applies = loop != "route" || kcm.flags.isOn("allocate-node-cidrs");
    if (runsInTree(kcm.flags) && applies && runsLoop(kcm, loop)) loops.emplace_back(loop);
  }
  return loops;
}

Concern twoOwners(std::string_view first, std::string_view second, const Strings& loops) {
  return {.id = "two-owners",
          .message = fmt::format("two managers own the cloud loops: {} and {} both run {}", first,
                                 second, join(loops)),
          .remedy =
              "They would undo each other's load balancers and routes. Stop one, turn those "
              "controllers off in one, or give both --enable-leader-migration.",
          .acceptable = false};
}

Concern aboutCcm(std::string id, std::string message) {
  return {.id = std::move(id),
          .message = std::move(message),
          .remedy =
              "See the CCM's pods and their logs. To apply corrected manifests: "
              "ccmigrate step --ccm PATH."};
}

Concern aboutKcm(std::string id, std::string message) {
  return {.id = std::move(id),
          .message = std::move(message),
          .remedy =
              "See `kubectl -n kube-system logs -l component=kube-controller-manager`, and "
              "the kubelet's log if a pod is missing."};
}

}  // namespace

bool isCloudNodeManager(const api::PodSpec& pod) {
  return std::ranges::any_of(pod.containers, [](const api::Container& container) {
    return container.image.find("cloud-node-manager") != std::string::npos;
  });
}

Owners::Owners(const api::Snapshot& snapshot, const api::Table<api::Lease>& leases)
    : snapshot_(snapshot),
      leases_(leases),
      kcms_(kubeControllerManagers(snapshot)),
      ccms_(cloudControllerManagers(snapshot)) {
  std::erase_if(ccms_, [&](const Manager& ccm) {
    const api::Workload* workload = workloadOf(ccm);
    return ccm.kind == "Deployment" && workload != nullptr && workload->desired == 0 &&
           workload->existing == 0;
  });
  for (const auto& [key, daemonSet] : snapshot.daemonSets.objects) {
    if (isCloudNodeManager(daemonSet.pod)) nodeManagers_.push_back(key);
  }
}

const api::Workload* Owners::workloadOf(const Manager& manager) const {
  if (manager.kind == "Pod") return nullptr;
  const auto& table = manager.kind == "Deployment" ? snapshot_.deployments : snapshot_.daemonSets;
  return table.find(manager.meta.key());
}

bool Owners::isReady(const Manager& pod) const {
  const api::Pod* found = snapshot_.staticPods.find(pod.meta.key());
  return found != nullptr && found->ready;
}

// A kubelet is never newer than the control plane, so it stands in for an image without a tag.
std::optional<Release> Owners::releaseOf(const Manager& kcm) const {
  const std::string image = kcm.container.image.substr(0, kcm.container.image.find('@'));
  if (const auto tagged = Release::parse(image.substr(image.rfind(':') + 1))) return tagged;
  const api::Node* node = snapshot_.nodes.find(kcm.pod.nodeName);
  return node != nullptr ? Release::parse(node->kubeletVersion) : std::nullopt;
}

std::string Owners::holderOf(std::string_view key, WallTime now) const {
  const api::Lease* lease = leases_.find(key);
  return lease != nullptr && lease->renewed + lease->duration >= now ? lease->holder : "";
}

bool Owners::ccmLeaseIsHeld(WallTime now) const {
  return !holderOf(fmt::format("kube-system/{}", kCcm), now).empty();
}

bool Owners::cloudNodeIsOn() const {
  return !nodeManagers_.empty() || std::ranges::any_of(ccms_, [](const Manager& ccm) {
    return ccm.flags.runsController("cloud-node");
  });
}

bool Owners::canRestore(const api::ManagerPlan& plan) const {
  const std::string provider = Flags(plan.flags).value("cloud-provider").value_or("");
  const auto removed = inTreeRemovedIn(cloudOfProvider(provider));
  return !removed ||
         std::ranges::none_of(kcms_, [&](const Manager& kcm) { return releaseOf(kcm) >= removed; });
}

api::ManagerPlan Owners::plan() const {
  api::ManagerPlan plan{.leaderMigration = true, .ccmBefore = !ccms_.empty()};
  for (const Manager& kcm : kcms_) {
    plan.hosts.push_back(kcm.pod.nodeName);
    if (!runsInTree(Flags(plan.flags))) plan.flags = migratedFlagsOf(kcm.flags);
    const std::string gates = kcm.flags.value("feature-gates").value_or("");
    // A configuration file, which cannot be read from here, may name another Lease.
    plan.leaderMigration = plan.leaderMigration && elects(kcm) &&
                           releaseOf(kcm) >= kLeaderMigrationFrom &&
                           !kcm.flags.value("leader-migration-config") &&
                           !contains(split(gates, ','), "ControllerManagerLeaderMigration=false");
  }
  plan.leaderMigration = plan.leaderMigration && runsInTree(Flags(plan.flags));
  plan.inTreeVolumes = std::ranges::any_of(snapshot_.volumes.objects, [](const auto& volume) {
    return !volume.second.inTreePlugin.empty();
  });
  return plan;
}

Concerns Owners::rivals(WallTime now) const {
  const auto alsoIn = [](const Manager& ccm, Strings loops) {
    std::erase_if(loops, [&](const std::string& loop) { return !runsLoop(ccm, loop); });
    return loops;
  };
  for (const Manager& kcm : kcms_) {
    const Strings loops = loopsOfKcm(kcm);
    if (ccms_.empty() && !loops.empty() && !migratesLeader(kcm) && ccmLeaseIsHeld(now)) {
      return {twoOwners(kcm.object(), fmt::format("the holder of Lease {}", kCcm), loops)};
    }
    for (const Manager& ccm : ccms_) {
      const Strings shared = alsoIn(ccm, loops);
      if (shared.empty() || (migratesLeader(kcm) && migratesLeader(ccm))) continue;
      return {twoOwners(kcm.object(), ccm.object(), shared)};
    }
  }
  for (size_t i = 1; i < ccms_.size(); ++i) {
    const Manager &one = ccms_.front(), &other = ccms_[i];
    const Strings shared = alsoIn(one, alsoIn(other, {kCloudLoops.begin(), kCloudLoops.end()}));
    const bool oneLeads =
        elects(one) && elects(other) && leaseOf(one, kCcm) == leaseOf(other, kCcm);
    if (!shared.empty() && !oneLeads) return {twoOwners(one.object(), other.object(), shared)};
  }
  return {};
}

Concerns Owners::idleKcm(const api::ManagerPlan& plan, WallTime now) const {
  for (const std::string& host : plan.hosts) {
    const bool runs = std::ranges::any_of(
        kcms_, [&](const Manager& kcm) { return kcm.pod.nodeName == host && isReady(kcm); });
    if (runs || snapshot_.nodes.find(host) == nullptr) continue;
    return {aboutKcm("kcm-down:" + host, fmt::format("{} is not ready on {}", kKcm, host))};
  }
  if (kcms_.empty()) return {aboutKcm("kcm-down", fmt::format("{} has no pod", kKcm))};
  const Manager& first = kcms_.front();
  if (!elects(first)) return {};

  const std::string key = leaseOf(first, kKcm);
  const std::string leader = holderOf(key, now);
  // An identity is HOST_UUID. A Lease that is older than the pod there is its predecessor's.
  const bool outdated = !leader.empty() && std::ranges::any_of(kcms_, [&](const Manager& kcm) {
    return leader.starts_with(kcm.pod.nodeName + "_") &&
           leases_.find(key)->renewed < kcm.meta.created + 1s;
  });
  if (leader.empty() || outdated) {
    return {aboutKcm("kcm-leaderless", fmt::format("no {} holds and renews Lease {}", kKcm, key))};
  }
  if (plan.leaderMigration && migratesLeader(first) && ccms_.empty() &&
      holderOf(migrationLease(), now) != leader) {
    return {{.id = "migration-lease",
             .message = fmt::format("{} does not hold Lease {}, so nothing runs the cloud loops",
                                    kKcm, migrationLease()),
             .remedy = "See that the user system:kube-controller-manager may get and update it."}};
  }
  return {};
}

Concerns Owners::idleCcm(bool ownsLoops, WallTime now) const {
  if (ccms_.empty()) return {aboutCcm("ccm-down", "there is no cloud controller manager")};
  const Manager& ccm = ccms_.front();
  const api::Workload* workload = workloadOf(ccm);
  if (workload != nullptr ? workload->available == 0 : !isReady(ccm)) {
    return {aboutCcm("ccm-down", ccm.object() + " has no available pod")};
  }
  if (!elects(ccm)) return {};
  const std::string leader = holderOf(leaseOf(ccm, kCcm), now);
  if (leader.empty()) {
    return {aboutCcm("ccm-leaderless", fmt::format("no pod of {} holds and renews Lease {}",
                                                   ccm.object(), leaseOf(ccm, kCcm)))};
  }
  if (ownsLoops && migratesLeader(ccm) && holderOf(migrationLease(), now) != leader) {
    return {aboutCcm("migration-lease",
                     fmt::format("{} does not hold Lease {}, so nothing runs the cloud loops",
                                 ccm.object(), migrationLease()))};
  }
  return {};
}

Concerns Owners::ccmRollouts() const {
  std::vector<const api::Workload*> workloads;
  workloads.reserve(ccms_.size());
  for (const Manager& ccm : ccms_) workloads.push_back(workloadOf(ccm));
  for (const std::string& key : nodeManagers_) workloads.push_back(snapshot_.daemonSets.find(key));
  Concerns concerns;
  for (const api::Workload* workload : workloads) {
    if (workload == nullptr || workload->rolledOut()) continue;
    const std::string key = workload->meta.key();
    concerns.push_back(aboutCcm("ccm-rollout:" + key, key + " has not rolled out"));
  }
  return concerns;
}

}  // namespace ccmigrate::policy
