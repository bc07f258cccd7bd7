#include "controller/base/clock.h"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/this_coro.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace ccmigrate {
namespace {

// Unlike sleep(), it ends without an exception when it is cancelled, as nearly every time limit is.
// Those exceptions would be a twentieth of the CPU time of an approval.
Task<void> expiry(Duration limit) {
  const auto executor = co_await boost::asio::this_coro::executor;
  boost::asio::steady_timer timer(executor, limit);
  co_await timer.async_wait(boost::asio::as_tuple(boost::asio::use_awaitable));
}

}  // namespace

Instant SystemClock::now() const { return std::chrono::steady_clock::now(); }

WallTime SystemClock::wallNow() const { return std::chrono::system_clock::now(); }

Task<void> SystemClock::sleep(Duration duration) {
  const auto executor = co_await boost::asio::this_coro::executor;
  boost::asio::steady_timer timer(executor, duration);
  co_await timer.async_wait(boost::asio::use_awaitable);
}

Task<bool> SystemClock::within(Duration limit, Task<void> task) {
  return race(std::move(task), expiry(limit));
}

}  // namespace ccmigrate
