#include "controller/base/file.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>

#include <sys/stat.h>

#include "controller/base/error.h"

namespace ccmigrate {
namespace {

std::string readStream(FILE* stream, const std::string& name, size_t mostBytes) {
  const auto requireAtMost = [&](size_t size) {
    if (size <= mostBytes) return;
    const bool mebibytes = mostBytes >= size_t{1} << 20;
    throw Error("{} is larger than the limit of {} {}", name, mostBytes >> (mebibytes ? 20 : 10),
                mebibytes ? "MiB" : "KiB");
  };
  std::string content;
  struct stat facts{};
  if (stream != nullptr && fstat(fileno(stream), &facts) == 0 && S_ISREG(facts.st_mode)) {
    requireAtMost(facts.st_size);
    content.reserve(facts.st_size);
  }
  std::array<char, 65536> buffer;
  while (stream != nullptr && std::feof(stream) == 0 && std::ferror(stream) == 0) {
    const size_t count = std::fread(buffer.data(), 1, buffer.size(), stream);
    requireAtMost(content.size() + count);
    content.append(buffer.data(), count);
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
