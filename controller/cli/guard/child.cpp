#include "controller/cli/guard/child.h"

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <vector>

#include <dirent.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "controller/base/error.h"
#include "controller/base/file.h"

namespace ccmigrate::cli {
namespace {

constexpr std::array kStopSignals{SIGINT, SIGTERM, SIGHUP, SIGQUIT};

std::atomic<int> lastSignal;
std::atomic<int> signalToForward;

void noteSignal(int number, siginfo_t* info, void* /*context*/) {
  lastSignal = number;
  if (info->si_code != SI_KERNEL) signalToForward = number;
}

// A signal that is ignored, as under nohup, stays so.
void handleStopSignals(const struct sigaction& action) {
  for (const int number : kStopSignals) {
    struct sigaction current{};
    sigaction(number, nullptr, &current);
    if (current.sa_handler != SIG_IGN) sigaction(number, &action, nullptr);
  }
}

bool isProgram(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         access(path.c_str(), X_OK) == 0;
}

bool isOnPath(const std::string& program) {
  const std::string path = environmentVariable("PATH");
  const auto folders = split(path.empty() ? "/bin:/usr/bin" : std::string_view(path), ':');
  return std::ranges::any_of(folders, [&](std::string_view folder) {
    return isProgram(fmt::format("{}/{}", folder.empty() ? "." : folder, program));
  });
}

// Asio leaves its sockets open across exec. Other descriptors must stay: `helm -f <(...)`.
void closeSockets(posix_spawn_file_actions_t& actions) {
  DIR* folder = opendir("/proc/self/fd");
  if (folder == nullptr) return;
  while (const dirent* entry = readdir(folder)) {
    const int descriptor = static_cast<int>(parseInteger(entry->d_name).value_or(0));
    struct stat status{};
    if (descriptor > STDERR_FILENO && fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode)) {
      posix_spawn_file_actions_addclose(&actions, descriptor);
    }
  }
  closedir(folder);
}

}  // namespace

void Child::requireProgram(const std::string& program) {
  const bool isPath = program.find('/') != std::string::npos;
  if (isPath ? isProgram(program) : isOnPath(program)) return;
  // What follows a space may be the command's arguments, and so a secret.
  if (const size_t space = program.find(' '); space != std::string::npos) {
    throw Error(
        "cannot run \"{} ...\": there is no such program; give the command without quotes "
        "around it, or as: sh -c 'COMMAND'",
        program.substr(0, space));
  }
  throw Error("cannot run {}: it is not {}", program, isPath ? "an executable file" : "on PATH");
}

Child::Child(Strings arguments, Output output) {
  std::vector<char*> words;
  for (std::string& argument : arguments) words.push_back(argument.data());
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  closeSockets(actions);
  if (output == Output::ToStandardError) {
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  }
  // We ignore SIGPIPE, and pipelines rely on it.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t defaults;
  sigemptyset(&defaults);
  sigaddset(&defaults, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &defaults);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  const int failure = posix_spawnp(&pid_, words[0], &actions, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure == ENOEXEC) throw Error("cannot run {}: a script needs a #! line", arguments[0]);
  if (failure != 0) throw Error("cannot run {}: {}", arguments[0], std::strerror(failure));
}

std::optional<int> Child::exitStatus() {
  if (exitStatus_) return exitStatus_;
  int status = 0;
  const int ended = waitpid(pid_, &status, WNOHANG);
  if (ended < 0) throw Error("cannot wait for the command: {}", std::strerror(errno));
  if (ended > 0) exitStatus_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  return exitStatus_;
}

void Child::signal(int number) const {
  if (!exitStatus_) kill(pid_, number);
}

StopSignals::StopSignals() {
  // A reader of our output that goes away must not keep the undo from running.
  std::signal(SIGPIPE, SIG_IGN);
  struct sigaction action{};
  action.sa_sigaction = noteSignal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  handleStopSignals(action);
}

StopSignals::~StopSignals() {
  struct sigaction action{};
  action.sa_handler = SIG_DFL;
  handleStopSignals(action);
}

int StopSignals::received() const { return lastSignal; }

void StopSignals::forwardTo(const Child& child) {
  if (const int number = signalToForward.exchange(0); number != 0) child.signal(number);
}

}  // namespace ccmigrate::cli
