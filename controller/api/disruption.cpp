#include "controller/api/disruption.h"

#include "controller/base/json.h"

namespace ccmigrate::api {
namespace {

// Cluster API v1beta2 counts seconds where the other APIs have a duration.
Duration timeoutOf(JsonView condition) {
  if (const auto seconds = condition["timeoutSeconds"].integer()) {
    return 1s * static_cast<int32_t>(*seconds);
  }
  return parseDuration(condition["timeout"].text()).value_or(0s);
}

JsonView either(JsonView first, JsonView second) { return first.exists() ? first : second; }

}  // namespace

void decode(JsonView json, DisruptionBudget& budget) {
  const auto count = [&](std::string_view field) {
    return json["status"][field].integer().value_or(0);
  };
  budget.disruptionsAllowed = count("disruptionsAllowed");
  budget.expectedPods = count("expectedPods");
  budget.currentHealthy = count("currentHealthy");
  budget.desiredHealthy = count("desiredHealthy");
}

void decode(JsonView json, MachineHealthCheck& check) {
  const JsonView spec = json["spec"];
  for (const JsonView condition :
       either(spec["unhealthyConditions"], spec["checks"]["unhealthyNodeConditions"]).items()) {
    if (condition["type"].text() != "Ready" || condition["status"].text() == "True") continue;
    check.notReadyTimeout =
        std::min(timeoutOf(condition), check.notReadyTimeout.value_or(Duration::max()));
  }
  check.machines = json["status"]["expectedMachines"].integer();
  const auto mostUnhealthy = decodeCountOrPercent(
      either(spec["maxUnhealthy"], spec["remediation"]["triggerIf"]["unhealthyLessThanOrEqualTo"]));
  check.idle = json["metadata"]["annotations"]["cluster.x-k8s.io/paused"].exists() ||
               (mostUnhealthy && mostUnhealthy->value == 0);
}

void decode(JsonView json, ClusterAutoscaler& autoscaler) {
  autoscaler.scalesDown = json["spec"]["scaleDown"]["enabled"].boolean().value_or(true);
}

}  // namespace ccmigrate::api
