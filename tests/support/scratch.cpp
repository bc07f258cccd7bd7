#include "tests/support/scratch.h"

#include <array>
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include <fcntl.h>
#include <spawn.h>

#include "controller/base/file.h"
#include "tests/support/descriptor.h"

namespace ccmigrate::testing {
namespace {

namespace fs = std::filesystem;

// A shell in a session of its own waits for the end of a pipe that only this program holds, so not
// even SIGKILL leaves the folder behind. It tries twice, since a dying child may still be writing.
void removeWhenProgramEnds(const std::string& folder) {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  const Descriptor readEnd(ends[0], "make a pipe");

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, readEnd.get(), STDIN_FILENO);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

  const std::array<const char*, 5> arguments{
      "sh", "-c", R"(read -r _; rm -rf "$0" || { sleep 1; rm -rf "$0"; })", folder.c_str()};
  const int failure = posix_spawn(nullptr, "/bin/sh", &files, &attributes,
                                  const_cast<char* const*>(arguments.data()), environ);
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  if (failure != 0) throw Error("cannot start /bin/sh: {}", std::strerror(failure));
}

std::string makeRoot() {
  std::string folder = "/dev/shm/ccmigrate-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) checked(-1, "make a folder under /dev/shm");
  removeWhenProgramEnds(folder);
  return folder;
}

}  // namespace

Scratch::Scratch() {
  static const std::string kRoot = makeRoot();
  static std::atomic<int> count = 0;
  folder_ = fmt::format("{}/{}", kRoot, ++count);
  fs::create_directory(folder_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::string Scratch::path(std::string_view name) const {
  return fmt::format("{}/{}", folder_, name);
}

std::string Scratch::write(std::string_view name, std::string_view content) const {
  std::string file = path(name);
  const std::string draft = file + ".draft";
  fs::create_directories(fs::path(file).parent_path());
  if (!(std::ofstream(draft, std::ios::binary) << content << std::flush)) {
    throw Error("cannot write {}", draft);
  }
  fs::rename(draft, file);
  return file;
}

std::string Scratch::read(std::string_view name) const { return readFile(path(name), 1U << 30U); }

}  // namespace ccmigrate::testing
