#include "controller/base/spelling.h"

#include <numeric>
#include <utility>

#include <fmt/core.h>

namespace ccmigrate {

size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t best =
          std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

std::string suggestion(std::string_view typed, const Strings& known) {
  std::string_view nearest;
  // Two swapped letters count as two edits.
  size_t least = 3;
  for (const std::string& word : known) {
    if (typed.size() >= word.size() + least) continue;
    const size_t distance = editDistance(lowerCase(typed), lowerCase(word));
    if (distance < std::min(least, word.size())) {
      least = distance;
      nearest = word;
    }
  }
  return nearest.empty() ? "" : fmt::format("; did you mean \"{}\"?", nearest);
}

}  // namespace ccmigrate
