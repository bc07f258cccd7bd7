#pragma once

#include <optional>
#include <string>
#include <vector>

#include "controller/api/health.h"
#include "controller/base/json.h"
#include "controller/policy/concern.h"
#include "controller/policy/guard/difference.h"

namespace ccmigrate::cli {

// It never holds the commands' text, which can hold secrets.
struct GuardReport {
  enum class Result { Passed, Regressed, UnhealthyBefore, CommandFailed, Interrupted };

  struct Undo {
    int exitStatus = 0;
    bool recovered = false;
    // What is still amiss.
    policy::Concerns remaining;
  };

  Result result = Result::Passed;
  // Nothing when the command was not run.
  std::optional<int> commandStatus;
  int signal = 0;
  policy::Concerns regressions;
  std::vector<policy::Difference> differences;
  Strings probed;
  std::vector<api::LeftOutRoute> leftOut;
  Strings notes;
  std::optional<Undo> undo;

  // The command's own where it has failed, and 128 + N after signal N.
  [[nodiscard]] int exitStatus() const;
};

Json toJson(const GuardReport& report);

// Printable, and wrapped on a terminal. In a pipeline's log it stays one line.
std::string fitted(std::string_view text, size_t indent = 0);

// For a person, in two parts, because an undo runs between them.
void printFindings(const GuardReport& report);
void printOutcome(const GuardReport& report);

}  // namespace ccmigrate::cli
