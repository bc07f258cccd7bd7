#include "controller/api/drain.h"

#include "controller/base/json.h"

namespace ccmigrate::api {
namespace {

bool toleratesCordon(JsonView toleration) {
  const std::string_view key = toleration["key"].text();
  const std::string_view effect = toleration["effect"].text();
  return (key.empty() || key == "node.kubernetes.io/unschedulable") &&
         (effect.empty() || effect == "NoSchedule");
}

}  // namespace

void decode(JsonView json, Tenant& pod) {
  const JsonView meta = json["metadata"];
  pod.labels = meta["labels"].stringMap();
  for (const JsonView owner : meta["ownerReferences"].items()) {
    if (owner["controller"].boolean() != true) continue;
    pod.controller = owner["name"].text();
    pod.ofDaemonSet =
        owner["kind"].text() == "DaemonSet" && owner["apiVersion"].text() == "apps/v1";
  }
  pod.mirror = meta["annotations"]["kubernetes.io/config.mirror"].exists();
  pod.hasEmptyDir = std::ranges::any_of(
      json["spec"]["volumes"].items(), [](JsonView volume) { return volume["emptyDir"].exists(); });
  pod.toleratesCordon = std::ranges::any_of(json["spec"]["tolerations"].items(), toleratesCordon);
  const std::string_view phase = json["status"]["phase"].text();
  pod.finished = phase == "Succeeded" || phase == "Failed";
  pod.ready = statusOf(decodeConditions(json["status"]["conditions"]), "Ready") == Truth::True;
}

void decode(JsonView json, Budget& budget) {
  const JsonView selector = json["spec"]["selector"];
  const auto count = [&](const char* field) { return json["status"][field].integer().value_or(0); };
  budget.selector = decodeSelector(selector);
  // One without a selector covers no pod.
  budget.exhausted = selector.exists() && (count("disruptionsAllowed") == 0 ||
                                           count("observedGeneration") < budget.meta.generation);
}

}  // namespace ccmigrate::api
