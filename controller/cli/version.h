#pragma once

#include <string>

namespace ccmigrate::cli {

// "ccmigrate 0.1.0 (commit 1a2b3c4d5e6f)", without a newline.
std::string versionText();

}  // namespace ccmigrate::cli
