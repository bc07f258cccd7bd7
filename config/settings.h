#pragma once

#include <memory>
#include <string>

#include "controller/base/subscription.h"

namespace ccmigrate::config {

// The settings file. A value never changes; a reload makes a new one.
struct Settings {};

// The settings in force.
class LiveSettings {
 public:
  // Keep the pointer across a co_await: a reload does not free what it points to.
  [[nodiscard]] std::shared_ptr<const Settings> get() const { return current_; }

  void replace(Settings settings) {
    current_ = std::make_shared<const Settings>(std::move(settings));
    observers_.notify();
  }

  [[nodiscard]] Subscription onChange(std::function<void()> callback) {
    return observers_.add(std::move(callback));
  }

 private:
  std::shared_ptr<const Settings> current_ = std::make_shared<const Settings>();
  Observers<> observers_;
};

}  // namespace ccmigrate::config
