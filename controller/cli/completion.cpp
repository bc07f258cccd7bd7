#include <memory>

#include <fmt/core.h>

#include "controller/base/error.h"
#include "controller/cli/commands.h"
#include "controller/cli/global_options.h"
#include "controller/cli/terminal.h"

namespace ccmigrate::cli {
namespace {

// Each script asks the binary for the words, so it cannot fall behind; files are the fallback.
const StringMap& scripts() {
  static const StringMap scripts{
      {"bash", R"sh(_ccmigrate() {
  local typed=("${COMP_WORDS[@]:1:COMP_CWORD-1}")
  mapfile -t COMPREPLY < <(compgen -W "$(ccmigrate completion --after -- "${typed[@]}")" \
    -- "${COMP_WORDS[COMP_CWORD]}")
}
complete -o default -F _ccmigrate ccmigrate)sh"},
      {"zsh", R"sh(#compdef ccmigrate
_ccmigrate() {
  compadd -- ${(f)"$(ccmigrate completion --after -- "${(@)words[2,CURRENT-1]}")"} || _files
}
if [[ $funcstack[1] == _ccmigrate ]]; then _ccmigrate "$@"; else compdef _ccmigrate ccmigrate; fi)sh"},
      {"fish",
       R"sh(complete -c ccmigrate -a '(ccmigrate completion --after -- (commandline -opc)[2..])')sh"}};
  return scripts;
}

// The words that may follow `typed`.
Strings wordsAfter(const Strings& typed) {
  const Command top{.subcommands = allCommands()};
  const Command* command = &top;
  for (const std::string& word : typed) {
    const auto found = std::ranges::find(command->subcommands, word, &Command::name);
    if (found != command->subcommands.end()) command = &*found;
  }
  GlobalFlags flags;
  std::vector<Option> options = globalOptions(flags);
  std::ranges::find(options, "-o,--output", &Option::names)->choices = command->formats;
  options.insert(options.end(), command->options.begin(), command->options.end());

  Strings words;
  for (const Command& each : command->subcommands) words.push_back(each.name);
  for (const Option& option : options) {
    const auto names = split(option.names, ',');
    const bool takesValue = !std::holds_alternative<bool*>(option.target);
    if (takesValue && !typed.empty() && contains(names, typed.back())) return option.choices;
    if (!option.hidden && option.names.starts_with('-')) words.emplace_back(names.back());
  }
  return words;
}

struct Arguments {
  Strings words;
  bool after = false;
};

Task<Exit> complete(Arguments arguments) {
  if (arguments.after) {
    printLine(join(wordsAfter(arguments.words), "\n"));
    co_return Exit::Yes;
  }
  const std::string_view script = lookUp(scripts(), join(arguments.words));
  if (script.empty()) throw Error("name one shell: bash, zsh or fish");
  printLine(script);
  co_return Exit::Yes;
}

}  // namespace

Command completionCommand() {
  auto arguments = std::make_shared<Arguments>();
  return {.name = "completion",
          .summary = "Print the completion script for bash, zsh or fish",
          .details = "Example:\n  source <(ccmigrate completion bash)",
          .options = {{"SHELL", "bash, zsh or fish", &arguments->words},
                      {.names = "--after", .target = &arguments->after, .hidden = true}},
          .formats = {},
          .run = [arguments](Session&) { return complete(*arguments); }};
}

}  // namespace ccmigrate::cli
