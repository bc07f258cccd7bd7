#include "tests/support/squid.h"

#include <csignal>
#include <filesystem>

#include <unistd.h>

#include "controller/base/error.h"

namespace ccmigrate::testing {
namespace {

namespace fs = std::filesystem;

constexpr const char* kConfiguration = R"(
http_port 127.0.0.1:{plain}
https_port 127.0.0.1:{tls} tls-cert={folder}/proxy.pem
auth_param basic program /usr/lib/squid/basic_ncsa_auth {folder}/users
acl known proxy_auth REQUIRED
acl allowed port {allowed}
http_access deny !known
http_access allow allowed
http_access deny all
hosts_file {folder}/hosts
dns_nameservers 127.0.0.1
access_log none
cache_log /dev/null
cache_mem 0
netdb_filename none
pid_filename none
pinger_enable off
max_filedescriptors 1024
visible_hostname test
)";

// Started as root, squid would change its user, and so lose the signal that ends it with the test.
Strings commandFor(const std::string& configuration) {
  Strings command{findProgram("squid"), "-N", "-d1", "-f", configuration};
  if (getuid() == 0) {
    command.insert(command.begin(), {"setpriv", "--reuid=proxy", "--regid=proxy", "--clear-groups",
                                     "--pdeathsig=KILL"});
  }
  return command;
}

}  // namespace

Squid::Squid(int allowedPort) {
  const KeyPair identity = ca_.issueForLoopback();
  scratch_.write("ca.crt", ca());
  scratch_.write("proxy.pem", identity.certificate + identity.key);
  scratch_.write("users", "alice:" + runProgram({{"openssl", "passwd", "-apr1", "s3cr@t/pw"}}).out);
  scratch_.write("hosts", fmt::format("127.0.0.1 {}\n", kHiddenHost));
  const std::string configuration = scratch_.write(
      "squid.conf", fmt::format(fmt::runtime(kConfiguration), fmt::arg("plain", plainPort_),
                                fmt::arg("tls", tlsPort_), fmt::arg("allowed", allowedPort),
                                fmt::arg("folder", scratch_.folder())));
  const fs::path folder = scratch_.folder();
  for (const auto& each : {folder, folder.parent_path()}) {
    fs::permissions(each, fs::perms::others_exec, fs::perm_options::add);
  }
  for (const auto& file : fs::directory_iterator(folder)) {
    fs::permissions(file, fs::perms::others_read, fs::perm_options::add);
  }

  process_ = std::make_unique<Process>(Launch{commandFor(configuration)});
  if (!eventually([&] { return !process_->running() || listening(tlsPort_); }) ||
      !process_->running()) {
    throw Error("squid did not start:\n{}", process_->log());
  }
}

void Squid::freeze() { process_->signal(SIGSTOP); }

std::string Squid::plainUrl(std::string_view password) const {
  return fmt::format("http://alice:{}@127.0.0.1:{}", password, plainPort_);
}

std::string Squid::tlsUrl() const {
  return fmt::format("https://alice:{}@127.0.0.1:{}", kEncodedPassword, tlsPort_);
}

std::string Squid::tlsOrigin() const { return fmt::format("https://127.0.0.1:{}", tlsPort_); }

}  // namespace ccmigrate::testing
