#include "controller/cli/parser.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "controller/base/spelling.h"
#include "controller/cli/global_options.h"
#include "controller/cli/help.h"
#include "controller/cli/terminal.h"
#include "controller/cli/version.h"

namespace ccmigrate::cli {
namespace {

bool isPositional(const Option& option) { return !option.names.starts_with('-'); }

void store(const Option& option, const std::string& text) {
  const std::string name(split(option.names, ',').back());
  if (!option.choices.empty() && !contains(option.choices, text)) {
    throw Error("{} takes {}, not \"{}\"", name, join(option.choices, " or "), text);
  }
  if (auto* const* string = std::get_if<std::string*>(&option.target)) {
    **string = text;
  } else if (auto* const* strings = std::get_if<Strings*>(&option.target)) {
    (*strings)->push_back(text);
  } else if (auto* const* number = std::get_if<int*>(&option.target)) {
    // "-v=2", as Go programs take it, reaches us with its "=".
    const auto value = parseInteger(text.substr(text.starts_with('=') ? 1 : 0));
    if (!value || !std::in_range<int>(*value)) {
      throw Error("{} takes a whole number, not \"{}\"", name, text);
    }
    **number = static_cast<int>(*value);
  } else if (const auto duration = parseDuration(text); !duration) {
    throw Error("{} takes a duration such as 90s or 6m, not \"{}\"", name, text);
  } else if (auto* const* plain = std::get_if<Duration*>(&option.target)) {
    **plain = *duration;
  } else {
    *std::get<std::optional<Duration>*>(option.target) = *duration;
  }
}

void declare(CLI::App& app, const Option& option) {
  CLI::Option* added = nullptr;
  if (auto* const* flag = std::get_if<bool*>(&option.target)) {
    added = app.add_flag(option.names, **flag)->take_last();
  } else {
    added = app.add_option(option.names, CLI::callback_t([&option](const CLI::results_t& values) {
                             if (auto* const* strings = std::get_if<Strings*>(&option.target))
                               (*strings)->clear();
                             for (const std::string& value : values) {
                               // kubectl users type "-o=json" too.
                               const bool shortWithEquals =
                                   option.names.find(',') == 2 && value.starts_with('=');
                               store(option, value.substr(shortWithEquals ? 1 : 0));
                             }
                             return true;
                           }));
    const bool many = std::holds_alternative<Strings*>(option.target);
    many ? added->take_all() : added->take_last();
    // Also "-f a.yaml b.yaml", which is what a shell makes of "-f *.yaml".
    if (many && (isPositional(option) || option.valueName == "PATH"))
      added->expected(1, -1)->allow_extra_args();
  }
  if (!option.variable.empty()) added->envname(option.variable);
}

void declare(CLI::App& parent, const std::vector<Command>& commands) {
  for (const Command& command : commands) {
    CLI::App& app = *parent.add_subcommand(command.name);
    for (const Option& option : command.options) declare(app, option);
    declare(app, command.subcommands);
  }
}

// The command that the arguments have named so far.
struct Selected {
  CLI::App* app;
  const Command* command = nullptr;
  std::string path = "ccmigrate";
};

Selected select(CLI::App& root, const std::vector<Command>& commands) {
  Selected selected{&root};
  for (const auto* level = &commands; !selected.app->get_subcommands().empty();) {
    selected.app = selected.app->get_subcommands().front();
    selected.command = &*std::ranges::find(*level, selected.app->get_name(), &Command::name);
    selected.path += " " + selected.command->name;
    level = &selected.command->subcommands;
  }
  return selected;
}

[[noreturn]] void rejectExtra(const std::string& word, const std::vector<Command>& commands,
                              const std::vector<Option>& options) {
  Strings known;
  if (word.starts_with('-')) {
    for (const Option& option : options) known.emplace_back(split(option.names, ',').back());
    const std::string flag = word.substr(0, word.find('='));
    throw Error("there is no option {}{}", flag, suggestion(flag, known));
  }
  if (commands.empty()) throw Error("\"{}\" is one argument too many", word);
  for (const Command& command : commands) known.push_back(command.name);
  throw Error("there is no command \"{}\"{}", word, suggestion(word, known));
}

// What follows "--" goes to the last positional argument untouched, since it can be a command line.
void storeLiterals(const Command& command, const Strings& literals) {
  const auto last = std::find_if(command.options.rbegin(), command.options.rend(), isPositional);
  for (const std::string& literal : literals) {
    if (last == command.options.rend()) rejectExtra(literal, {}, {});
    store(*last, literal);
  }
}

void requireGiven(const Selected& selected, bool hasLiterals) {
  for (const Option& option : selected.command->options) {
    const std::string name(split(option.names, ',').back());
    const bool given = selected.app->count(name) > 0 || (hasLiterals && isPositional(option));
    if (option.required && !given) throw Error("{} is missing", name);
  }
}

void settle(Invocation& invocation, const std::string& logLevel) {
  const Command& command = *invocation.command;
  std::string& output = invocation.options.output;
  if (output.empty() && !command.formats.empty()) output = command.formats.front();
  if (!output.empty() && !contains(command.formats, output)) {
    if (command.formats.empty()) throw Error("this command has no result for -o to format");
    throw Error("-o takes {}, not \"{}\"", join(command.formats, " or "), output);
  }
  if (command.logsItsWork) invocation.logLevel = log::Level::Info;
  if (const auto level = std::ranges::find(logLevelNames(), logLevel);
      level != logLevelNames().end()) {
    invocation.logLevel = static_cast<log::Level>(level - logLevelNames().begin());
  }
}

}  // namespace

Invocation parseArguments(const std::vector<Command>& commands, Strings arguments) {
  const auto dashes = std::ranges::find(arguments, "--");
  const Strings literals(dashes == arguments.end() ? dashes : dashes + 1, arguments.end());
  arguments.erase(dashes, arguments.end());
  if (!arguments.empty() && arguments.front() == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }

  GlobalFlags flags;
  const std::vector<Option> globals = globalOptions(flags);
  CLI::App root;
  root.set_help_flag();
  root.fallthrough()->allow_extras()->require_subcommand(0, 1);
  for (const Option& option : globals) declare(root, option);
  declare(root, commands);

  try {
    std::ranges::reverse(arguments);
    root.parse(arguments);
    const Selected selected = select(root, commands);
    const Command top{.subcommands = commands};
    const Command& command = selected.command != nullptr ? *selected.command : top;
    if (const Strings extras = root.remaining(true); !extras.empty()) {
      std::vector<Option> options = command.options;
      options.insert(options.end(), globals.begin(), globals.end());
      rejectExtra(extras.front(), command.subcommands, options);
    }
    if (flags.version || flags.help) {
      printLine(flags.version ? versionText() : helpText(selected.path, command));
      return {};
    }
    if (!command.run) {
      printProgress(helpText(selected.path, command) + "\n");
      throw Error("a command is missing");
    }
    storeLiterals(command, literals);
    requireGiven(selected, !literals.empty());
    Invocation invocation{selected.command, flags.options};
    settle(invocation, flags.logLevel);
    return invocation;
  } catch (const std::runtime_error& error) {  // ours and CLI11's
    throw Error("{}\nSee `{} --help`.", error.what(), select(root, commands).path);
  }
}

}  // namespace ccmigrate::cli
