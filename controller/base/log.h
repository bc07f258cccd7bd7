#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

// Structured lines on standard error: `time=... level=info msg="..." key=value`.
namespace ccmigrate::log {

enum class Level { Debug, Info, Warning, Error, Off };

struct Field {
  std::string_view key;
  std::string_view value;
};
using Fields = std::initializer_list<Field>;

void setLevel(Level level);

// `message` is a literal; what varies goes in the fields, which are quoted and escaped.
void debug(std::string_view message, Fields fields = {});
void info(std::string_view message, Fields fields = {});
void warning(std::string_view message, Fields fields = {});
void error(std::string_view message, Fields fields = {});

// `msg="..." key=value`, without the time and the level.
std::string render(std::string_view message, Fields fields);

}  // namespace ccmigrate::log
