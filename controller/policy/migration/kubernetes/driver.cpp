// The control plane of a plain cluster: there, and back again.

#include "controller/policy/migration/kubernetes/driver.h"

#include <fmt/core.h>

namespace ccmigrate::policy {
namespace {

using api::Phase;
using enum KubernetesStage;

// A manager that restarts leads again once the old Lease, of 15 seconds by default, has run out.
constexpr Duration kFailover = 1min;

// A Role of its own: the API server restores the built-in one whenever it starts.
constexpr std::string_view kGrantLease =
    "First let it take the Lease that guards the cloud loops:\n"
    "    kubectl -n kube-system create role ccmigrate-leader-migration --verb=get,update "
    "--resource=leases.coordination.k8s.io --resource-name=cloud-provider-extraction-migration\n"
    "    kubectl -n kube-system create rolebinding ccmigrate-leader-migration "
    "--role=ccmigrate-leader-migration --user=system:kube-controller-manager\n";

KubernetesStage stageOf(const Situation& situation) {
  return static_cast<KubernetesStage>(situation.status.stage);
}

Concerns patient(Concerns concerns) {
  for (Concern& concern : concerns) concern.patience = kFailover;
  return concerns;
}

Work errand(std::string_view reason, std::string message, std::string remedy) {
  return {.awaited = {{.id = "ccm",
                       .message = std::move(message),
                       .remedy = std::move(remedy),
                       .acceptable = false}},
          .manual = true,
          .errand = std::string(reason)};
}

Work startCcm(const api::ManagerPlan& plan) {
  const std::string leaderMigration = fmt::format(
      " --enable-leader-migration, and the rights to get and update Lease {}", kMigrationLease);
  return errand(kAwaitingCcm, "the cloud controller manager has to be started, without cloud-node",
                "`ccmigrate step` applies the manifests of --ccm with your credentials. To deploy "
                "it yourself, give it --controllers=*,-cloud-node" +
                    (plan.leaderMigration ? leaderMigration : ""));
}

}  // namespace

// Some installers give every node a static pod, such as kube-proxy.
void KubernetesDriver::note(const api::Pod* before, const api::Pod* after) {
  for (const api::Pod* pod : {before, after}) {
    if (pod != nullptr && runsManager(pod->spec)) owners_.reset();
  }
}

// Most changes are to the counts of some application's pods, which Owners does not keep.
void KubernetesDriver::note(const api::Workload* before, const api::Workload* after) {
  for (const api::Workload* workload : {before, after}) {
    if (workload == nullptr) continue;
    if (runsManager(workload->pod) || isCloudNodeManager(workload->pod)) owners_.reset();
  }
}

std::vector<const api::TableState*> KubernetesDriver::tables() const {
  return {&snapshot_.nodes,   &snapshot_.staticPods, &snapshot_.deployments, &snapshot_.daemonSets,
          &snapshot_.volumes, &tables_.leases,       &tables_.kubeadmConfig, &tables_.budgets};
}

// Nothing can fence a person who has been given instructions, so giving them is the beginning.
bool KubernetesDriver::begun(const Situation& situation) const {
  const api::MigrationStatus& status = situation.status;
  const auto phase = status.abortedIn ? status.abortedIn : status.phase;
  return phase >= Phase::Switch && phase <= Phase::Nodes;
}

void KubernetesDriver::remember(api::MigrationStatus& status) const {
  status.managers = owners_->plan();
}

std::vector<Stage> KubernetesDriver::stages(const Situation& situation) const {
  // Under Leader Migration the CCM gets the cloud loops only in the stage after its start.
  return {{"prepare kube-controller-manager", false},
          {"start the cloud controller manager", !situation.status.managers.leaderMigration},
          {"take the cloud provider out of kube-controller-manager", true},
          {"turn cloud-node on, which rewrites every node's addresses", true}};
}

Work KubernetesDriver::editKcm(const Situation& situation, KcmForm form) const {
  FlagChanges changes;
  Strings hosts;
  for (const Manager& kcm : owners_->kcms()) {
    FlagChanges own = changesFor(kcm.flags, form, situation.status.managers, situation.spec.accept);
    if (!own.empty()) hosts.push_back(kcm.pod.nodeName);
    changes.merge(own);
  }
  // A pod that is missing, as while the kubelet replaces it, has shown nothing yet.
  if (changes.empty()) {
    return {.awaited = owners_->idleKcm(situation.status.managers, situation.now)};
  }
  std::string remedy = instructionsFor(changes, tables_.kubeadmConfig.one());
  if (form == KcmForm::Prepared && situation.status.managers.leaderMigration) {
    remedy.insert(0, kGrantLease);
  }
  if (form == KcmForm::External && changes.contains("external-cloud-volume-plugin")) {
    remedy += fmt::format(
        "\nThe volume plugin keeps the in-tree volumes working. If CSI drivers serve them all, "
        "leave it out and run: ccmigrate accept {}",
        kCsiMigration);
  }
  return {.awaited = {{.id = "kcm-flags",
                       .message = fmt::format("kube-controller-manager on {} needs other flags",
                                              joinSome(hosts, 9)),
                       .remedy = std::move(remedy),
                       .acceptable = false}},
          .manual = true};
}

Work KubernetesDriver::makeSwitch(const Situation& situation) const {
  const KubernetesStage stage = stageOf(situation);
  if (stage == PrepareKcm) return editKcm(situation, KcmForm::Prepared);
  if (stage == SwitchKcm) return editKcm(situation, KcmForm::External);
  if (stage == StartCcm) {
    return owners_->ccms().empty() ? startCcm(situation.status.managers) : Work();
  }
  if (owners_->cloudNodeIsOn()) return {};
  return errand(kAwaitingCcm, "the cloud controller manager has to turn cloud-node on",
                "`ccmigrate step` applies the manifests of --ccm as they are written. To do it "
                "yourself, take -cloud-node out of the CCM's --controllers.");
}

Concerns KubernetesDriver::idleManagers(const Situation& situation) const {
  const KubernetesStage stage = stageOf(situation);
  Concerns concerns = owners_->idleKcm(situation.status.managers, situation.now);
  if (stage >= StartCcm) append(concerns, owners_->idleCcm(stage >= SwitchKcm, situation.now));
  return concerns;
}

Work KubernetesDriver::handOver(const Situation& situation) const {
  Work work{.awaited = idleManagers(situation)};
  append(work.awaited, owners_->ccmRollouts());
  return work;
}

// What earlier stages have brought about has to last.
Concerns KubernetesDriver::controlPlaneConcerns(const Situation& situation) const {
  const api::MigrationStatus& status = situation.status;
  const KubernetesStage stage = stageOf(situation);
  const bool cloudNode = owners_->cloudNodeIsOn();
  Concerns concerns;
  if (cloudNode && stage < EnableCloudNode && !status.managers.ccmBefore) {
    concerns.push_back({.id = "cloud-node-early",
                        .message = "cloud-node, which rewrites every node's addresses, was turned "
                                   "on before its step",
                        .remedy = "Give the CCM --controllers=*,-cloud-node."});
  }
  // Nobody is told to take the cloud loops from kube-controller-manager while no CCM could run
  // them.
  if (status.phase == Phase::Switch && stage == SwitchKcm) {
    append(concerns, patient(owners_->idleCcm(false, situation.now)));
  }
  if (status.phase < Phase::Soak) return concerns;
  if (!cloudNode && stage == EnableCloudNode) {
    concerns.push_back({.id = "cloud-node-off",
                        .message = "nothing runs cloud-node, which external kubelets depend on",
                        .remedy = "Apply the CCM's manifests again: ccmigrate step --ccm PATH."});
  }
  const bool external = stage >= SwitchKcm;
  if (Work edit = editKcm(situation, external ? KcmForm::External : KcmForm::Prepared);
      edit.manual && (stage != StartCcm || editKcm(situation, KcmForm::External).manual)) {
    append(concerns, std::move(edit.awaited));
  }
  // A drain may leave the CCM nowhere to run until its node is uncordoned.
  const auto drained = [&](const std::string& node) {
    return rollout_.controlPlane().contains(node) && marked_.contains(node);
  };
  if (std::ranges::any_of(status.batch, drained)) return concerns;
  append(concerns, patient(idleManagers(situation)));
  return concerns;
}

Concerns KubernetesDriver::concerns(const Situation& situation) const {
  Concerns concerns = owners_->rivals(situation.now);
  if (begun(situation)) {
    append(concerns, controlPlaneConcerns(situation));
    append(concerns, drainConcerns());
  } else if (owners_->kcms().empty()) {
    concerns.push_back({.id = "kcm",
                        .message = "no pod of kube-controller-manager is in kube-system, so its "
                                   "flags cannot be verified",
                        .remedy = "This driver needs static pods. Make the change your installer's "
                                  "way, under `ccmigrate guard`.",
                        .acceptable = false});
  } else {
    append(concerns, patient(owners_->idleKcm({}, situation.now)));
  }
  return concerns;
}

// Empty when it can be done.
std::string KubernetesDriver::whyNoRollback(const Situation& situation) const {
  if (!situation.spec.abort && !situation.status.abortedIn) return "the migration was deleted";
  if (situation.status.managers.ccmBefore) return "the CCM ran before this migration began";
  if (!owners_->canRestore(situation.status.managers)) {
    return "this release of kube-controller-manager no longer has the in-tree provider";
  }
  if (switched_.empty() || owners_->ccms().empty()) return "";
  return fmt::format("the external kubelets of {} depend on the CCM",
                     joinSome({switched_.begin(), switched_.end()}));
}

// The CCM goes first: that ends its harm at once, and the cloud loops never have two owners.
Work KubernetesDriver::rollBack(const Situation& situation) const {
  if (!owners_->ccms().empty()) {
    return errand(kAwaitingCcmRemoval, owners_->ccms().front().object() + " has to be removed",
                  "`ccmigrate abort` removes what `ccmigrate step` created. Delete it yourself if "
                  "you deployed it.");
  }
  if (owners_->ccmLeaseIsHeld(situation.now)) {
    return {.awaited = {{.id = "ccm-lease",
                         .message = "the CCM's Lease has not run out yet",
                         .remedy = "Stop the pod that renews it."}}};
  }
  Work work = editKcm(situation, KcmForm::Original);
  if (!work.awaited.empty() || switched_.empty()) return work;
  // The tool was still at work when the label was taken away.
  return {.awaited = {{.id = "kubelets",
                       .message = fmt::format("the kubelets of {} are external",
                                              joinSome({switched_.begin(), switched_.end()})),
                       .remedy = fmt::format("Restore their flags, and remove the annotation {}.",
                                             api::kSwitchedAnnotation),
                       .acceptable = false}},
          .manual = true};
}

Retreat KubernetesDriver::retreat(const Situation& situation) const {
  if (!begun(situation)) return {.message = "aborted before anything was changed"};
  if (Actions actions = finish(situation); !actions.empty()) {
    return {.work = {.actions = std::move(actions)}};
  }
  if (const std::string why = whyNoRollback(situation); !why.empty()) {
    const bool inTree = std::ranges::any_of(
        owners_->kcms(), [](const Manager& kcm) { return runsInTree(kcm.flags); });
    return {.message = fmt::format(
                "not rolled back, because {}. The cluster stays as it is: {}, "
                "kube-controller-manager is {}, and {} of {} kubelets are external. To go on: "
                "ccmigrate start",
                why, owners_->ccms().empty() ? "no CCM runs" : "the CCM runs",
                inTree ? "in-tree" : "external", switched_.size(), rollout_.progress().total)};
  }
  return {.work = rollBack(situation),
          .phase = Phase::RolledBack,
          .message = "no CCM runs, and kube-controller-manager leads with its old flags"};
}

}  // namespace ccmigrate::policy
