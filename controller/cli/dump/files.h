#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "controller/cli/dump/layout.h"

// Finds the files of a dump in a folder, an archive or one file.
namespace ccmigrate::cli::dump {

// A must-gather of 500 nodes has about 100,000 entries, and the JSON of 5,000 Nodes about 150 MiB.
struct Limits {
  size_t entries = 1'000'000;
  size_t damagedFiles = 1000;
  size_t fileBytes = size_t{256} << 20;
  // Of the files that are parsed, or kept from an archive to be parsed.
  size_t readBytes = size_t{1} << 30;
  // Of all of an archive's files, which must be unpacked to be passed over.
  size_t unpackedBytes = size_t{64} << 30;
};

struct File {
  // For a person.
  std::string name;
  Place place;
  // Where it is on disk; an archive's files have `content` instead.
  std::string path;
  std::optional<std::string> content;
  // Why it cannot be read.
  std::string fault;
};

struct Files {
  // By name.
  std::vector<File> files;
  // Why there may be more files than these.
  std::string fault;
};

// `path` is "-" for standard input. Throws Error when it cannot be opened, or is past a limit.
Files findFiles(const std::string& path, const std::function<bool(const Place&)>& wanted,
                const Limits& limits);

// Says on standard error each time that another `step` bytes are done.
class Progress {
 public:
  Progress(std::string activity, size_t step) : activity_(std::move(activity)), step_(step) {}

  // The total so far.
  size_t add(size_t bytes);

 private:
  std::string activity_;
  size_t step_;
  size_t done_ = 0;
};

// "256 MiB".
std::string sizeText(size_t bytes);

}  // namespace ccmigrate::cli::dump
