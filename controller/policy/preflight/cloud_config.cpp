#include "controller/policy/preflight/cloud_config.h"

#include <re2/re2.h>

namespace ccmigrate::policy::preflight {

CloudConfig::CloudConfig(std::string object, std::string_view text) : object_(std::move(object)) {
  static const RE2 kSection(R"(^(?:\x{FEFF})?\s*\[\s*([A-Za-z]+)[^\]]*\])");
  // `key = value`, `key: value` or `"key": "value"`, several to a line in JSON; or a comment.
  static const RE2 kSetting(
      R"re([#;].*|"?([\w-]+)"?\s*[=:]\s*(?:"([^"]*)"|'([^']*)'|([^#;,{}]*)))re");
  // Pasting from a web page leaves these.
  static const RE2 kOtherSpace(R"(\p{Zs})");
  std::string lines(text);
  RE2::GlobalReplace(&lines, kOtherSpace, " ");
  std::ranges::replace(lines, '\r', '\n');
  for (const std::string_view line : split(lines, '\n')) {
    re2::StringPiece rest(line.data(), line.size());
    if (std::string section; RE2::PartialMatch(rest, kSection, &section)) {
      sections_.push_back(lowerCase(section));
      continue;
    }
    std::string key;
    std::string quoted;
    std::string singleQuoted;
    std::string bare;
    while (RE2::FindAndConsume(&rest, kSetting, &key, &quoted, &singleQuoted, &bare)) {
      std::string value = quoted.append(singleQuoted).append(trim(bare));
      if (value.empty() || value == "null") continue;
      settings_.push_back(
          {sections_.empty() ? "" : sections_.back(), lowerCase(key), std::move(value)});
    }
  }
}

bool CloudConfig::hasSection(std::string_view section) const {
  return contains(sections_, section);
}

Strings CloudConfig::values(std::string_view section, std::string_view key) const {
  Strings found;
  for (const Setting& setting : settings_) {
    if (setting.key == key && (section.empty() || setting.section == section)) {
      found.push_back(setting.value);
    }
  }
  return found;
}

std::string CloudConfig::value(std::string_view section, std::string_view key) const {
  const Strings found = values(section, key);
  return found.empty() ? "" : found.back();
}

}  // namespace ccmigrate::policy::preflight
