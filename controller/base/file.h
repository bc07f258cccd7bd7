#pragma once

#include <cstddef>
#include <string>

namespace ccmigrate {

// Reads a file or pipe whole. Throws Error when it cannot, or at once past `mostBytes`.
std::string readFile(const std::string& path, size_t mostBytes);
std::string readStandardInput(size_t mostBytes);

// The variable's value, or nothing.
std::string environmentVariable(const char* name);

}  // namespace ccmigrate
