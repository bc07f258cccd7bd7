#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace ccmigrate {

using namespace std::chrono_literals;

using Duration = std::chrono::nanoseconds;
// For deadlines and intervals. It means nothing to another process.
using Instant = std::chrono::steady_clock::time_point;
// For what is stored or shown.
using WallTime = std::chrono::system_clock::time_point;

// Go's syntax, as in every Kubernetes API: "90s", "1h30m", "1.5s", "0". Never negative.
std::optional<Duration> parseDuration(std::string_view text);
// What parseDuration reads back, to the millisecond: "1h30m", "1.5s".
std::string formatDuration(Duration duration);
// For a person, in at most two units: "45s", "3m12s", "2d5h".
std::string formatAge(Duration age);
double toSeconds(Duration duration);

// RFC 3339, with any fraction and offset. Before 1700 it is the epoch, and after 2250 it is 2251.
std::optional<WallTime> parseTime(std::string_view text);
// "2026-01-02T03:04:05Z", as in conditions.
std::string formatTime(WallTime time);
// "2026-01-02T03:04:05.000000Z", as Leases and Events demand.
std::string formatMicroTime(WallTime time);

}  // namespace ccmigrate
