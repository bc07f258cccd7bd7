#include "controller/api/workload.h"

#include "controller/base/error.h"
#include "controller/base/json.h"

namespace ccmigrate::api {
namespace {

// As the kubelet does; a reference to a variable without a literal value stays as it is.
std::string expandVariables(std::string_view argument, JsonView variables) {
  std::string expanded;
  for (size_t open = argument.find("$("); open != std::string_view::npos;
       open = argument.find("$(")) {
    const size_t close = argument.find(')', open);
    if (close == std::string_view::npos) break;
    std::string_view value = argument.substr(open, close - open + 1);
    const std::string_view name = value.substr(2, value.size() - 3);
    for (const JsonView variable : variables.items()) {
      if (variable["name"].text() == name && variable["value"].isString()) {
        value = variable["value"].text();
      }
    }
    expanded.append(argument.substr(0, open)).append(value);
    argument.remove_prefix(close + 1);
    // The kernel runs no command with a longer argument.
    if (expanded.size() > size_t{128} * 1024) throw Error("an argument expands to over 128 KiB");
  }
  return expanded.append(argument);
}

bool isControlPlaneRole(std::string_view label) {
  return label == "node-role.kubernetes.io/control-plane" ||
         label == "node-role.kubernetes.io/master";
}

bool wantsControlPlane(JsonView spec) {
  for (const auto& [key, value] : spec["nodeSelector"].members()) {
    if (isControlPlaneRole(key)) return true;
  }
  const JsonView required =
      spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
  for (const JsonView term : required["nodeSelectorTerms"].items()) {
    for (const JsonView expression : term["matchExpressions"].items()) {
      const std::string_view op = expression["operator"].text();
      if (isControlPlaneRole(expression["key"].text()) && (op == "Exists" || op == "In")) {
        return true;
      }
    }
  }
  return false;
}

Container decodeContainer(JsonView json) {
  Container container{.name = json["name"].string(),
                      .image = json["image"].string(),
                      .variableNames = fieldOfEach(json["env"], "name"),
                      .mountPaths = fieldOfEach(json["volumeMounts"], "mountPath"),
                      .importsVariables = json["envFrom"].size() > 0};
  for (const auto* field : {"command", "args"}) {
    for (const JsonView argument : json[field].items()) {
      container.arguments.push_back(expandVariables(argument.text(), json["env"]));
    }
  }
  return container;
}

PodSpec decodePodSpec(JsonView json) {
  PodSpec spec{.nodeSelector = json["nodeSelector"].stringMap(),
               .nodeName = json["nodeName"].string(),
               .hostNetwork = json["hostNetwork"].boolean().value_or(false),
               .wantsControlPlane = wantsControlPlane(json)};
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

void decode(JsonView json, PodImages& pod) {
  const JsonView spec = json["spec"];
  for (const auto* field : {"initContainers", "containers"}) {
    for (const JsonView container : spec[field].items()) {
      pod.images.push_back(container["image"].string());
    }
  }
  pod.hasPullSecret = std::ranges::any_of(spec["imagePullSecrets"].items(), [](JsonView secret) {
    return secret["name"].text().find("-dockercfg-") == std::string_view::npos;
  });
}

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
