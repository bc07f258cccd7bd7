#include "tests/bench/figures.h"

#include <cmath>

#include <fmt/core.h>

#include "controller/base/text.h"
#include "tests/support/usage.h"

namespace ccmigrate::testing::bench {
namespace {

std::string rounded(double value) {
  return value >= 100 || value == std::round(value)
             ? fmt::format("{:.0f}", value)
             : fmt::format("{:.{}g}", value, value < 1 ? 2 : 3);
}

std::string summary(const std::vector<double>& values) {
  const auto [least, most] = std::ranges::minmax(values);
  if (rounded(least) == rounded(most)) return rounded(least);
  return fmt::format("{} ({} to {})", rounded(median(values)), rounded(least), rounded(most));
}

}  // namespace

void Figures::add(const std::string& name, double value) {
  if (!contains(rows_, name)) rows_.push_back(name);
  values_[{name, columns_.back()}].push_back(value);
}

void Figures::addRatio(const std::string& figure, const std::string& floor) {
  const auto latest = [&](const std::string& name) {
    return values_.at({name, columns_.back()}).back();
  };
  add(figure + " / " + floor, latest(figure) / latest(floor));
}

std::string Figures::table() const {
  std::string text = "| Nodes |";
  std::string rule = "|---|";
  for (const int nodes : columns_) {
    text += fmt::format(" {} |", nodes);
    rule += "---|";
  }
  text += "\n" + rule + "\n";
  for (const std::string& name : rows_) {
    text += fmt::format("| `{}` |", name);
    for (const int nodes : columns_) {
      const auto cell = values_.find({name, nodes});
      text += fmt::format(" {} |", cell == values_.end() ? "" : summary(cell->second));
    }
    text += "\n";
  }
  return text;
}

}  // namespace ccmigrate::testing::bench
