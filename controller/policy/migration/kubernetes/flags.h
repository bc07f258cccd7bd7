#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "controller/api/migration.h"
#include "controller/policy/managers.h"

// The flags that kube-controller-manager needs at each point, and how a person is told of them.
namespace ccmigrate::policy {

// Leader Migration's default configuration guards these controllers with this Lease.
inline constexpr std::array<std::string_view, 3> kCloudLoops{"cloud-node-lifecycle", "route",
                                                             "service"};
inline constexpr std::string_view kMigrationLease = "cloud-provider-extraction-migration";
// Accepting it says that CSI drivers serve every in-tree volume.
inline constexpr std::string_view kCsiMigration = "csi-migration";

enum class KcmForm {
  Original,
  // It shares the cloud loops through Leader Migration, or has them off.
  Prepared,
  External,
};

// By name. A flag without a value is to be removed.
using FlagChanges = std::map<std::string, std::optional<std::string>>;

[[nodiscard]] bool runsInTree(const Flags& kcm);
// The flags that a migration may change, as arguments.
[[nodiscard]] Strings migratedFlagsOf(const Flags& kcm);

// What turns a manager with these flags into that form. Empty when it is there.
[[nodiscard]] FlagChanges changesFor(const Flags& kcm, KcmForm form, const api::ManagerPlan& plan,
                                     const Strings& accepted);

// `kubeadmConfig` is the ConfigMap kube-system/kubeadm-config, if there is one.
[[nodiscard]] std::string instructionsFor(const FlagChanges& changes,
                                          const api::ConfigMap* kubeadmConfig);

}  // namespace ccmigrate::policy
