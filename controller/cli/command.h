#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "controller/base/task.h"
#include "controller/base/text.h"
#include "controller/base/time.h"

// Commands describe themselves in these structs, so that only one file compiles CLI11.
namespace ccmigrate::cli {

class Session;

enum class Exit {
  Yes = 0,
  // A blocker, a hold, a stale file, an object that the server refused.
  No = 1,
  // Usage, unreadable input, an unreachable cluster. Throwing Error gives this too.
  CouldNotRun = 2,
};

struct Option {
  // "-f,--filename" for a flag, or "FILE" for a positional argument.
  std::string names;
  std::string help;
  // A bool is `--flag` or `--flag=false`; Strings is repeatable. What is there already is the
  // default, and the help shows it.
  std::variant<bool*, int*, std::string*, Strings*, Duration*, std::optional<Duration>*> target;
  // What the help calls the value: "FILE".
  std::string valueName;
  Strings choices;
  // The environment variable that is read when the flag is not given.
  std::string variable;
  bool required = false;
  bool hidden = false;
};

struct Command {
  std::string name;
  // One line, for the list of commands.
  std::string summary;
  // Below the options in the command's own help: details and examples.
  std::string details;
  // The targets belong to a shared_ptr that `run` holds.
  std::vector<Option> options;
  // What -o takes. The first is the default.
  Strings formats = {"text", "json"};
  // Whether the log starts at level info, not warning.
  bool logsItsWork = false;
  std::function<Task<Exit>(Session&)> run;
  std::vector<Command> subcommands;
};

}  // namespace ccmigrate::cli
