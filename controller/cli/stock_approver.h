#pragma once

#include <string>
#include <vector>

#include "controller/cli/command.h"
#include "controller/cli/operator.h"

namespace ccmigrate::cli {

// The flags and variables of OpenShift's cluster-machine-approver, so that `run` can take its place
// in a Deployment that we do not write.
class StockApproverFlags {
 public:
  std::vector<Option> options(OperatorOptions& target);
  // After parsing. Throws Error.
  void apply(OperatorOptions& target) const;

  // From METRICS_PORT and METRICS_BIND_ADDRESS, or else `fallback`.
  static std::string metricsAddress(std::string fallback);

 private:
  int parallelWrites_ = static_cast<int>(OperatorOptions().parallelWrites);
  int verbosity_ = 0;
  bool ignoredSwitch_ = false;
  std::string ignoredValue_;
};

}  // namespace ccmigrate::cli
