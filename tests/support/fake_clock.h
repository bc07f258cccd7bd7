#pragma once

#include <functional>
#include <map>
#include <random>

#include "controller/base/clock.h"
#include "controller/base/random.h"

namespace ccmigrate::testing {

// Time that moves only when every task is waiting, so an hour passes in microseconds.
class FakeClock final : public Clock {
 public:
  [[nodiscard]] Instant now() const override { return now_; }
  [[nodiscard]] WallTime wallNow() const override;
  Task<void> sleep(Duration duration) override;

  // Runs `task` to its end. Throws when it waits for something that can never come.
  void run(Task<void> task);

  [[nodiscard]] Duration elapsed() const { return now_ - kStart; }

 private:
  static constexpr Instant kStart{24h};

  Instant now_ = kStart;
  std::multimap<Instant, Signal*> sleepers_;
};

class SeededRandom final : public Random {
 public:
  explicit SeededRandom(uint64_t seed = 1) : engine_(seed) {}
  uint64_t next() override { return engine_(); }

 private:
  std::mt19937_64 engine_;
};

}  // namespace ccmigrate::testing
