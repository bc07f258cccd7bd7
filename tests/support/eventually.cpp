#include "tests/support/eventually.h"

#include <algorithm>
#include <string>
#include <thread>

#include "controller/base/error.h"

namespace ccmigrate::testing {
namespace {

constexpr Duration kLongestPause = 100ms;

Instant now() { return std::chrono::steady_clock::now(); }

}  // namespace

bool eventually(const std::function<bool()>& condition, Duration limit) {
  const Instant deadline = now() + limit;
  for (Duration pause = 2ms;; pause = std::min(2 * pause, kLongestPause)) {
    const bool lastTry = now() >= deadline;
    try {
      if (condition()) return true;
    } catch (const Error& error) {
      if (lastTry) fmt::print(stderr, "gave up waiting: {}\n", error.what());
    }
    if (lastTry) return false;
    std::this_thread::sleep_for(pause);
  }
}

bool consistently(const std::function<bool()>& condition, Duration period) {
  const Instant deadline = now() + period;
  while (now() < deadline) {
    if (!condition()) return false;
    std::this_thread::sleep_for(kLongestPause);
  }
  return condition();
}

}  // namespace ccmigrate::testing
