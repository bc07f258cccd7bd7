#include "tests/support/process.h"

#include <csignal>
#include <vector>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "controller/base/file.h"
#include "tests/support/scratch.h"

namespace ccmigrate::testing {
namespace {

// Unlike a pipe it never fills up, so nobody has to keep reading.
Descriptor memoryFile(std::string_view content = {}) {
  Descriptor file(memfd_create("stream", MFD_CLOEXEC), "make a file in memory");
  checked(pwrite(file.get(), content.data(), content.size(), 0), "write a file in memory");
  checked(fcntl(file.get(), F_SETFL, O_APPEND), "append to a file in memory");
  return file;
}

std::string contentOf(const Descriptor& file) {
  struct stat facts{};
  checked(fstat(file.get(), &facts), "measure a child's output");
  std::string content(facts.st_size, '\0');
  checked(pread(file.get(), content.data(), content.size(), 0), "read a child's output");
  return content;
}

Strings environmentFor(const Launch& launch) {
  static const Scratch kHome;
  StringMap variables = launch.environment;
  variables.emplace("PATH", environmentVariable("PATH"));
  variables.emplace("HOME", kHome.folder());
  Strings entries;
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> pointersTo(const Strings& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& each : strings) pointers.push_back(const_cast<char*>(each.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// A session of its own keeps the terminal and its Ctrl-C away from the child.
void isolateChild(pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(127);
  setsid();
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  for (const int number : {SIGINT, SIGQUIT, SIGHUP, SIGPIPE}) std::signal(number, SIG_DFL);
}

}  // namespace

Process::Process(const Launch& launch)
    : name_(shorten(join(launch.arguments, " "), 200)), out_(memoryFile()), err_(memoryFile()) {
  const std::string program = findProgram(launch.arguments.at(0));
  const Strings environment = environmentFor(launch);
  const std::vector<char*> argv = pointersTo(launch.arguments);
  const std::vector<char*> envp = pointersTo(environment);
  const Descriptor input = memoryFile(launch.input);
  const pid_t parent = getpid();

  pid_ = checked(fork(), "start a process");
  if (pid_ != 0) return;
  isolateChild(parent);
  dup2(input.get(), STDIN_FILENO);
  dup2(out_.get(), STDOUT_FILENO);
  dup2(err_.get(), STDERR_FILENO);
  // Asio's sockets lack close-on-exec, and a copy in a child would keep them open.
  close_range(STDERR_FILENO + 1, ~0U, 0);
  execve(program.c_str(), argv.data(), envp.data());
  _exit(127);
}

Process::~Process() {
  if (exit_) return;
  killpg(pid_, SIGKILL);
  ::kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool Process::running() {
  int status = 0;
  if (!exit_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    exit_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return !exit_;
}

void Process::signal(int number) {
  if (running()) ::kill(pid_, number);
}

Outcome Process::wait(Duration limit) {
  if (!eventually([this] { return !running(); }, limit)) {
    throw Error("{} still runs after {}:\n{}{}", name_, formatDuration(limit), out(), log());
  }
  return {*exit_, out(), log()};
}

Outcome Process::stop() {
  signal(SIGTERM);
  return wait();
}

Outcome Process::kill() {
  signal(SIGKILL);
  return wait();
}

std::string Process::out() const { return contentOf(out_); }

std::string Process::log() const { return contentOf(err_); }

Outcome runProgram(const Launch& launch, Duration limit) { return Process(launch).wait(limit); }

std::string findProgram(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    checked(access(name.c_str(), X_OK), "run " + name);
    return name;
  }
  // Debian keeps servers such as squid where only root's PATH looks.
  const std::string folders = fmt::format(
      "{}:{}:/usr/sbin", environmentVariable("KUBEBUILDER_ASSETS"), environmentVariable("PATH"));
  for (const std::string_view folder : split(folders, ':')) {
    std::string path = fmt::format("{}/{}", folder, name);
    if (!folder.empty() && access(path.c_str(), X_OK) == 0) return path;
  }
  throw Error("{} is neither in $KUBEBUILDER_ASSETS nor on PATH; `make test` sets it up", name);
}

}  // namespace ccmigrate::testing
