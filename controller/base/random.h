#pragma once

#include <cstdint>

#include "controller/base/time.h"

namespace ccmigrate {

// The only source of chance above the HTTP layer, so that a simulation can supply its own.
class Random {
 public:
  virtual ~Random() = default;
  virtual uint64_t next() = 0;

  // From 0 up to, but without, `bound`.
  uint64_t below(uint64_t bound) { return next() % bound; }
  // From `low` to `high`.
  Duration between(Duration low, Duration high) {
    return low + Duration(below(static_cast<uint64_t>((high - low).count()) + 1));
  }
};

// Fit for secrets.
class SystemRandom final : public Random {
 public:
  uint64_t next() override;
};

}  // namespace ccmigrate
