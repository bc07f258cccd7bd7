#pragma once

#include <string>

#include "controller/base/json.h"

namespace ccmigrate::testing {

// What one release of OpenShift does on one platform. It shares no code with the product's table,
// which it is there to check.
struct Release {
  std::string platform;
  std::string version;
  // The N of 4.N.
  int minor = 0;

  Release(std::string platformType, std::string fullVersion);

  // "aws", "gcp" and so on, as in the name of the CCM's Deployment.
  [[nodiscard]] std::string provider() const;
  [[nodiscard]] std::string providerId(const std::string& node, int number) const;
  [[nodiscard]] std::string kubeletVersion() const;
  // The entry of a FeatureGate's status.featureGates for its spec.
  [[nodiscard]] Json gatesInForce(JsonView spec) const;
  [[nodiscard]] bool wantsCcm(JsonView gateSpec) const;

  [[nodiscard]] bool publishesGates() const { return minor >= 14; }
  // Whether the operators hand over through CloudControllerOwner.
  [[nodiscard]] bool shakesHands() const { return minor >= 10 && minor <= 15; }
  // Whether the CCM gets the administrator's cloud config, and puts a kubelet's --node-ip first.
  [[nodiscard]] bool ccmTakesHints() const { return minor >= 11; }
  // Whether the CCM's pods are replaced when that config changes. They read it only as they start.
  [[nodiscard]] bool restartsCcmForConfig() const { return minor >= 13; }
};

}  // namespace ccmigrate::testing
