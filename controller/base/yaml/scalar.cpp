#include "controller/base/yaml/scalar.h"

#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>

namespace ccmigrate::yaml {
namespace {

template <size_t Size>
using Words = std::array<std::string_view, Size>;

constexpr Words<4> kNull{"~", "null", "Null", "NULL"};
constexpr Words<11> kTrue{"true", "True", "TRUE", "y", "Y", "yes", "Yes", "YES", "on", "On", "ON"};
constexpr Words<11> kFalse{"false", "False", "FALSE", "n",   "N",  "no",
                           "No",    "NO",    "off",   "Off", "OFF"};
constexpr Words<3> kInfinity{".inf", ".Inf", ".INF"};
constexpr Words<3> kNotANumber{".nan", ".NaN", ".NAN"};

std::optional<Json> integerOf(std::string_view digits, bool negative) {
  int base = 10;
  if (digits.size() > 1 && digits[0] == '0') {
    const int letter = std::tolower(static_cast<unsigned char>(digits[1]));
    base = letter == 'x' ? 16 : letter == 'b' ? 2 : 8;
    if (base != 8 || letter == 'o') digits.remove_prefix(2);
  }
  uint64_t size = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), size, base);
  if (error != std::errc() || end != digits.end()) return std::nullopt;
  constexpr uint64_t kMostSigned = std::numeric_limits<int64_t>::max();
  if (negative && size > kMostSigned + 1) return std::nullopt;
  if (!negative && size > kMostSigned) return Json::parse(std::to_string(size));
  return Json(static_cast<int64_t>(negative ? 0 - size : size));
}

std::optional<Json> fractionOf(std::string_view digits, bool negative) {
  double value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  if (error != std::errc() || end != digits.end()) return std::nullopt;
  if (negative) value = -value;
  // kubectl sends "replicas: 3.0" as 3, which an integer field accepts.
  constexpr double kMostExact = 0x1p53;
  const bool whole = value == std::trunc(value) && std::abs(value) <= kMostExact;
  return whole ? Json(static_cast<int64_t>(value)) : Json(value);
}

std::optional<Json> numberOf(std::string_view plain) {
  if (contains(kNotANumber, plain)) return Json(std::numeric_limits<double>::quiet_NaN());
  if (plain.starts_with("._")) return std::nullopt;
  const bool negative = plain[0] == '-';
  if (negative || plain[0] == '+') plain.remove_prefix(1);
  if (contains(kInfinity, plain)) return Json(std::numeric_limits<double>::infinity());
  std::string digits(plain);
  std::erase(digits, '_');
  if (digits.find_first_of(".0123456789") != 0) return std::nullopt;
  if (auto integer = integerOf(digits, negative)) return integer;
  return fractionOf(digits, negative);
}

}  // namespace

std::optional<Json> typedValue(std::string_view plain) {
  if (plain.empty()) return Json();
  const char first = plain[0];
  if ((first >= '0' && first <= '9') || first == '-' || first == '+' || first == '.') {
    return numberOf(plain);
  }
  if (plain.size() > kFalse[0].size() ||
      std::string_view("~nNtTyYoOfF").find(first) == std::string_view::npos) {
    return std::nullopt;
  }
  if (contains(kTrue, plain)) return Json(true);
  if (contains(kFalse, plain)) return Json(false);
  if (contains(kNull, plain)) return Json();
  return std::nullopt;
}

}  // namespace ccmigrate::yaml
