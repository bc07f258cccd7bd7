#pragma once

#include <string>
#include <vector>

#include "controller/api/meta.h"
#include "controller/api/resource.h"

namespace ccmigrate::api {

inline constexpr Resource kEgressIps{"k8s.ovn.org", "v1", "egressips", "EgressIP"};

// OVN-Kubernetes adds these addresses to a node's interface, where the kubelet finds them.
struct EgressIp {
  struct Assignment {
    std::string node;
    std::string ip;

    bool operator==(const Assignment&) const = default;
  };

  Meta meta;
  std::vector<Assignment> assignments;

  bool operator==(const EgressIp&) const = default;
};

void decode(JsonView json, EgressIp& egress);

}  // namespace ccmigrate::api
