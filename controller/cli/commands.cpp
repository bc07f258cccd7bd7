#include "controller/cli/commands.h"

namespace ccmigrate::cli {

std::vector<Command> allCommands() {
  std::vector<Command> commands;
  return commands;
}

}  // namespace ccmigrate::cli
