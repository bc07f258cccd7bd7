#pragma once

#include <functional>
#include <map>
#include <optional>

#include "controller/policy/migration/driver.h"
#include "controller/policy/migration/kubernetes/drain.h"
#include "controller/policy/migration/kubernetes/owners.h"

namespace ccmigrate::policy {

// The values of status.stage, in the one order that never gives a cloud loop two owners.
enum class KubernetesStage : int64_t { PrepareKcm, StartCcm, SwitchKcm, EnableCloudNode };

// The reasons of the condition Progressing that ask a command to use the administrator's rights.
inline constexpr std::string_view kAwaitingCcm = "AwaitingCcm";
inline constexpr std::string_view kAwaitingCcmRemoval = "AwaitingCcmRemoval";

// What the driver reads beside the Snapshot.
struct KubernetesTables {
  api::Table<api::Lease> leases{{api::kLeases, "kube-system"}};
  api::Table<api::ConfigMap> kubeadmConfig{{api::kConfigMaps, "kube-system", "kubeadm-config"}};
  api::Table<api::Budget> budgets{{api::kDisruptionBudgets}};
  // The pods of each node that is being drained.
  std::map<std::string, api::Table<api::Tenant>, std::less<>> pods;
};

// Switches a cluster whose hosts only its administrator can change. It says what to do, and
// believes only what the API then shows. The control plane is in driver.cpp, the nodes in
// nodes.cpp.
class KubernetesDriver final : public Driver {
 public:
  // `watchPods` is told which nodes KubernetesTables::pods has to have from now on.
  KubernetesDriver(const api::Snapshot& snapshot, const KubernetesTables& tables,
                   std::function<void(const NameSet&)> watchPods)
      : snapshot_(snapshot), tables_(tables), watchPods_(std::move(watchPods)) {}

  // Every change of nodes, staticPods, deployments and daemonSets, from their first object on.
  void note(const api::Node* before, const api::Node* after);
  void note(const api::Pod* before, const api::Pod* after);
  void note(const api::Workload* before, const api::Workload* after);

  [[nodiscard]] std::vector<const api::TableState*> tables() const override;
  [[nodiscard]] bool begun(const Situation& situation) const override;
  // No node changes by itself here.
  [[nodiscard]] Actions protect(const Situation& /*situation*/) const override { return {}; }
  void remember(api::MigrationStatus& status) const override;
  [[nodiscard]] Concerns concerns(const Situation& situation) const override;
  [[nodiscard]] std::vector<Stage> stages(const Situation& situation) const override;
  [[nodiscard]] Work makeSwitch(const Situation& situation) const override;
  [[nodiscard]] Work handOver(const Situation& situation) const override;
  const NodeRollout& rollout(const Situation& situation) override;
  [[nodiscard]] Actions release(const Situation& situation, const Strings& nodes) const override;
  [[nodiscard]] Actions tend(const Situation& situation, bool calm) const override;
  [[nodiscard]] NodeDelay delayOf(const api::Node& node) const override;
  [[nodiscard]] Actions readmit(const Strings& nodes) const override;
  [[nodiscard]] Actions finish(const Situation& situation) const override;
  [[nodiscard]] Retreat retreat(const Situation& situation) const override;

 private:
  [[nodiscard]] Work editKcm(const Situation& situation, KcmForm form) const;
  [[nodiscard]] Concerns idleManagers(const Situation& situation) const;
  [[nodiscard]] Concerns controlPlaneConcerns(const Situation& situation) const;
  [[nodiscard]] std::string whyNoRollback(const Situation& situation) const;
  [[nodiscard]] Work rollBack(const Situation& situation) const;
  void planDrains(const Situation& situation);
  [[nodiscard]] Concerns drainConcerns() const;

  const api::Snapshot& snapshot_;
  const KubernetesTables& tables_;
  std::function<void(const NameSet&)> watchPods_;
  // rollout() renews it.
  std::optional<Owners> owners_;
  NodeRollout rollout_;
  // The nodes that carry any mark of a release, and those whose kubelets are external.
  NameSet marked_;
  NameSet switched_;
  // Of the nodes that are being drained, once their pods are known.
  std::map<std::string, Drain, std::less<>> drains_;
};

}  // namespace ccmigrate::policy
