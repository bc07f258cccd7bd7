#pragma once

#include <memory>
#include <string>

#include "controller/base/error.h"
#include "tests/support/ccmigrate.h"
#include "tests/support/scratch.h"

namespace ccmigrate::testing {

inline Strings operator+(Strings first, const Strings& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// A fault is lasting after a second.
inline Strings guard(const std::string& soak = "2s") {
  return {"guard", "--soak",     soak,    "--settle",
          "500ms", "--interval", "200ms", "--failure-threshold",
          "5"};
}

// For a test that expects a regression: however slow the machine, the soak does not end first.
inline constexpr const char* kEndlessSoak = "1h";

inline bool says(Process& process, std::string_view text) {
  const auto said = [&] { return process.log().find(text) != std::string::npos; };
  return eventually([&] { return said() || !process.running(); }) && said();
}

// A guard whose command waits until the test has changed the cluster in its place.
class PausedGuard {
 public:
  PausedGuard(const Ccmigrate& product, const Strings& arguments, int exitStatus = 0)
      : process_(
            product.start(arguments + Strings{"--", "sh", "-c",
                                              R"(until [ -e "$0" ]; do sleep 0.1; done; exit $1)",
                                              scratch_.path("go"), std::to_string(exitStatus)})) {
    if (!says(*process_, "running sh")) throw Error("guard ran no command: {}", process_->log());
  }

  Process& process() { return *process_; }
  void endCommand() { scratch_.write("go", ""); }
  Outcome finish() {
    endCommand();
    return process_->wait();
  }

 private:
  Scratch scratch_;
  std::unique_ptr<Process> process_;
};

}  // namespace ccmigrate::testing
