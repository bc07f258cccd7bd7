#pragma once

#include <vector>

#include "controller/cli/command.h"

// Each is defined in the file or folder of its name.
namespace ccmigrate::cli {

Command runCommand();
Command checkCommand();
Command reportCommand();
Command startCommand();
Command stepCommand();
Command statusCommand();
Command acceptCommand();
Command pauseCommand();
Command resumeCommand();
Command abortCommand();
Command guardCommand();
Command explainCommand();
Command inventoryCommand();
Command applyCommand();
Command installCommand();
Command uninstallCommand();

Command kubeconfigCommand();

Command completionCommand();

// In the order in which the help lists them.
std::vector<Command> allCommands();

}  // namespace ccmigrate::cli
