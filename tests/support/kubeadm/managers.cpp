// kube-controller-manager's static pods, the CCM's Deployment, and their elections.

#include <fmt/core.h>

#include "controller/api/core.h"
#include "controller/api/workload.h"
#include "tests/support/kubeadm/world.h"

namespace ccmigrate::testing::kubeadm {
namespace {

constexpr const char* kMigrationLease = "cloud-provider-extraction-migration";

bool mentions(const Strings& arguments, std::string_view text) {
  return join(arguments, " ").find(text) != std::string::npos;
}

bool migratesLeader(const Strings& arguments) {
  return contains(arguments, "--enable-leader-migration") ||
         contains(arguments, "--enable-leader-migration=true");
}

std::string formOf(const Strings& kcm) {
  if (kcm.empty()) return "";
  if (contains(kcm, "--cloud-provider=external")) return "kcm-external";
  if (migratesLeader(kcm)) return "kcm-leader-migration";
  return mentions(kcm, ",-service") ? "kcm-loops-off" : "kcm-original";
}

Json mirrorPod(const World& world, const std::string& host, const Strings& arguments) {
  Json pod = podObject("kube-controller-manager-" + host, host, "");
  merge(pod, Json::parse(R"({"metadata": {"namespace": "kube-system",
    "labels": {"component": "kube-controller-manager"},
    "annotations": {"kubernetes.io/config.mirror": "hash"}}})"));
  const Json container =
      Json::object({{"name", "kube-controller-manager"},
                    {"image", "registry.test/kube-controller-manager:" + world.shape.version},
                    {"command", arguments}});
  pod.child("spec").set("containers", Json::array({container}));
  return pod;
}

// Keeps a Lease, or takes one that has run out, for the first of `candidates`. Returns its holder.
std::string elect(World& world, const std::string& name, const Strings& candidates) {
  if (candidates.empty()) return "";
  const std::string path = api::kLeases.path("kube-system", name);
  const std::optional<Json> found = world.api.find(path);
  api::Lease lease;
  if (found) decode(*found, lease);
  const bool ours = contains(candidates, lease.holder);
  if (!ours && lease.renewed + lease.duration >= world.now) return "";
  if (ours && world.now - lease.renewed < std::min<Duration>(2s, world.shape.leaseDuration / 6)) {
    return lease.holder;
  }
  std::string holder = ours ? lease.holder : candidates.front();
  const Json fields =
      Json::object({{"spec", Json::object({{"holderIdentity", holder},
                                           {"leaseDurationSeconds", world.shape.leaseDuration / 1s},
                                           {"renewTime", formatMicroTime(world.now)}})}});
  found ? world.api.patch(path, fields) : add(world.api, api::kLeases, "kube-system", name, fields);
  return holder;
}

}  // namespace

bool World::cloudNodeRuns() const {
  return !ccm.running.empty() && !mentions(ccm.running, "=-cloud-node") &&
         !contains(ccm.running, "--controllers=*,-cloud-node");
}

void runStaticPods(World& world) {
  std::set<std::string> forms;
  for (auto& [host, pod] : world.kcms) {
    if (!pod.running.empty() && pod.running != pod.wanted) {
      world.api.remove(api::kPods.path("kube-system", "kube-controller-manager-" + host) +
                       "?gracePeriodSeconds=0");
      pod.running.clear();
      pod.startsAt = world.now + world.shape.restart;
    }
    if (pod.running.empty() && world.now >= pod.startsAt) {
      world.api.ensure(api::kPods.path("kube-system"), mirrorPod(world, host, pod.wanted));
      pod.running = pod.wanted;
      pod.identity = fmt::format("{}_{}", host, ++world.identities);
      if (world.hooks.onKcmStart) world.hooks.onKcmStart(host, pod.running);
    }
    forms.insert(formOf(pod.running));
  }
  if (forms.size() == 1 && !forms.contains("") && !forms.contains(world.kcmForm)) {
    world.record.changes.push_back(world.kcmForm = *forms.begin());
  }
}

void runCcm(World& world) {
  Ccm& ccm = world.ccm;
  const std::string path = api::kDeployments.path("kube-system", kKubeadmCcm);
  const std::optional<Json> deployment = world.api.find(path);
  if (!deployment) {
    if (!ccm.uid.empty()) world.record.changes.emplace_back("ccm-removed");
    ccm = {};
    return;
  }
  const api::Meta meta = api::decodeMeta(*deployment);
  if (meta.uid != ccm.uid || meta.generation != ccm.generation) {
    if (ccm.uid.empty()) world.record.changes.emplace_back("ccm-started");
    ccm = {meta.uid, meta.generation, world.now + world.shape.restart};
  }
  const int pods = world.now >= ccm.startsAt && !world.faults.ccmDown ? 1 : 0;
  if (pods == 0) ccm.running.clear();
  if (pods == 1 && ccm.running.empty()) {
    const JsonView pod = (*deployment)["spec"]["template"]["spec"];
    ccm.running = pod["containers"].at(0)["args"].strings();
    ccm.identity = fmt::format("ccm_{}", ++world.identities);
    if (world.cloudNodeRuns() && world.record.changes.back() != "cloud-node") {
      world.record.changes.emplace_back("cloud-node");
      if (world.hooks.onCloudNode) world.hooks.onCloudNode();
    }
  }
  const JsonView status = (*deployment)["status"];
  if (status["observedGeneration"].integer() != meta.generation ||
      status["availableReplicas"].integer().value_or(0) != pods) {
    world.api.patchStatus(path, Json::object({{"observedGeneration", meta.generation},
                                              {"replicas", 1},
                                              {"updatedReplicas", 1},
                                              {"readyReplicas", pods},
                                              {"availableReplicas", pods}}));
  }
}

// Only a manager that leads asks for the Lease of Leader Migration.
void runElections(World& world) {
  Strings kcms;
  for (const auto& [host, pod] : world.kcms) {
    if (!pod.running.empty() && world.shape.playsKcm) kcms.push_back(pod.identity);
  }
  const std::string leader = elect(world, "kube-controller-manager", kcms);
  const Ccm& ccm = world.ccm;
  const bool ccmLeads =
      !ccm.running.empty() && !elect(world, "cloud-controller-manager", {ccm.identity}).empty();

  Strings migrating;
  for (const auto& [host, pod] : world.kcms) {
    if (pod.identity == leader && migratesLeader(pod.running)) migrating.push_back(leader);
    const std::string form = formOf(pod.running);
    const bool guarded = form == "kcm-leader-migration" && migratesLeader(ccm.running);
    if (ccmLeads && !guarded && (form == "kcm-original" || form == "kcm-leader-migration")) {
      world.record.violations.insert("two managers run the cloud loops");
    }
  }
  if (ccmLeads && migratesLeader(ccm.running) && !world.faults.ccmLacksMigrationLease) {
    migrating.push_back(ccm.identity);
  }
  elect(world, kMigrationLease, migrating);
}

}  // namespace ccmigrate::testing::kubeadm
