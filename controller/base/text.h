#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ccmigrate {

using Strings = std::vector<std::string>;
using StringMap = std::map<std::string, std::string, std::less<>>;

inline constexpr std::string_view kWhiteSpace = " \t\r\n";

// The value of `key`, or nothing.
std::string_view lookUp(const StringMap& map, std::string_view key);

template <class Range, class Value>
bool contains(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

std::string lowerCase(std::string_view text);
std::string_view trim(std::string_view text);
// Keeps empty parts; an empty text has none.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const Strings& parts, std::string_view separator = ", ");
// "a, b, c and 497 more", so that a message stays short on a large cluster.
std::string joinSome(const Strings& parts, size_t most = 3);
// "1 node", "2 nodes".
std::string countOf(size_t count, std::string_view noun);
// At most `bytes` long, cut between UTF-8 characters and then ending in "...".
std::string shorten(std::string_view text, size_t bytes);
// The whole text as a decimal number.
std::optional<int64_t> parseInteger(std::string_view text);

// Control characters, newlines too, as visible escapes: text from a cluster cannot then drive a
// terminal or forge a line.
std::string printable(std::string_view text);
// One word of a shell command that a person will paste.
std::string shellWord(std::string_view text);
// One segment of a URL's path, or one value of its query.
std::string urlComponent(std::string_view text);

std::string encodeBase64(std::string_view bytes);
// Skips white space.
std::optional<std::string> decodeBase64(std::string_view text);

}  // namespace ccmigrate
