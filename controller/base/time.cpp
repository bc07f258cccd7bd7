#include "controller/base/time.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ctime>

#include <fmt/core.h>

namespace ccmigrate {
namespace {

using std::chrono::floor;
using std::chrono::sys_days;

struct Unit {
  std::string_view suffix;
  Duration length;
};
constexpr std::array<Unit, 7> kUnits{
    {{"ns", 1ns}, {"us", 1us}, {"µs", 1us}, {"ms", 1ms}, {"s", 1s}, {"m", 1min}, {"h", 1h}}};

// Nanoseconds in 64 bits reach 292 years; this leaves room to add a duration to today.
constexpr Duration kLongestDuration = 24h * 365 * 100;
constexpr sys_days kEarliest = 1700y / 1 / 1;
constexpr sys_days kLatest = 2251y / 1 / 1;

constexpr std::string_view kNumberCharacters = "0123456789.";

// Removes the first `count` characters of `text` and returns them.
std::string_view take(std::string_view& text, size_t count) {
  const std::string_view head = text.substr(0, count);
  text.remove_prefix(head.size());
  return head;
}

std::optional<double> parseDecimal(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

// Whether `text` is `shape` with a digit in place of each 0.
bool hasShape(std::string_view text, std::string_view shape) {
  return std::ranges::equal(text, shape, [](char c, char expected) {
    return expected == '0' ? c >= '0' && c <= '9' : c == expected;
  });
}

int digits(std::string_view text, size_t at, size_t count) {
  int value = 0;
  std::from_chars(text.begin() + at, text.begin() + at + count, value);
  return value;
}

std::optional<Duration> parseOffset(std::string_view text) {
  if (text == "Z" || text == "z") return 0s;
  if (!text.starts_with('+') && !text.starts_with('-')) return std::nullopt;
  // strftime's %z has no colon.
  if (!hasShape(text.substr(1), "00:00") && !hasShape(text.substr(1), "0000")) return std::nullopt;
  const Duration offset = digits(text, 1, 2) * 1h + digits(text, text.size() - 2, 2) * 1min;
  return text[0] == '-' ? -offset : offset;
}

std::string formatToTheSecond(WallTime time) {
  const std::time_t seconds = floor<std::chrono::seconds>(time).time_since_epoch().count();
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%T", &parts)};
}

}  // namespace

std::optional<Duration> parseDuration(std::string_view text) {
  if (text == "0") return 0s;
  Duration total{};
  do {
    const auto number = parseDecimal(take(text, text.find_first_not_of(kNumberCharacters)));
    const std::string_view suffix = take(text, text.find_first_of(kNumberCharacters));
    const auto* unit = std::ranges::find(kUnits, suffix, &Unit::suffix);
    if (!number || unit == kUnits.end()) return std::nullopt;
    const long double nanoseconds = *number * static_cast<long double>(unit->length.count());
    if (nanoseconds > (kLongestDuration - total).count()) return std::nullopt;
    total += Duration(std::llround(nanoseconds));
  } while (!text.empty());
  return total;
}

std::string formatDuration(Duration duration) {
  std::string text;
  if (duration >= 1h) text += fmt::format("{}h", duration / 1h);
  if (duration % 1h >= 1min) text += fmt::format("{}m", duration % 1h / 1min);
  const auto rest = floor<std::chrono::milliseconds>(duration % 1min);
  if (rest > 0s || text.empty()) text += fmt::format("{:g}s", toSeconds(rest));
  return text;
}

std::string formatAge(Duration age) {
  if (age >= 48h) return fmt::format("{}d{}h", age / 24h, age % 24h / 1h);
  if (age >= 1h) return formatDuration(floor<std::chrono::minutes>(age));
  return formatDuration(std::max(0s, floor<std::chrono::seconds>(age)));
}

double toSeconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

std::optional<WallTime> parseTime(std::string_view text) {
  constexpr std::string_view kShape = "0000-00-00T00:00:00";
  std::string head(take(text, kShape.size()));
  // RFC 3339 allows these too, and YAML libraries write the space.
  std::ranges::replace_if(head, [](char c) { return c == 't' || c == ' '; }, 'T');
  if (!hasShape(head, kShape)) return std::nullopt;
  const int year = digits(head, 0, 4);
  const auto date = std::chrono::year(year) / digits(head, 5, 2) / digits(head, 8, 2);
  const int hour = digits(head, 11, 2);
  const int minute = digits(head, 14, 2);
  const int second = digits(head, 17, 2);
  const auto fraction = text.starts_with('.')
                            ? parseDecimal(take(text, text.find_first_not_of(kNumberCharacters)))
                            : 0.0;
  const auto offset = parseOffset(text);
  if (!date.ok() || hour > 23 || minute > 59 || second > 60) return std::nullopt;
  if (!fraction || !offset) return std::nullopt;
  const auto time = sys_days(date) + hour * 1h + minute * 1min + second * 1s -
                    floor<std::chrono::seconds>(*offset);
  // The years 1 (Go's zero time) and 9999 mean "unset" and "never".
  if (time < kEarliest) return WallTime();
  if (time >= kLatest) return kLatest;
  return time + Duration(std::llround(*fraction * 1e9));
}

std::string formatTime(WallTime time) { return formatToTheSecond(time) + "Z"; }

std::string formatMicroTime(WallTime time) {
  return fmt::format("{}.{:06}Z", formatToTheSecond(time),
                     (time - floor<std::chrono::seconds>(time)) / 1us);
}

}  // namespace ccmigrate
