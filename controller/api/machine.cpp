#include "controller/api/machine.h"

#include "controller/base/json.h"

namespace ccmigrate::api {

void decode(JsonView json, Machine& machine) {
  const std::string_view apiVersion = json["apiVersion"].text();
  if (apiVersion.starts_with(kClusterApiMachines.group)) {
    machine.api = apiVersion.ends_with("/v1beta2") ? Machine::Api::ClusterApiV1Beta2
                                                   : Machine::Api::ClusterApiV1Beta1;
  }
  const JsonView provider = json["spec"]["providerSpec"]["value"];
  machine.providerId = json["spec"]["providerID"].text();
  machine.declaredInterfaces =
      static_cast<int>(provider["networks"].size() + provider["ports"].size());
  machine.nodeName = json["status"]["nodeRef"]["name"].text();
  machine.addresses = decodeAddresses(json["status"]["addresses"]);
  machine.failed = json["status"]["phase"].text() == "Failed";
}

}  // namespace ccmigrate::api
