#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "controller/runtime/caches.h"

namespace ccmigrate::reconcilers {

// Keeps tables filled for as long as it lives, and calls `wake` at any news of them.
class Watches {
 public:
  explicit Watches(std::function<void()> wake) : wake_(std::move(wake)) {}

  template <class... T>
  void add(runtime::Caches& caches, api::Table<T>&... tables) {
    const auto onChange = [wake = wake_](const auto*, const auto*) { wake(); };
    (held_.push_back(caches.watch(tables, onChange, wake_)), ...);
  }

  // Also calls index.note(before, after) for every change. `index` has to outlive this.
  template <class Index, class... T>
  void feed(Index& index, runtime::Caches& caches, api::Table<T>&... tables) {
    const auto onChange = [&index, wake = wake_](const auto* before, const auto* after) {
      index.note(before, after);
      wake();
    };
    (held_.push_back(caches.watch(tables, onChange, wake_)), ...);
  }

 private:
  std::function<void()> wake_;
  std::vector<Subscription> held_;
};

}  // namespace ccmigrate::reconcilers
