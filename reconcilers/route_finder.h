#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "controller/api/route.h"
#include "controller/policy/route_discovery.h"
#include "controller/runtime/caches.h"

namespace ccmigrate::reconcilers {

// Watches what discovery reads, for as long as it lives. Drop it once the baseline is recorded.
class RouteFinder {
 public:
  // `onChange` is called when discovery() may have changed. It only enqueues a key.
  RouteFinder(runtime::Caches& caches, api::LabelSelector selector, std::function<void()> onChange);
  RouteFinder(const RouteFinder&) = delete;
  RouteFinder& operator=(const RouteFinder&) = delete;

  [[nodiscard]] const api::LabelSelector& selector() const { return selector_; }
  // It changes at any co_await.
  const policy::Discovery& discovery();

 private:
  template <class... T>
  void watch(api::Table<T>&... tables);

  runtime::Caches& caches_;
  api::LabelSelector selector_;
  std::function<void()> onChange_;
  api::RouteTables tables_;
  std::optional<policy::Discovery> discovery_;
  bool openShift_ = false;
  std::vector<Subscription> watches_;
};

}  // namespace ccmigrate::reconcilers
