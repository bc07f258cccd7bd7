#pragma once

#include <string>
#include <string_view>

namespace ccmigrate::testing {

// A new folder in memory. It is removed with this object, or however the program ends.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] std::string path(std::string_view name) const;
  // Creates or atomically replaces the file, and the folders above it. Returns its path.
  std::string write(std::string_view name, std::string_view content) const;
  [[nodiscard]] std::string read(std::string_view name) const;

 private:
  std::string folder_;
};

}  // namespace ccmigrate::testing
