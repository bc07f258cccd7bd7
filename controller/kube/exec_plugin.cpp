#include "controller/kube/exec_plugin.h"

#include <array>
#include <csignal>
#include <cstring>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "controller/base/clock.h"
#include "controller/base/error.h"
#include "controller/http/socket.h"

namespace ccmigrate::kube {
namespace {

constexpr size_t kMostOutputBytes = size_t{1024} * 1024;
constexpr Duration kTimeout = 60s;
// Time for a person to sign in.
constexpr Duration kInteractiveTimeout = 5min;
constexpr Duration kExitPoll = 2ms;

std::vector<char*> pointersTo(Strings& words) {
  std::vector<char*> pointers;
  for (auto& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

Strings environmentWith(StringMap variables) {
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view entry(*each);
    const size_t equals = entry.find('=');
    variables.emplace(entry.substr(0, equals), entry.substr(equals + 1));
  }
  Strings entries;
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

// A running plugin. It shares our standard error, and is killed if it is abandoned.
class Process {
 public:
  Process(Strings words, Strings environment, bool interactive) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error(std::strerror(errno));
    pipe_ = http::Descriptor(ends[0]);
    const http::Descriptor childEnd(ends[1]);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, childEnd.number(), STDOUT_FILENO);
    if (!interactive) {
      posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    }
    const int failure = posix_spawnp(&pid_, words.front().c_str(), &files, nullptr,
                                     pointersTo(words).data(), pointersTo(environment).data());
    posix_spawn_file_actions_destroy(&files);
    if (failure != 0) throw Error("it cannot be run: {}", lowerCase(std::strerror(failure)));
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() {
    if (pid_ == 0) return;
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  Task<void> finish(Clock& clock) {
    do {
      co_await pipe_.wait(http::Descriptor::Ready::ToRead);
    } while (readSome());
    int status = 0;
    while (waitpid(pid_, &status, WNOHANG) == 0) co_await clock.sleep(kExitPoll);
    pid_ = 0;
    if (WIFSIGNALED(status)) throw Error("it was killed by signal {}", WTERMSIG(status));
    if (WEXITSTATUS(status) != 0) throw Error("it exited with status {}", WEXITSTATUS(status));
  }

  std::string output;

 private:
  bool readSome() {
    std::array<char, 16384> buffer;
    const ssize_t count = read(pipe_.number(), buffer.data(), buffer.size());
    if (count <= 0) return count < 0 && errno == EAGAIN;
    output.append(buffer.data(), static_cast<size_t>(count));
    if (output.size() > kMostOutputBytes) throw Error("it printed more than 1 MiB");
    return true;
  }

  http::Descriptor pipe_;
  pid_t pid_ = 0;
};

std::string execInfo(const config::ClusterAccess& access, bool interactive) {
  const config::ExecPlugin& plugin = *access.user.exec;
  Json spec = Json::object({{"interactive", interactive}});
  if (plugin.provideClusterInfo) {
    Json cluster = Json::object({{"server", access.server.origin() + access.server.target}});
    if (!access.tlsServerName.empty()) cluster.set("tls-server-name", access.tlsServerName);
    if (access.insecure) cluster.set("insecure-skip-tls-verify", true);
    if (access.ca.given())
      cluster.set("certificate-authority-data", encodeBase64(access.ca.read()));
    if (!access.proxyUrl.empty()) cluster.set("proxy-url", access.proxyUrl);
    if (!plugin.clusterConfig.empty()) cluster.set("config", Json::parse(plugin.clusterConfig));
    spec.set("cluster", cluster);
  }
  return Json::object(
             {{"apiVersion", plugin.apiVersion}, {"kind", "ExecCredential"}, {"spec", spec}})
      .dump();
}

ExecCredential parseCredential(std::string output, const std::string& apiVersion) {
  Json answer;
  try {
    answer = Json::parse(std::move(output));
  } catch (const Error&) {
    throw Error("what it printed is not JSON");
  }
  if (answer["kind"].text() != "ExecCredential" || answer["apiVersion"].text() != apiVersion) {
    throw Error("what it printed is not an ExecCredential of {}", apiVersion);
  }
  const JsonView status = answer["status"];
  ExecCredential credential{status["token"].string(), status["clientCertificateData"].string(),
                            status["clientKeyData"].string(),
                            parseTime(status["expirationTimestamp"].text())};
  if (credential.certificate.empty() != credential.key.empty() ||
      (credential.token.empty() && credential.key.empty())) {
    throw Error("it gave neither a token nor both a certificate and a key");
  }
  if (status["expirationTimestamp"].exists() && !credential.expiry) {
    throw Error("its expirationTimestamp is not an RFC 3339 time");
  }
  // A plugin in Go prints its zero time for a credential that does not expire.
  if (credential.expiry == WallTime()) credential.expiry.reset();
  return credential;
}

}  // namespace

Task<ExecCredential> runExecPlugin(config::ClusterAccess access) {
  const config::ExecPlugin& plugin = *access.user.exec;
  const bool interactive = plugin.interactiveMode != "Never" && isatty(STDIN_FILENO) == 1;
  bool started = false;
  try {
    if (plugin.interactiveMode == "Always" && !interactive) throw Error("it needs a terminal");
    Strings words = plugin.args;
    words.insert(words.begin(), plugin.command);
    StringMap variables = plugin.environment;
    variables["KUBERNETES_EXEC_INFO"] = execInfo(access, interactive);
    Process process(std::move(words), environmentWith(std::move(variables)), interactive);
    started = true;
    SystemClock clock;
    const Duration timeout = interactive ? kInteractiveTimeout : kTimeout;
    const bool ended = co_await clock.within(timeout, process.finish(clock));
    if (!ended) {
      throw Error("it did not finish within {}", formatDuration(timeout));
    }
    co_return parseCredential(std::move(process.output), plugin.apiVersion);
  } catch (const Error& error) {
    const bool hint = !started && !plugin.installHint.empty();
    throw Error("the credential plugin {} failed: {}; {}", printable(plugin.command), error.what(),
                hint ? printable(trim(plugin.installHint))
                     : "check the user's exec section in the kubeconfig");
  }
}

}  // namespace ccmigrate::kube
