#pragma once

#include <vector>

#include "controller/cli/command.h"
#include "controller/cli/session.h"

namespace ccmigrate::cli {

struct GlobalFlags {
  GlobalOptions options;
  std::string logLevel;
  bool help = false;
  bool version = false;
};

// The options of every command, which fill `flags`.
std::vector<Option> globalOptions(GlobalFlags& flags);

// In the order of log::Level.
const Strings& logLevelNames();

}  // namespace ccmigrate::cli
