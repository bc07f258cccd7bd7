#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "controller/base/error.h"
#include "controller/base/time.h"
#include "controller/base/yaml.h"

namespace ccmigrate::config {

// One place in the settings file, read strictly. Every fault is an Error that names its line.
// A place that the file leaves out, or leaves empty, keeps the default.
class Setting {
 public:
  Setting(const Document& document, std::string_view source)
      : document_(&document), source_(source), value_(document.root) {}

  [[nodiscard]] bool exists() const { return value_.exists(); }
  [[nodiscard]] bool isList() const { return value_.isArray(); }
  // Its key in the mapping around it.
  [[nodiscard]] const std::string& key() const { return key_; }

  // Demands a mapping with no keys but these, and suggests the nearest for any other.
  void allowKeys(const Strings& keys) const;
  Setting operator[](std::string_view key) const;
  [[nodiscard]] std::vector<Setting> members() const;
  // A lone value is a list of one.
  [[nodiscard]] std::vector<Setting> items() const;

  // Without white space around it.
  [[nodiscard]] std::string text() const;
  void read(std::string& target) const;
  void read(bool& target) const;
  void read(size_t& target) const;
  void read(Duration& target) const;

  // Throws Error: "SOURCE:LINE: approval.pools[0].name: cause".
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  [[nodiscard]] Setting member(std::string_view key, JsonView value) const;

  const Document* document_;
  std::string_view source_;
  JsonView value_;
  std::string key_;
  std::string pointer_;
  std::string path_;
};

}  // namespace ccmigrate::config
