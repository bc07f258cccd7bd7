#include "controller/base/log.h"

#include <memory>

#include <spdlog/logger.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "controller/base/text.h"

namespace ccmigrate::log {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger created("", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    created.set_pattern("time=%Y-%m-%dT%H:%M:%S.%eZ level=%l %v", spdlog::pattern_time_type::utc);
    return created;
  }();
  return instance;
}

std::string quoted(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c;
  }
  escaped = printable(escaped);
  const bool bare = !text.empty() && escaped.find_first_of(" =\\") == std::string::npos;
  return bare ? escaped : '"' + escaped + '"';
}

void write(spdlog::level::level_enum level, std::string_view message, Fields fields) {
  if (logger().should_log(level)) logger().log(level, render(message, fields));
}

}  // namespace

void setLevel(Level level) {
  constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                               spdlog::level::err, spdlog::level::off};
  logger().set_level(kLevels.at(static_cast<size_t>(level)));
}

void debug(std::string_view message, Fields fields) {
  write(spdlog::level::debug, message, fields);
}
void info(std::string_view message, Fields fields) { write(spdlog::level::info, message, fields); }
void warning(std::string_view message, Fields fields) {
  write(spdlog::level::warn, message, fields);
}
void error(std::string_view message, Fields fields) { write(spdlog::level::err, message, fields); }

std::string render(std::string_view message, Fields fields) {
  std::string line = "msg=" + quoted(message);
  for (const auto& [key, value] : fields) line += fmt::format(" {}={}", key, quoted(value));
  return line;
}

}  // namespace ccmigrate::log
