#include "controller/base/task.h"

#include <algorithm>
#include <optional>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace ccmigrate {
namespace asio = boost::asio;
namespace {

// Asio looks for cancellation at the start of each co_await.
Task<void> throwIfCancelled() { co_return; }

Task<void> stopAfter(Task<void> task, TaskGroup& group, std::optional<bool>& winner, bool first) {
  co_await std::move(task);
  if (!winner) winner = first;
  group.stop();
}

Task<void> takeIndexes(size_t& next, size_t count, const std::function<Task<void>(size_t)>& work) {
  while (next < count) co_await work(next++);
}

}  // namespace

struct Signal::Waiter {
  // Never expires: it is the cheapest thing in Asio that can be waited for and cancelled.
  asio::steady_timer timer;
};

Task<void> Signal::wait() {
  const auto executor = co_await asio::this_coro::executor;
  Waiter waiter{asio::steady_timer(executor, asio::steady_timer::time_point::max())};
  const auto entry = waiters_.insert(waiters_.end(), &waiter);
  co_await waiter.timer.async_wait(asio::as_tuple(asio::use_awaitable));
  waiters_.erase(entry);
  co_await throwIfCancelled();
}

void Signal::notify() {
  for (Waiter* waiter : waiters_) waiter->timer.cancel();
}

struct TaskGroup::Child {
  asio::cancellation_signal cancel;
};

void TaskGroup::spawn(Task<void> task) {
  pending_.push_back(std::move(task));
  changed_.notify();
}

Task<void> TaskGroup::join() { return drive(false); }

Task<void> TaskGroup::run() { return drive(true); }

void TaskGroup::stop() {
  stopped_ = true;
  changed_.notify();
}

void TaskGroup::launch(const asio::any_io_executor& executor, Task<void> task) {
  const auto child = std::make_shared<Child>();
  const auto entry = running_.insert(running_.end(), child);
  auto onEnd = [this, entry, child](std::exception_ptr failure) {
    running_.erase(entry);
    if (failure && !stopped_) {
      failure_ = std::move(failure);
      stopped_ = true;
    }
    changed_.notify();
  };
  asio::co_spawn(executor, std::move(task),
                 asio::bind_cancellation_slot(child->cancel.slot(), std::move(onEnd)));
}

Task<void> TaskGroup::drive(bool untilStopped) {
  const auto executor = co_await asio::this_coro::executor;
  try {
    while (!stopped_ && (untilStopped || !running_.empty() || !pending_.empty())) {
      if (pending_.empty()) co_await changed_.wait();
      for (auto& task : std::exchange(pending_, {})) {
        if (!stopped_) launch(executor, std::move(task));
      }
    }
  } catch (...) {
    failure_ = std::current_exception();
  }

  stopped_ = true;
  for (const auto& child : std::list(running_)) child->cancel.emit(asio::cancellation_type::all);
  co_await asio::this_coro::throw_if_cancelled(false);
  while (!running_.empty()) co_await changed_.wait();
  co_await asio::this_coro::throw_if_cancelled(true);

  stopped_ = false;
  pending_.clear();
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

Task<bool> race(Task<void> first, Task<void> second) {
  TaskGroup group;
  std::optional<bool> firstWon;
  group.spawn(stopAfter(std::move(first), group, firstWon, true));
  group.spawn(stopAfter(std::move(second), group, firstWon, false));
  co_await group.join();
  co_return firstWon.value();
}

Task<void> forEachIndex(size_t count, size_t limit, std::function<Task<void>(size_t)> work) {
  TaskGroup group;
  size_t next = 0;
  for (size_t i = 0; i < std::min(count, limit); ++i) group.spawn(takeIndexes(next, count, work));
  co_await group.join();
}

Task<void> forever() {
  Signal never;
  co_await never.wait();
}

void runToCompletion(Task<void> task) {
  asio::io_context loop(1);
  std::exception_ptr failure;
  asio::co_spawn(loop, std::move(task), [&](std::exception_ptr thrown) {
    failure = std::move(thrown);
    loop.stop();
  });
  loop.run();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace ccmigrate
