#pragma once

#include <string_view>
#include <vector>

// Text files of the source tree that the build puts into the binary. CMakeLists.txt names them.
namespace ccmigrate::config {

struct EmbeddedFile {
  std::string_view path;
  std::string_view content;
};

// In the order of their paths.
const std::vector<EmbeddedFile>& embeddedFiles();

// By its path from the top of the tree, as in "config/deploy/crd.yaml". The file must exist.
std::string_view embeddedFile(std::string_view path);

}  // namespace ccmigrate::config
