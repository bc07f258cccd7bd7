#pragma once

#include "controller/base/task.h"
#include "controller/base/time.h"

namespace ccmigrate {

// The only source of time above the HTTP layer, so that a simulation can supply its own.
class Clock {
 public:
  virtual ~Clock() = default;
  [[nodiscard]] virtual Instant now() const = 0;
  [[nodiscard]] virtual WallTime wallNow() const = 0;
  virtual Task<void> sleep(Duration duration) = 0;

  // Runs `task` for at most `limit`. True when it ended in time.
  virtual Task<bool> within(Duration limit, Task<void> task) {
    return race(std::move(task), sleep(limit));
  }
};

class SystemClock final : public Clock {
 public:
  [[nodiscard]] Instant now() const override;
  [[nodiscard]] WallTime wallNow() const override;
  Task<void> sleep(Duration duration) override;
  Task<bool> within(Duration limit, Task<void> task) override;
};

}  // namespace ccmigrate
