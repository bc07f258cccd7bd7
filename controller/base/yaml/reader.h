#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "controller/base/yaml.h"

namespace ccmigrate::yaml {

// For a whole input, counting each anchor and each alias as one copy of its value.
inline constexpr size_t kMostAliasedValues = 250'000;
inline constexpr size_t kMostAliasedBytes = size_t{32} << 20;
// A value with a longer pointer takes its parent's line, so that lines cost linear memory.
inline constexpr size_t kLongestPointer = 256;

// The documents of UTF-8 text. No error quotes a value, since the text may hold a Secret.
std::vector<Document> readYaml(std::string_view text, std::string_view source, Lines lines);

// One step of a JSON Pointer, with its slash.
std::string pointerStep(std::string_view key);
bool hasRepeatedKey(const std::vector<JsonView::Member>& members);

}  // namespace ccmigrate::yaml
