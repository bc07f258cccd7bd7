#include "controller/base/log.h"
#include "controller/cli/commands.h"
#include "controller/cli/parser.h"
#include "controller/cli/terminal.h"

namespace {

using namespace ccmigrate;
using namespace ccmigrate::cli;

Task<void> invoke(const Invocation& invocation, Exit& exit) {
  Session session(invocation.options);
  exit = co_await invocation.command->run(session);
}

}  // namespace

int main(int argc, char** argv) {
  Exit exit = Exit::Yes;
  try {
    const std::vector<Command> commands = allCommands();
    const Invocation invocation = parseArguments(commands, Strings(argv + 1, argv + argc));
    log::setLevel(invocation.logLevel);
    if (invocation.command != nullptr) runToCompletion(invoke(invocation, exit));
  } catch (const std::exception& error) {
    Strings lines;
    for (const std::string_view line : split(error.what(), '\n')) lines.push_back(printable(line));
    printProgress("error: " + join(lines, "\n  "));
    exit = Exit::CouldNotRun;
  }
  return static_cast<int>(exit);
}
