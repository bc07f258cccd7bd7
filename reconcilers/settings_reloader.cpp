#include "reconcilers/settings_reloader.h"

#include "controller/base/error.h"
#include "controller/base/log.h"

namespace ccmigrate::reconcilers {
namespace {

constexpr Duration kLookEvery = 1s;
// A file that is being written can read as valid, and as wider than it was meant: so read it only
// once it has been left alone.
constexpr Duration kQuietFor = 250ms;

}  // namespace

SettingsReloader::SettingsReloader(std::string path, metrics::Registry& registry)
    : path_(std::move(path)), watch_({path_}), metrics_(registry) {
  metrics_.valid.Set(1);
}

Task<void> SettingsReloader::run(config::LiveSettings& settings, Clock& clock) {
  if (path_.empty()) co_await forever();
  for (;;) {
    co_await clock.sleep(kLookEvery);
    if (!watch_.changed()) continue;
    do {
      co_await clock.sleep(kQuietFor);
    } while (watch_.changed());
    reload(settings);
  }
}

void SettingsReloader::reload(config::LiveSettings& settings) {
  try {
    settings.replace(config::loadSettings(path_));
    metrics_.valid.Set(1);
    metrics_.reloads.Increment();
    log::info("reloaded the settings", {{"file", path_}});
  } catch (const Error& error) {
    metrics_.valid.Set(0);
    log::error("the settings file is faulty; the last good settings stay in force",
               {{"cause", error.what()}});
  }
}

}  // namespace ccmigrate::reconcilers
