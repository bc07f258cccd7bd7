#pragma once

#include <string>

#include "controller/base/text.h"

namespace ccmigrate::config {

// Tells when files have been rewritten or replaced, even behind a symbolic link as in a pod's
// volume. Make it before reading them, so that no change is missed. A pipe never changes.
class FileWatch {
 public:
  explicit FileWatch(Strings paths = {});

  // Since the last call.
  bool changed();

 private:
  Strings paths_;
  std::string stamps_;
};

}  // namespace ccmigrate::config
