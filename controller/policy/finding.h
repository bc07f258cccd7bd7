#pragma once

#include <string>

namespace ccmigrate::policy {

enum class Severity {
  // The migration will break something.
  Blocker,
  Warning,
  Info,
};

// One thing that a preflight rule has found about one object.
struct Finding {
  std::string rule;
  Severity severity = Severity::Blocker;
  // "node/worker-1".
  std::string object;
  std::string message;
  std::string remedy;
};

}  // namespace ccmigrate::policy
