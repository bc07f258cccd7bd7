#include "controller/cli/guard/report.h"

#include <array>

#include <fmt/core.h>

#include "controller/cli/terminal.h"

namespace ccmigrate::cli {
namespace {

using Result = GuardReport::Result;

// A CCM that moves one address tends to move them all. JSON has every one.
constexpr size_t kMostRegressionsShown = 10;
constexpr size_t kMostDifferencesShown = 40;

Json toJson(const policy::Concerns& concerns) {
  Json list = Json::array();
  for (const policy::Concern& concern : concerns) {
    list.push(Json::object(
        {{"id", concern.id}, {"message", concern.message}, {"remedy", concern.remedy}}));
  }
  return list;
}

void printMore(size_t count, size_t shown) {
  if (count > shown) printLine(fmt::format("  and {} more; -o json lists all", count - shown));
}

void printConcerns(const policy::Concerns& concerns) {
  const size_t shown = std::min(concerns.size(), kMostRegressionsShown);
  Strings flags;
  for (size_t i = 0; i < shown; ++i) {
    const policy::Concern& concern = concerns[i];
    printLine(fitted(concern.message, 2));
    if (concern.acceptable) flags.push_back("--accept " + printable(shellWord(concern.id)));
    // Neighbours that share a remedy have it once.
    if (i + 1 < shown && concerns[i + 1].remedy == concern.remedy) continue;
    if (!concern.remedy.empty()) printLine(wrapped(printable(concern.remedy), 4));
    if (!flags.empty())
      printLine("    If this is meant: " + join(flags, "\n                      "));
    flags.clear();
  }
  printMore(concerns.size(), shown);
}

void printDifferences(const std::vector<policy::Difference>& differences) {
  printLine(styled(Style::Bold, "Before and after:"));
  if (differences.empty()) printLine("  no difference");
  const size_t shown = std::min(differences.size(), kMostDifferencesShown);
  for (size_t i = 0; i < shown; ++i) {
    const auto& [object, aspect, before, after] = differences[i];
    const std::string subject = printable(fmt::format("  {} {}:", object, aspect));
    const std::string change = printable(fmt::format("{} -> {}", before, after));
    const bool fits = subject.size() + change.size() < terminalWidth();
    printLine(fmt::format("{}{}{}", subject, fits ? " " : "\n    ", change));
  }
  printMore(differences.size(), shown);
}

std::string undoOutcome(const GuardReport& report) {
  if (!report.undo) return "Nothing was undone.";
  if (report.undo->exitStatus != 0) {
    return fmt::format("The undo failed with exit status {}.", report.undo->exitStatus);
  }
  if (report.undo->recovered) return "The undo ran, and the cluster has recovered.";
  return report.undo->remaining.empty() ? "The undo ran."
                                        : "The undo ran, but the cluster has not recovered.";
}

std::string outcomeOf(const GuardReport& report) {
  switch (report.result) {
    case Result::Passed:
      return "Passed: no regression.";
    case Result::Regressed:
      return "Failed: the cluster regressed. " + undoOutcome(report);
    case Result::UnhealthyBefore:
      return "The command was not run: the cluster was not healthy to begin with.";
    case Result::CommandFailed:
      return fmt::format("The command failed with exit status {}. {}", *report.commandStatus,
                         undoOutcome(report));
    case Result::Interrupted:
      break;
  }
  if (!report.commandStatus) return "Interrupted before the command was run.";
  return "Interrupted: the change is no longer watched. " + undoOutcome(report);
}

}  // namespace

std::string fitted(std::string_view text, size_t indent) {
  const std::string safe = printable(text);
  return outputIsTerminal() ? wrapped(safe, indent) : std::string(indent, ' ') + safe;
}

int GuardReport::exitStatus() const {
  if (result == Result::Interrupted) return 128 + signal;
  if (result == Result::CommandFailed) return *commandStatus;
  return result == Result::Passed ? 0 : 1;
}

Json toJson(const GuardReport& report) {
  constexpr std::array kResults{"Passed", "Regressed", "UnhealthyBefore", "CommandFailed",
                                "Interrupted"};
  Json json = Json::object({{"result", kResults.at(static_cast<size_t>(report.result))},
                            {"message", outcomeOf(report)},
                            {"regressions", toJson(report.regressions)},
                            {"differences", Json::array()},
                            {"probed", report.probed},
                            {"leftOut", Json::array()},
                            {"notes", report.notes}});
  for (const auto& [object, aspect, before, after] : report.differences) {
    json.child("differences")
        .push(Json::object(
            {{"object", object}, {"aspect", aspect}, {"before", before}, {"after", after}}));
  }
  for (const auto& [name, cause] : report.leftOut) {
    json.child("leftOut").push(Json::object({{"name", name}, {"cause", cause}}));
  }
  if (report.commandStatus) {
    json.set("command", Json::object({{"exitStatus", *report.commandStatus}}));
  }
  if (report.undo) {
    json.set("undo", Json::object({{"exitStatus", report.undo->exitStatus},
                                   {"recovered", report.undo->recovered},
                                   {"remaining", toJson(report.undo->remaining)}}));
  }
  return json;
}

void printFindings(const GuardReport& report) {
  if (!report.regressions.empty()) {
    printLine(styled(Style::Red, report.commandStatus ? "Regression:" : "Not healthy:"));
    printConcerns(report.regressions);
  }
  if (report.commandStatus) printDifferences(report.differences);
}

void printOutcome(const GuardReport& report) {
  if (report.undo && !report.undo->remaining.empty()) {
    printLine(styled(Style::Red, "After the undo:"));
    printConcerns(report.undo->remaining);
  }
  for (const std::string& note : report.notes) printLine(wrapped("Note: " + printable(note)));
  printLine(styled(report.result == Result::Passed ? Style::Green : Style::Red, outcomeOf(report)));
}

}  // namespace ccmigrate::cli
