#pragma once

#include <string>

#include "controller/cli/command.h"

namespace ccmigrate::cli {

// `path` is what was typed to reach the command: "ccmigrate kubeconfig check".
std::string helpText(const std::string& path, const Command& command);

}  // namespace ccmigrate::cli
