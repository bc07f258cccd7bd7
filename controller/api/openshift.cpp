#include "controller/api/openshift.h"

#include "controller/base/json.h"

namespace ccmigrate::api {

void decode(JsonView json, MachineConfig& config) {
  constexpr std::string_view kFlag = "--cloud-provider=";
  for (const JsonView unit : json["spec"]["config"]["systemd"]["units"].items()) {
    std::string_view contents = unit["contents"].text();
    const size_t flag = contents.find(kFlag);
    if (unit["name"].text() != "kubelet.service" || flag == std::string_view::npos) continue;
    contents.remove_prefix(flag + kFlag.size());
    config.kubeletCloudProvider = contents.substr(0, contents.find_first_of(" \\\n"));
  }
}

void decode(JsonView json, OperatorStatus& status) {
  status.conditions = decodeConditions(json["status"]["conditions"]);
}

void decode(JsonView json, ClusterVersion& version) {
  const JsonView status = json["status"];
  version.version = status["desired"]["version"].text();
  version.requestedVersion = json["spec"]["desiredUpdate"]["version"].text();
  version.settled = status["history"].at(0)["state"].text() == "Completed";
  version.conditions = decodeConditions(status["conditions"]);
}

void decode(JsonView json, FeatureGate& gate) {
  const JsonView custom = json["spec"]["customNoUpgrade"];
  gate.featureSet = json["spec"]["featureSet"].text();
  gate.custom = {custom["enabled"].strings(), custom["disabled"].strings()};
  for (const JsonView release : json["status"]["featureGates"].items()) {
    gate.inForce[release["version"].string()] = {fieldOfEach(release["enabled"], "name"),
                                                 fieldOfEach(release["disabled"], "name")};
  }
}

void decode(JsonView json, Infrastructure& infrastructure) {
  const JsonView status = json["status"];
  const JsonView platform = status["platformStatus"];
  // Clusters that were installed before 4.2 can have the older field alone.
  infrastructure.platform =
      (platform["type"].exists() ? platform["type"] : status["platform"]).text();
  infrastructure.azureCloudName = platform["azure"]["cloudName"].text();
  infrastructure.externalCcm =
      platform["external"]["cloudControllerManager"]["state"].text() == "External";
  infrastructure.infrastructureName = status["infrastructureName"].text();
  infrastructure.controlPlaneTopology = status["controlPlaneTopology"].text();
  infrastructure.apiServerUrl = status["apiServerURL"].text();
  infrastructure.apiServerInternalUrl = status["apiServerInternalURI"].text();
  for (const auto& [name, details] : platform.members()) {
    for (const std::string field : {"apiServerInternalIP", "ingressIP"}) {
      if (details[field].isString()) infrastructure.virtualIps.push_back(details[field].string());
      for (const JsonView ip : details[field + "s"].items()) {
        infrastructure.virtualIps.push_back(ip.string());
      }
    }
  }
}

void decode(JsonView json, Network& network) {
  const JsonView status = json["status"];
  network.type = status["networkType"].text();
  network.ranges = fieldOfEach(status["clusterNetwork"], "cidr");
  for (const JsonView range : status["serviceNetwork"].items()) {
    network.ranges.push_back(range.string());
  }
}

void decode(JsonView json, Proxy& proxy) {
  proxy.httpProxy = json["status"]["httpProxy"].text();
  proxy.httpsProxy = json["status"]["httpsProxy"].text();
  proxy.noProxy = json["status"]["noProxy"].text();
}

void decode(JsonView json, HostSubnet& subnet) {
  subnet.egressIps = json["egressIPs"].strings();
  subnet.egressCidrs = json["egressCIDRs"].strings();
}

void decode(JsonView json, MachineConfigPool& pool) {
  const JsonView spec = json["spec"];
  const JsonView status = json["status"];
  pool.ownAnnotations = decodeAnnotations(json, kOwnPrefix);
  pool.nodeSelector = decodeSelector(spec["nodeSelector"]);
  pool.paused = spec["paused"].boolean().value_or(false);
  pool.target = spec["configuration"]["name"].text();
  pool.current = status["configuration"]["name"].text();
  pool.observedGeneration = status["observedGeneration"].integer().value_or(0);
  pool.machineCount = status["machineCount"].integer().value_or(0);
  pool.updatedMachineCount = status["updatedMachineCount"].integer().value_or(0);
  pool.degradedMachineCount = status["degradedMachineCount"].integer().value_or(0);
  pool.conditions = decodeConditions(status["conditions"]);
}

}  // namespace ccmigrate::api
