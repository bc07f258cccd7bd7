#pragma once

#include <memory>
#include <string>

#include "config/proxy.h"
#include "controller/api/approval_settings.h"
#include "controller/base/subscription.h"

namespace ccmigrate::config {

// The settings file. A value never changes; a reload makes a new one.
struct Settings {
  api::ApprovalSettings approval;
  ProxySettings proxy;
};

// An inventory of 5,000 hosts takes under one.
inline constexpr size_t kMostSettingsBytes = size_t{8} << 20;

// From YAML or JSON; an empty text gives the defaults. Throws Error: "SOURCE:LINE: cause".
Settings parseSettings(std::string text, std::string_view source);
// From the file, or the defaults for an empty path. Throws Error.
Settings loadSettings(const std::string& path);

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
