#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "controller/api/bootstrap.h"

namespace ccmigrate::policy {

// On one place from which joining nodes get their CA.
struct BootstrapCaVerdict {
  enum class State { Current, Stale, Unknown };

  // "cluster-info" or "node-bootstrapper-token".
  std::string source;
  // "configmap/kube-public/cluster-info".
  std::string object;
  State state = State::Unknown;
  // Why it is stale, or cannot be judged.
  std::string cause;
  std::string remedy;
  // Whether it is the place that OpenShift uses.
  bool openShift = false;
};

// One for each place that the cluster has, or may have for all we can read.
[[nodiscard]] std::vector<BootstrapCaVerdict> judgeBootstrapCas(const api::BootstrapTrust& trust,
                                                                WallTime now);

}  // namespace ccmigrate::policy
