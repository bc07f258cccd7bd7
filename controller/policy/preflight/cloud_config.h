#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "controller/base/text.h"

namespace ccmigrate::policy::preflight {

// The settings of a cloud configuration: INI, or the flat keys of a JSON or YAML one. Names are
// looked up in lower case. Values can be passwords, so a finding quotes only paths.
class CloudConfig {
 public:
  CloudConfig(std::string object, std::string_view text);

  // Where it came from, as a finding's object.
  [[nodiscard]] const std::string& object() const { return object_; }
  [[nodiscard]] bool hasSection(std::string_view section) const;
  // Those that are not empty. An empty `section` stands for any.
  [[nodiscard]] Strings values(std::string_view section, std::string_view key) const;
  // The last of them, or nothing.
  [[nodiscard]] std::string value(std::string_view section, std::string_view key) const;

 private:
  struct Setting {
    std::string section;
    std::string key;
    std::string value;
  };

  std::string object_;
  Strings sections_;
  std::vector<Setting> settings_;
};

}  // namespace ccmigrate::policy::preflight
