#include "config/setting.h"

#include "controller/base/spelling.h"
#include "controller/base/yaml/reader.h"

namespace ccmigrate::config {
namespace {

constexpr size_t kLongestQuotedKey = 80;

std::string adviceFor(std::string_view key, const Strings& keys) {
  const std::string nearest = suggestion(key.substr(0, kLongestQuotedKey), keys);
  return nearest.empty() ? "; the settings here are " + join(keys) : nearest;
}

}  // namespace

void Setting::allowKeys(const Strings& keys) const {
  for (const Setting& each : members()) {
    if (!contains(keys, each.key())) {
      each.fail("no such setting" + adviceFor(each.key(), keys));
    }
  }
}

Setting Setting::member(std::string_view key, JsonView value) const {
  Setting child = *this;
  child.value_ = value;
  child.key_ = key;
  child.pointer_ += yaml::pointerStep(key);
  child.path_ += (path_.empty() ? "" : ".") + printable(shorten(key, kLongestQuotedKey));
  return child;
}

Setting Setting::operator[](std::string_view key) const { return member(key, value_[key]); }

std::vector<Setting> Setting::members() const {
  if (exists() && !value_.isObject()) fail("expected a mapping, with lines of \"key: value\"");
  std::vector<Setting> children;
  for (const auto& [key, value] : value_.members()) children.push_back(member(key, value));
  return children;
}

std::vector<Setting> Setting::items() const {
  if (exists() && !isList()) return {*this};
  std::vector<Setting> children;
  for (const JsonView value : value_.items()) {
    Setting child = *this;
    child.value_ = value;
    child.pointer_ += fmt::format("/{}", children.size());
    child.path_ += fmt::format("[{}]", children.size());
    children.push_back(std::move(child));
  }
  return children;
}

std::string Setting::text() const {
  if (!exists()) fail("a value is needed here");
  if (value_.isArray() || value_.isObject()) fail("expected one value, not a list or a mapping");
  if (!value_.isString()) fail("expected text; put the value in quotes");
  return std::string(trim(value_.text()));
}

void Setting::read(std::string& target) const {
  if (exists()) target = text();
}

void Setting::read(bool& target) const {
  if (!exists()) return;
  // Templates tend to quote everything.
  const std::string word = value_.isString() ? lowerCase(text()) : value_.dump();
  if (word != "true" && word != "false") fail("expected true or false");
  target = word == "true";
}

void Setting::read(size_t& target) const {
  if (!exists()) return;
  const auto number = value_.isString() ? parseInteger(text()) : value_.integer();
  if (!number || *number < 0) fail("expected a whole number, 0 or more");
  target = static_cast<size_t>(*number);
}

void Setting::read(Duration& target) const {
  if (!exists()) return;
  const auto duration = parseDuration(value_.isString() ? text() : value_.dump());
  if (!duration) fail("expected a duration with its unit, such as 90s, 15m or 2h");
  target = *duration;
}

void Setting::fail(std::string_view cause) const {
  throw Error("{}:{}: {}{}{}", source_, document_->lineOf(pointer_), path_,
              path_.empty() ? "" : ": ", cause);
}

}  // namespace ccmigrate::config
