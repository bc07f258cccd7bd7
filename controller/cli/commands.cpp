#include "controller/cli/commands.h"

namespace ccmigrate::cli {

std::vector<Command> allCommands() {
  std::vector<Command> commands;
  commands.push_back(runCommand());
  commands.push_back(checkCommand());
  commands.push_back(guardCommand());
  commands.push_back(explainCommand());
  commands.push_back(inventoryCommand());
  commands.push_back(reportCommand());
  commands.push_back(applyCommand());
  commands.push_back(kubeconfigCommand());
  commands.push_back(completionCommand());
  return commands;
}

}  // namespace ccmigrate::cli
