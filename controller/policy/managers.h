#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "controller/api/snapshot.h"

// Finds kube-controller-manager and the CCM among pods and workloads, and reads their flags.
namespace ccmigrate::policy {

// A command line as pflag reads it, also when a shell script wraps it.
class Flags {
 public:
  Flags() = default;
  explicit Flags(const Strings& arguments);

  // `name` is without dashes. The last value wins; a bare flag is "true".
  [[nodiscard]] std::optional<std::string> value(std::string_view name) const;
  [[nodiscard]] bool isOn(std::string_view name, bool byDefault = false) const;
  // Whether --controllers leaves on one that is on by default, by its short name: "route".
  [[nodiscard]] bool runsController(std::string_view name) const;

 private:
  StringMap values_;
};

struct Manager {
  // "Pod", "Deployment" or "DaemonSet".
  std::string kind;
  api::Meta meta;
  api::PodSpec pod;
  // The one of the pod's containers that runs the manager.
  api::Container container;
  Flags flags;

  // "daemonset/kube-system/openstack-cloud-controller-manager".
  [[nodiscard]] std::string object() const;
};

// One for each pod, from openShiftKcmPods and staticPods.
[[nodiscard]] std::vector<Manager> kubeControllerManagers(const api::Snapshot& snapshot);
// From openShiftCcmDeployments, deployments, daemonSets and staticPods.
[[nodiscard]] std::vector<Manager> cloudControllerManagers(const api::Snapshot& snapshot);
[[nodiscard]] bool runsManager(const api::PodSpec& pod);
// Nothing unless one of the pod's containers is a CCM.
[[nodiscard]] std::optional<Manager> asCloudControllerManager(std::string_view kind,
                                                              const api::Meta& meta,
                                                              const api::PodSpec& pod);

}  // namespace ccmigrate::policy
