#pragma once

#include <string>

#include "controller/api/address.h"
#include "controller/api/meta.h"
#include "controller/api/resource.h"

namespace ccmigrate::api {

inline constexpr Resource kOpenShiftMachines{"machine.openshift.io", "v1beta1", "machines",
                                             "Machine"};
inline constexpr Resource kClusterApiMachines{"cluster.x-k8s.io", "v1beta2", "machines", "Machine",
                                              "v1beta1"};

struct Machine {
  enum class Api { OpenShift, ClusterApiV1Beta1, ClusterApiV1Beta2 };

  Meta meta;
  std::string providerId;
  // From status.nodeRef; empty while the Machine is unlinked.
  std::string nodeName;
  Addresses addresses;
  Api api = Api::OpenShift;
  // The networks and ports that an OpenStack provider spec asks for.
  int declaredInterfaces = 0;
  bool failed = false;

  [[nodiscard]] bool live() const { return !failed && !meta.deleting; }
  bool operator==(const Machine&) const = default;
};

void decode(JsonView json, Machine& machine);

}  // namespace ccmigrate::api
