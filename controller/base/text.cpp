#include "controller/base/text.h"

#include <cctype>
#include <charconv>

#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/format.h>
#include <openssl/evp.h>

namespace ccmigrate {
namespace {

unsigned char* bytesOf(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

}  // namespace

std::string_view lookUp(const StringMap& map, std::string_view key) {
  const auto found = map.find(key);
  return found == map.end() ? std::string_view() : found->second;
}

std::string lowerCase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string_view trim(std::string_view text) {
  const size_t first = text.find_first_not_of(kWhiteSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kWhiteSpace) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; !text.empty() && start <= text.size();) {
    parts.push_back(text.substr(start, text.find(separator, start) - start));
    start += parts.back().size() + 1;
  }
  return parts;
}

std::string join(const Strings& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string joinSome(const Strings& parts, size_t most) {
  if (parts.size() <= most) return join(parts);
  const auto end = parts.begin() + static_cast<ptrdiff_t>(most);
  return fmt::format("{} and {} more", fmt::join(parts.begin(), end, ", "), parts.size() - most);
}

std::string countOf(size_t count, std::string_view noun) {
  const std::string_view plural = noun.ends_with('s') || noun.ends_with("ch") ? "es" : "s";
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : plural);
}

std::string shorten(std::string_view text, size_t bytes) {
  constexpr std::string_view kEllipsis = "...";
  if (text.size() <= bytes) return std::string(text);
  size_t end = bytes - std::min(bytes, kEllipsis.size());
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;
  return fmt::format("{}{}", text.substr(0, end), kEllipsis.substr(0, bytes));
}

std::optional<int64_t> parseInteger(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

std::string printable(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const auto next = static_cast<unsigned char>(i + 1 < text.size() ? text[i + 1] : 0);
    if (byte == '\n') {
      result += "\\n";
    } else if (byte < 0x20 || byte == 0x7F) {
      result += fmt::format("\\x{:02x}", byte);
    } else if (byte == 0xC2 && next >= 0x80 && next <= 0x9F) {  // terminals obey these too
      result += fmt::format("\\u{:04x}", next);
      ++i;
    } else {
      result += text[i];
    }
  }
  return result;
}

std::string shellWord(std::string_view text) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || contains(std::string_view("%+,-./:=@_"), c);
  };
  if (!text.empty() && std::ranges::all_of(text, plain)) return std::string(text);
  return fmt::format("'{}'", fmt::join(split(text, '\''), R"('\'')"));
}

std::string urlComponent(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

std::string encodeBase64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(bytesOf(text), reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return text;
}

std::optional<std::string> decodeBase64(std::string_view text) {
  std::string packed(text);
  std::erase_if(packed, [](char c) { return c <= ' ' && contains(kWhiteSpace, c); });
  // OpenSSL takes "=" anywhere, and decodes it as zeros.
  const size_t padding = packed.size() - std::min(packed.find('='), packed.size());
  if (padding > 2 || (padding == 2 && packed.back() != '=')) return std::nullopt;
  std::string bytes(packed.size() / 4 * 3, '\0');
  const int length =
      EVP_DecodeBlock(bytesOf(bytes), bytesOf(packed), static_cast<int>(packed.size()));
  if (packed.size() % 4 != 0 || length != static_cast<int>(bytes.size())) return std::nullopt;
  bytes.resize(bytes.size() - padding);
  return bytes;
}

}  // namespace ccmigrate
