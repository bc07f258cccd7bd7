#pragma once

#include <functional>
#include <memory>
#include <utility>
#include <vector>

namespace ccmigrate {

// Keeps a callback registered for as long as it lives.
using Subscription = std::shared_ptr<const void>;

// Callbacks, called in the order in which they were added. One may add or drop others.
template <class... Args>
class Observers {
 public:
  using Callback = std::function<void(Args...)>;

  [[nodiscard]] Subscription add(Callback callback) {
    auto owned = std::make_shared<Callback>(std::move(callback));
    if (notifying_ == 0) std::erase_if(callbacks_, [](const auto& each) { return each.expired(); });
    callbacks_.push_back(owned);
    return owned;
  }

  void notify(Args... args) {
    ++notifying_;
    for (size_t i = 0, count = callbacks_.size(); i < count; ++i) {
      if (const auto callback = callbacks_[i].lock()) (*callback)(args...);
    }
    --notifying_;
  }

 private:
  std::vector<std::weak_ptr<Callback>> callbacks_;
  int notifying_ = 0;
};

}  // namespace ccmigrate
