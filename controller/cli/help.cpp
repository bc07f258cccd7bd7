#include "controller/cli/help.h"

#include <fmt/core.h>

#include "controller/cli/global_options.h"
#include "controller/cli/terminal.h"

namespace ccmigrate::cli {
namespace {

constexpr std::string_view kSummary =
    "Moves a cluster to an external cloud controller manager safely, and approves its kubelets' "
    "certificates.";
constexpr std::string_view kDetails =
    "Start with `ccmigrate check`, which changes nothing. Each command has its own --help.\n"
    "Exit status: 0 yes; 1 no (a blocker, a hold, a stale file); 2 could not run.";
constexpr size_t kCommandColumn = 15;
constexpr size_t kOptionColumn = 26;

std::string row(const std::string& label, const std::string& text, size_t column) {
  std::string body = wrapped(text, column);
  if (label.size() + 4 > column) return fmt::format("  {}\n{}\n", label, body);
  return body.replace(0, label.size() + 2, "  " + label) + "\n";
}

std::string defaultOf(const Option& option) {
  const auto& target = option.target;
  if (const auto* flag = std::get_if<bool*>(&target)) return **flag ? "true" : "";
  if (const auto* number = std::get_if<int*>(&target))
    return **number == 0 ? "" : std::to_string(**number);
  if (const auto* text = std::get_if<std::string*>(&target)) return **text;
  if (const auto* list = std::get_if<Strings*>(&target)) return join(**list, ",");
  if (const auto* time = std::get_if<Duration*>(&target)) return formatDuration(**time);
  return "";
}

std::string optionRows(const std::vector<Option>& options) {
  std::string rows;
  for (const Option& option : options) {
    if (option.hidden) continue;
    std::string label = option.names;
    if (const size_t comma = label.find(','); comma != std::string::npos)
      label.insert(comma + 1, " ");
    if (!option.valueName.empty() && label.starts_with('-')) label += " " + option.valueName;
    Strings notes;
    if (!option.choices.empty()) notes.push_back(join(option.choices));
    if (const auto value = defaultOf(option); !value.empty()) notes.push_back("default " + value);
    if (!option.variable.empty()) notes.push_back("$" + option.variable);
    rows += row(
        label, notes.empty() ? option.help : fmt::format("{} ({})", option.help, join(notes, "; ")),
        kOptionColumn);
  }
  return rows;
}

std::string usage(const std::string& path, const Command& command) {
  std::string line = path + (command.subcommands.empty() ? " [OPTION...]" : " COMMAND [OPTION...]");
  for (const Option& option : command.options) {
    if (option.names.starts_with('-')) continue;
    const std::string name =
        option.names + (std::holds_alternative<Strings*>(option.target) ? "..." : "");
    line += option.required ? " " + name : " [" + name + "]";
  }
  return line;
}

}  // namespace

std::string helpText(const std::string& path, const Command& command) {
  const bool top = command.name.empty();
  Strings sections{wrapped(top ? kSummary : command.summary) + "\n",
                   fmt::format("Usage: {}\n", usage(path, command))};
  if (!command.subcommands.empty()) sections.emplace_back("Commands:\n");
  for (const Command& each : command.subcommands) {
    sections.back() += row(each.name, each.summary, kCommandColumn);
  }
  if (const std::string rows = optionRows(command.options); !rows.empty()) {
    sections.push_back("Options:\n" + rows);
  }

  GlobalFlags flags;
  std::vector<Option> globals = globalOptions(flags);
  Option& output = *std::ranges::find(globals, "-o,--output", &Option::names);
  output.hidden = command.formats.empty();
  if (command.run) output.choices = command.formats;
  sections.push_back("Options of every command:\n" + optionRows(globals));

  // Indented lines are examples, which must stay whole to be pasted.
  Strings details;
  for (const std::string_view line : split(top ? kDetails : command.details, '\n')) {
    details.push_back(line.starts_with(' ') ? std::string(line) : wrapped(line));
  }
  if (!details.empty()) sections.push_back(join(details, "\n"));
  return std::string(trim(join(sections, "\n")));
}

}  // namespace ccmigrate::cli
