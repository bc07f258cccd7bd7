#pragma once

#include <optional>
#include <string>

#include "controller/base/text.h"

namespace ccmigrate::cli {

// A program of the user's, with our terminal, environment and standard input.
class Child {
 public:
  enum class Output { Shared, ToStandardError };

  // Throws Error when `program` is neither an executable file nor on PATH.
  static void requireProgram(const std::string& program);

  // Throws Error when it cannot be started.
  Child(Strings arguments, Output output);

  // Once it has ended: its exit status, or 128 + N after signal N.
  std::optional<int> exitStatus();
  void signal(int number) const;

 private:
  int pid_ = -1;
  std::optional<int> exitStatus_;
};

// While it lives, the signals that ask a program to stop are noted in place of killing us.
class StopSignals {
 public:
  StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  // The last that has come, or 0.
  [[nodiscard]] int received() const;
  // Passes on one that was sent to us alone. Ctrl-C reaches the child by itself, and to get it
  // twice makes tools such as Terraform abandon their work.
  void forwardTo(const Child& child);
};

}  // namespace ccmigrate::cli
