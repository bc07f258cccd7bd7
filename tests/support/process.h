#pragma once

#include <optional>
#include <string>

#include "controller/base/json.h"
#include "controller/base/text.h"
#include "tests/support/descriptor.h"
#include "tests/support/eventually.h"

namespace ccmigrate::testing {

struct Launch {
  // The first is a path, or a name on PATH.
  Strings arguments;
  // A child gets PATH, an empty HOME and these. It inherits no proxy and no kubeconfig.
  StringMap environment;
  // All of its standard input, which is never a terminal.
  std::string input;
};

struct Outcome {
  // 128 + N after signal N.
  int exit = 0;
  std::string out;
  std::string err;

  [[nodiscard]] std::string text() const { return out + err; }
  [[nodiscard]] Json json() const { return Json::parse(out); }
};

// A child process. It is killed with this object, and when the thread that started it ends.
class Process {
 public:
  // Throws Error when there is no such program.
  explicit Process(const Launch& launch);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  [[nodiscard]] int pid() const { return pid_; }
  [[nodiscard]] bool running();
  // To it alone, not to its children.
  void signal(int number);
  // Throws Error, with the output so far, when it is still running after `limit`.
  Outcome wait(Duration limit = kPatience);
  // SIGTERM, then wait().
  Outcome stop();
  // SIGKILL, then wait().
  Outcome kill();

  // What it has written so far.
  [[nodiscard]] std::string out() const;
  [[nodiscard]] std::string log() const;

 private:
  std::string name_;
  int pid_ = -1;
  Descriptor out_;
  Descriptor err_;
  std::optional<int> exit_;
};

Outcome runProgram(const Launch& launch, Duration limit = kPatience);

// The path of a program in $KUBEBUILDER_ASSETS or on PATH. Throws Error when there is none.
std::string findProgram(const std::string& name);

}  // namespace ccmigrate::testing
