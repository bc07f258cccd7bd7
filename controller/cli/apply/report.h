#pragma once

#include <string>
#include <vector>

#include "controller/cli/apply/manifest.h"

namespace ccmigrate::apply {

struct Fault {
  int line = 0;
  // Never holds a value of a Secret.
  std::string message;
};

enum class Change {
  // Sound as far as is known, but a fault elsewhere stopped the run.
  NotApplied,
  // These three are predictions in a dry run.
  Created,
  Changed,
  Unchanged,
  // In a dry run: the server cannot judge it until Result::waitedFor exists.
  NotJudged,
  // Optional, and of a kind that the cluster does not serve.
  Skipped,
  Failed,
};

struct Result {
  std::string apiVersion;
  std::string kind;
  std::string ns;
  std::string name;
  std::string source;
  int line = 0;

  Change change = Change::NotApplied;
  // What had to be applied before the server could judge this one: "Namespace shop".
  std::string waitedFor;
  std::vector<Fault> faults;
  // The server's, such as of a pod that its namespace will refuse.
  Strings warnings;

  [[nodiscard]] std::string label() const { return labelOf(kind, ns, name); }
  void fail(int at, std::string message);
};

struct Report {
  // In the order of applying.
  std::vector<Result> results;
  bool dryRun = false;
  // The cluster stopped answering, or accepting the credentials, on the way.
  bool interrupted = false;

  [[nodiscard]] size_t count(Change change) const;
  [[nodiscard]] bool ok() const { return count(Change::Failed) == 0; }
  // "FILE:LINE: Service shop/web: cause", one for each fault, safe for a terminal.
  [[nodiscard]] Strings faults() const;
  // A line for each object and warning, then the faults, then a summary.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] Json json() const;
};

}  // namespace ccmigrate::apply
