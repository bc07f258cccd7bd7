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
  // The evidence.
  std::string message;
  // What to do, in words. It names no object, so that like findings share it.
  std::string remedy;
  // The remedy for this object as shell commands, one a line; empty when there are none.
  std::string command;
  bool accepted = false;

  // "node-not-ready:node/worker-1". Accepting this accepts the one finding, and accepting `rule`
  // accepts all of the rule's.
  [[nodiscard]] std::string id() const { return rule + ":" + object; }
  [[nodiscard]] bool blocks() const { return severity == Severity::Blocker && !accepted; }
};

}  // namespace ccmigrate::policy
