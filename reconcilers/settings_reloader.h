#pragma once

#include <string>

#include "config/file_watch.h"
#include "config/settings.h"
#include "controller/base/clock.h"
#include "metrics/approval_metrics.h"

namespace ccmigrate::reconcilers {

// Puts each change of the settings file in force, and keeps the last good settings over a bad one.
class SettingsReloader {
 public:
  // Make it before the file is first read, so that no change is missed.
  SettingsReloader(std::string path, metrics::Registry& registry);

  Task<void> run(config::LiveSettings& settings, Clock& clock);

 private:
  void reload(config::LiveSettings& settings);

  std::string path_;
  config::FileWatch watch_;
  metrics::SettingsMetrics metrics_;
};

}  // namespace ccmigrate::reconcilers
