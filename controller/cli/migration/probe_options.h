#pragma once

#include <string>

#include "controller/api/health.h"

namespace ccmigrate::cli {

// --probe and --probe-ca, as `start` and `guard` take them.
struct ProbeOptions {
  Strings urls;
  std::string caFile;
  // The certificates that `caFile` held.
  std::string trust;

  // Once, since the file may be a pipe. Throws Error.
  void readTrust();
  // A probe that is there already keeps its settings, apart from CAs that are given now.
  void addTo(api::HealthSpec& health) const;
};

}  // namespace ccmigrate::cli
