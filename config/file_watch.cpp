#include "config/file_watch.h"

#include <utility>

#include <fmt/core.h>
#include <sys/stat.h>

namespace ccmigrate::config {

FileWatch::FileWatch(Strings paths) : paths_(std::move(paths)) { changed(); }

bool FileWatch::changed() {
  std::string stamps;
  for (const auto& path : paths_) {
    struct stat file{};
    if (stat(path.c_str(), &file) == 0 && S_ISREG(file.st_mode)) {
      stamps += fmt::format("{} {} {} {}", file.st_ino, file.st_size, file.st_ctim.tv_sec,
                            file.st_ctim.tv_nsec);
    }
    stamps += ';';
  }
  return std::exchange(stamps_, stamps) != stamps;
}

}  // namespace ccmigrate::config
