#pragma once

#include <vector>

#include "controller/base/log.h"
#include "controller/cli/command.h"
#include "controller/cli/session.h"

namespace ccmigrate::cli {

struct Invocation {
  // Null when the arguments asked for the help or the version, which has been printed.
  const Command* command = nullptr;
  GlobalOptions options;
  log::Level logLevel = log::Level::Warning;
};

// Fills the options of the command that `arguments` name. Throws Error on wrong usage.
Invocation parseArguments(const std::vector<Command>& commands, Strings arguments);

}  // namespace ccmigrate::cli
