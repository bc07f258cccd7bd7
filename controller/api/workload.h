#pragma once

#include <string>
#include <vector>

#include "controller/api/meta.h"
#include "controller/api/resource.h"

namespace ccmigrate::api {

inline constexpr Resource kDeployments{"apps", "v1", "deployments", "Deployment"};
inline constexpr Resource kDaemonSets{"apps", "v1", "daemonsets", "DaemonSet"};
inline constexpr Resource kPods{"", "v1", "pods", "Pod"};

struct Container {
  std::string name;
  std::string image;
  // `command`, then `args`, with each $(VARIABLE) that has a literal value filled in.
  Strings arguments;
  // Values are left out, since they can be secrets.
  Strings variableNames;
  Strings mountPaths;
  // It has `envFrom`, so it may have more variables than it names.
  bool importsVariables = false;

  bool operator==(const Container&) const = default;
};

struct Toleration {
  std::string key;
  std::string value;
  std::string effect;
  // The operator is Exists.
  bool anyValue = false;

  bool operator==(const Toleration&) const = default;
};

struct PodSpec {
  std::vector<Container> containers;
  std::vector<Toleration> tolerations;
  StringMap nodeSelector;
  std::string nodeName;
  bool hostNetwork = false;
  // Its node selector or required node affinity names a control-plane role.
  bool wantsControlPlane = false;

  bool operator==(const PodSpec&) const = default;
};

// A Deployment or a DaemonSet.
struct Workload {
  Meta meta;
  PodSpec pod;
  int64_t observedGeneration = 0;
  // Counts of pods.
  int64_t desired = 0;
  int64_t existing = 0;
  int64_t updated = 0;
  int64_t available = 0;

  // As `kubectl rollout status` judges it.
  [[nodiscard]] bool rolledOut() const {
    return observedGeneration >= meta.generation && updated >= desired && existing <= updated &&
           available >= updated;
  }
  bool operator==(const Workload&) const = default;
};

struct Pod {
  Meta meta;
  StringMap labels;
  PodSpec spec;
  bool ready = false;

  bool operator==(const Pod&) const = default;
};

// The little that is kept of a pod when every pod is listed.
struct PodImages {
  Meta meta;
  Strings images;
  // Not counting the one that OpenShift gives every pod for its internal registry.
  bool hasPullSecret = false;

  bool operator==(const PodImages&) const = default;
};

void decode(JsonView json, PodImages& pod);
void decode(JsonView json, Workload& workload);
void decode(JsonView json, Pod& pod);

}  // namespace ccmigrate::api
