#pragma once

#include <exception>
#include <functional>
#include <list>
#include <memory>
#include <utility>
#include <vector>

#include <boost/asio/awaitable.hpp>

// Structured concurrency on the one I/O thread: no task outlives the code that awaits it, so a task
// may refer to anything that its parent keeps alive. A cancelled task throws at its next co_await.
namespace ccmigrate {

template <class T>
using Task = boost::asio::awaitable<T>;

// Wakes the tasks that wait now. Nothing is remembered, so waiters check their condition in a loop.
class Signal {
 public:
  Task<void> wait();
  void notify();

 private:
  struct Waiter;
  std::list<Waiter*> waiters_;
};

// Tasks that run side by side while join() or run() is awaited. When one throws, or the awaiting
// task is cancelled, the rest are cancelled and awaited before the exception goes on.
class TaskGroup {
 public:
  void spawn(Task<void> task);
  // Until every task has ended, or stop().
  Task<void> join();
  // Until stop(), so that tasks can be spawned at any time.
  Task<void> run();
  // Cancels every task, and lets join() or run() return normally.
  void stop();

 private:
  struct Child;
  Task<void> drive(bool untilStopped);
  void launch(const boost::asio::any_io_executor& executor, Task<void> task);

  std::vector<Task<void>> pending_;
  std::list<std::shared_ptr<Child>> running_;
  std::exception_ptr failure_;
  bool stopped_ = false;
  Signal changed_;
};

// Runs both until one ends, and cancels the other. True when `first` was the one that ended.
Task<bool> race(Task<void> first, Task<void> second);

// Runs work(0) to work(count - 1), in that order, at most `limit` at a time.
Task<void> forEachIndex(size_t count, size_t limit, std::function<Task<void>(size_t)> work);

// Ends only by being cancelled.
Task<void> forever();

// Runs `task` to its end on a new event loop. For main() and tests.
void runToCompletion(Task<void> task);

}  // namespace ccmigrate
