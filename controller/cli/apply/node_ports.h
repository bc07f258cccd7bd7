#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "controller/cli/apply/plan.h"

namespace ccmigrate::apply {

struct NodePort {
  int64_t number = 0;
  // The JSON Pointer of the field that asks for it.
  std::string pointer;
};

// Those that a Service asks for by number. Nothing for another kind.
std::vector<NodePort> nodePortsOf(JsonView object);

// The Service that holds each port, as Result::label() names it.
using PortHolders = std::map<int64_t, std::string>;

// Nothing, where the user may not list every Service.
Task<std::optional<PortHolders>> listPortHolders(kube::Client& client);

// Fails the step if another Service holds one of its ports. Else the ports become its own.
void claimNodePorts(Step& step, PortHolders& holders);

}  // namespace ccmigrate::apply
