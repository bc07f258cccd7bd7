#include "controller/policy/migration/kubernetes/flags.h"

#include <set>

#include <fmt/core.h>

#include "controller/policy/concern.h"

namespace ccmigrate::policy {
namespace {

constexpr const char* kProvider = "cloud-provider";
constexpr const char* kControllers = "controllers";
constexpr const char* kLeaderMigration = "enable-leader-migration";
constexpr const char* kLeaderMigrationConfig = "leader-migration-config";
constexpr const char* kVolumePlugin = "external-cloud-volume-plugin";
constexpr const char* kAllocator = "cidr-allocator-type";
constexpr std::array kMigratedFlags{kProvider,     kControllers, kLeaderMigration,
                                    kVolumePlugin, kAllocator,   kLeaderMigrationConfig};

// The first entry that names a controller decides, so one that turns it on has to go.
std::string withControllerOff(const std::optional<std::string>& list, std::string_view name) {
  std::string given = list.value_or("*");
  if (!Flags({"--controllers=" + given}).runsController(name)) return given;
  Strings entries;
  for (const std::string_view entry : split(given, ',')) {
    const bool namesIt = Flags({fmt::format("--controllers={}", entry)}).runsController(name);
    if (entry == "*" || !namesIt) entries.emplace_back(entry);
  }
  entries.push_back(fmt::format("-{}", name));
  return join(entries, ",");
}

FlagChanges wantedFlags(KcmForm form, const api::ManagerPlan& plan, const Strings& accepted) {
  const Flags before(plan.flags);
  FlagChanges wanted;
  for (const char* name : kMigratedFlags) wanted[name] = before.value(name);
  if (form == KcmForm::Original || !runsInTree(before)) return wanted;

  if (!plan.leaderMigration) {
    for (const auto loop : kCloudLoops) {
      wanted[kControllers] = withControllerOff(wanted[kControllers], loop);
    }
  }
  if (form == KcmForm::Prepared) {
    if (plan.leaderMigration) wanted[kLeaderMigration] = "true";
    return wanted;
  }
  wanted[kProvider] = "external";
  // With these it would keep the migration's Lease, and run nothing under it.
  wanted[kLeaderMigration] = wanted[kLeaderMigrationConfig] = std::nullopt;
  if (plan.inTreeVolumes && !isAccepted(accepted, kCsiMigration)) {
    wanted[kVolumePlugin] = before.value(kProvider);
  } else {
    wanted.erase(kVolumePlugin);
  }
  if (wanted[kAllocator] == "CloudAllocator") {
    wanted[kAllocator] = std::nullopt;
    wanted[kControllers] = withControllerOff(wanted[kControllers], "nodeipam");
  }
  return wanted;
}

// Without a provider the cloud loops do not run, whatever the list says of them.
std::set<std::string> controllersIn(const std::optional<std::string>& list, bool inTree) {
  std::set<std::string> entries;
  const std::string given = list.value_or("*");
  for (const std::string_view entry : split(given, ',')) {
    const bool loopOff = entry.starts_with('-') && contains(kCloudLoops, entry.substr(1));
    if (inTree || !loopOff) entries.emplace(entry);
  }
  return entries;
}

std::string kubeadmChange(const FlagChanges& changes, const api::ConfigMap& config) {
  // v1beta4 made extraArgs a list, so that a flag can be repeated.
  const bool isList = lookUp(config.data, "ClusterConfiguration").find("kubeadm.k8s.io/v1beta4") !=
                      std::string_view::npos;
  std::string entries;
  Strings removed;
  for (const auto& [name, value] : changes) {
    if (!value) {
      removed.push_back(name);
    } else if (isList) {
      entries += fmt::format("        - name: {}\n          value: \"{}\"\n", name, *value);
    } else {
      entries += fmt::format("        {}: \"{}\"\n", name, *value);
    }
  }
  std::string text =
      "So that `kubeadm upgrade` keeps the change, edit the ClusterConfiguration:\n"
      "    kubectl -n kube-system edit configmap kubeadm-config\n";
  if (!entries.empty()) {
    text += "Set these, and keep the other entries:\n    controllerManager:\n      extraArgs:\n";
    text += entries;
  }
  if (!removed.empty()) text += "Remove from controllerManager.extraArgs: " + join(removed) + "\n";
  return text;
}

}  // namespace

bool runsInTree(const Flags& kcm) {
  const std::string provider = kcm.value(kProvider).value_or("");
  return !provider.empty() && provider != "external";
}

Strings migratedFlagsOf(const Flags& kcm) {
  Strings arguments;
  for (const char* name : kMigratedFlags) {
    if (const auto value = kcm.value(name)) {
      arguments.push_back(fmt::format("--{}={}", name, *value));
    }
  }
  return arguments;
}

FlagChanges changesFor(const Flags& kcm, KcmForm form, const api::ManagerPlan& plan,
                       const Strings& accepted) {
  FlagChanges changes = wantedFlags(form, plan, accepted);
  const bool inTree = form != KcmForm::External;
  std::erase_if(changes, [&](const auto& change) {
    const auto& [name, value] = change;
    if (name == kControllers) {
      return controllersIn(kcm.value(name), inTree) == controllersIn(value, inTree);
    }
    if (name == kLeaderMigration) {
      return kcm.isOn(name) == Flags({"--on=" + value.value_or("false")}).isOn("on");
    }
    return kcm.value(name).value_or("") == value.value_or("");
  });
  return changes;
}

std::string instructionsFor(const FlagChanges& changes, const api::ConfigMap* kubeadmConfig) {
  // It comes first, because the instructions are gone once the pods have changed.
  std::string text = kubeadmConfig != nullptr
                         ? kubeadmChange(changes, *kubeadmConfig)
                         : "Make the change in your installer's configuration, so that an upgrade "
                           "keeps it.\n";
  text +=
      "Then, one host at a time, edit the command in "
      "/etc/kubernetes/manifests/kube-controller-manager.yaml:";
  for (const auto& [name, value] : changes) {
    text += value ? fmt::format("\n    set    --{}={}", name, *value)
                  : fmt::format("\n    remove --{}", name);
  }
  return text;
}

}  // namespace ccmigrate::policy
