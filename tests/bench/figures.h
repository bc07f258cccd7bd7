#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

namespace ccmigrate::testing::bench {

// Every run's value of each figure, by the names in docs/performance.md.
class Figures {
 public:
  // What follows is about a cluster of this size.
  void beginColumn(int nodes) { columns_.push_back(nodes); }
  void add(const std::string& name, double value);
  // Of the latest values of both. A ratio is taken within its own run, since the floor moves.
  void addRatio(const std::string& figure, const std::string& floor);

  // Markdown: each median, with the least and the greatest value.
  [[nodiscard]] std::string table() const;

 private:
  std::vector<int> columns_;
  std::vector<std::string> rows_;
  std::map<std::pair<std::string, int>, std::vector<double>> values_;
};

}  // namespace ccmigrate::testing::bench
