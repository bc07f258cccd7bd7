#include "controller/base/file.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "controller/base/error.h"

namespace ccmigrate {

std::string readFile(const std::string& path, size_t mostBytes) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  std::string content;
  std::array<char, 65536> buffer;
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    content.append(buffer.data(), std::fread(buffer.data(), 1, buffer.size(), file.get()));
    if (content.size() > mostBytes) {
      throw Error("{} is larger than the limit of {} KiB", path, mostBytes / 1024);
    }
  }
  if (!file || std::ferror(file.get()) != 0) {
    throw Error("cannot read {}: {}", path, std::strerror(errno));
  }
  return content;
}

std::string environmentVariable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace ccmigrate
