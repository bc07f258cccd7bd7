#include "controller/cli/commands.h"

namespace ccmigrate::cli {

std::vector<Command> allCommands() {
  std::vector<Command> commands;
  commands.push_back(runCommand());
  commands.push_back(checkCommand());
  commands.push_back(startCommand());
  commands.push_back(stepCommand());
  commands.push_back(statusCommand());
  commands.push_back(acceptCommand());
  commands.push_back(pauseCommand());
  commands.push_back(resumeCommand());
  commands.push_back(abortCommand());
  commands.push_back(guardCommand());
  commands.push_back(explainCommand());
  commands.push_back(inventoryCommand());
  commands.push_back(reportCommand());
  commands.push_back(applyCommand());
  commands.push_back(kubeconfigCommand());
  commands.push_back(installCommand());
  commands.push_back(uninstallCommand());
  commands.push_back(completionCommand());
  return commands;
}

}  // namespace ccmigrate::cli
