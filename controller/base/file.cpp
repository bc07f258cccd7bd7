#include "controller/base/file.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "controller/base/error.h"

namespace ccmigrate {
namespace {

std::string readStream(FILE* stream, const std::string& name, size_t mostBytes) {
  std::string content;
  std::array<char, 65536> buffer;
  while (stream != nullptr && std::feof(stream) == 0 && std::ferror(stream) == 0) {
    content.append(buffer.data(), std::fread(buffer.data(), 1, buffer.size(), stream));
    if (content.size() > mostBytes) {
      throw Error("{} is larger than the limit of {} KiB", name, mostBytes / 1024);
    }
  }
  if (stream == nullptr || std::ferror(stream) != 0) {
    throw Error("cannot read {}: {}", name, std::strerror(errno));
  }
  return content;
}

}  // namespace

std::string readFile(const std::string& path, size_t mostBytes) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  return readStream(file.get(), path, mostBytes);
}

std::string readStandardInput(size_t mostBytes) {
  return readStream(stdin, "standard input", mostBytes);
}

std::string environmentVariable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace ccmigrate
