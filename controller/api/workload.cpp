#include "controller/api/workload.h"

#include "controller/base/json.h"

namespace ccmigrate::api {
namespace {

Container decodeContainer(JsonView json) {
  Container container{.name = json["name"].string(),
                      .image = json["image"].string(),
                      .arguments = json["command"].strings(),
                      .variableNames = fieldOfEach(json["env"], "name"),
                      .mountPaths = fieldOfEach(json["volumeMounts"], "mountPath"),
                      .importsVariables = json["envFrom"].size() > 0};
  for (const JsonView argument : json["args"].items()) {
    container.arguments.push_back(argument.string());
  }
  return container;
}

PodSpec decodePodSpec(JsonView json) {
  PodSpec spec{.nodeSelector = json["nodeSelector"].stringMap(),
               .nodeName = json["nodeName"].string(),
               .hostNetwork = json["hostNetwork"].boolean().value_or(false),
               .hasPullSecret = json["imagePullSecrets"].size() > 0};
  for (const JsonView container : json["containers"].items()) {
    spec.containers.push_back(decodeContainer(container));
  }
  for (const JsonView toleration : json["tolerations"].items()) {
    spec.tolerations.push_back({.key = toleration["key"].string(),
                                .value = toleration["value"].string(),
                                .effect = toleration["effect"].string(),
                                .anyValue = toleration["operator"].text() == "Exists"});
  }
  return spec;
}

}  // namespace

void decode(JsonView json, Workload& workload) {
  const JsonView status = json["status"];
  const auto count = [&](std::string_view field) { return status[field].integer().value_or(0); };
  workload.pod = decodePodSpec(json["spec"]["template"]["spec"]);
  workload.observedGeneration = count("observedGeneration");
  // Items of a list carry no kind, but only a DaemonSet has this field.
  if (status["desiredNumberScheduled"].exists()) {
    workload.desired = count("desiredNumberScheduled");
    workload.existing = count("currentNumberScheduled");
    workload.updated = count("updatedNumberScheduled");
    workload.available = count("numberAvailable");
  } else {
    workload.desired = json["spec"]["replicas"].integer().value_or(1);
    workload.existing = count("replicas");
    workload.updated = count("updatedReplicas");
    workload.available = count("availableReplicas");
  }
}

void decode(JsonView json, Pod& pod) {
  pod.labels = json["metadata"]["labels"].stringMap();
  pod.spec = decodePodSpec(json["spec"]);
  pod.ready = statusOf(decodeConditions(json["status"]["conditions"]), "Ready") == Truth::True;
}

}  // namespace ccmigrate::api
