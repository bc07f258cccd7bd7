#include "tests/support/fake_clock.h"

#include <stdexcept>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>

namespace ccmigrate::testing {

WallTime FakeClock::wallNow() const {
  using namespace std::chrono;
  return sys_days(2026y / 1 / 1) + elapsed();
}

Task<void> FakeClock::sleep(Duration duration) {
  Signal due;
  const auto entry = sleepers_.emplace(now_ + std::max(duration, Duration()), &due);
  std::exception_ptr cancelled;
  try {
    co_await due.wait();
  } catch (...) {
    cancelled = std::current_exception();
  }
  sleepers_.erase(entry);
  if (cancelled) std::rethrow_exception(cancelled);
}

void FakeClock::run(Task<void> task) {
  boost::asio::io_context loop(1);
  bool ended = false;
  std::exception_ptr failure;
  boost::asio::co_spawn(loop, std::move(task), [&](std::exception_ptr thrown) {
    ended = true;
    failure = std::move(thrown);
  });
  for (;;) {
    loop.poll();
    if (ended) break;
    if (sleepers_.empty()) throw std::logic_error("every task waits, and none for the clock");
    now_ = sleepers_.begin()->first;
    sleepers_.begin()->second->notify();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace ccmigrate::testing
