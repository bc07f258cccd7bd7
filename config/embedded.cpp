#include "config/embedded.h"

#include <stdexcept>
#include <string>

namespace ccmigrate::config {

std::string_view embeddedFile(std::string_view path) {
  for (const EmbeddedFile& file : embeddedFiles()) {
    if (file.path == path) return file.content;
  }
  throw std::logic_error("the build did not embed " + std::string(path));
}

}  // namespace ccmigrate::config
