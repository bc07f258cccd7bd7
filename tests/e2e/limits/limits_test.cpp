// The built program, past each limit on a file, under a cap on its memory and CPU time.

#include <filesystem>

#include <gmock/gmock.h>

#include "tests/support/ccmigrate.h"
#include "tests/support/loopback.h"
#include "tests/support/scratch.h"

namespace ccmigrate::testing {
namespace {

using ::testing::HasSubstr;

constexpr size_t kMiB = size_t{1} << 20;
constexpr const char* kDump = "tests/samples/cluster.yaml";

std::string repeated(std::string_view text, size_t times) {
  std::string all;
  for (size_t i = 0; i < times; ++i) all += text;
  return all;
}

// Members that follow one another unpack as one stream, so `repeated` makes a large one cheaply.
std::string gzipped(std::string bytes) {
  return runProgram({.arguments = {"gzip"}, .input = std::move(bytes)}).out;
}

// The first `blocks` of an archive that holds one file of that name and size.
std::string tarHeader(const std::string& name, size_t size, size_t blocks = 1) {
  const Scratch scratch;
  std::filesystem::resize_file(scratch.write("f", ""), size);
  const std::string script = fmt::format("tar -cf - -C {} --transform s/f/{}/ f | head -c {}",
                                         shellWord(scratch.folder()), name, blocks * 512);
  return runProgram({.arguments = {"sh", "-c", script}}).out;
}

class Limits : public ::testing::Test {
 protected:
  void expectRefusal(const Strings& arguments, std::string_view cause, size_t capMiB = 256) {
    Launch launch = Ccmigrate().launch(arguments);
#ifdef __SANITIZE_ADDRESS__
    // AddressSanitizer maps terabytes and holds on to freed memory, so it watches the size itself.
    launch.environment["ASAN_OPTIONS"] = fmt::format("hard_rss_limit_mb={}", capMiB + 1024);
    const Strings caps{"prlimit", "--cpu=100"};
#else
    const Strings caps{"prlimit", "--cpu=20", fmt::format("--as={}", capMiB * kMiB)};
#endif
    launch.arguments.insert(launch.arguments.begin(), caps.begin(), caps.end());
    launch.input = input;
    const Outcome outcome = runProgram(launch, 5min);
    EXPECT_EQ(outcome.exit, 2) << join(arguments, " ");
    EXPECT_THAT(outcome.err, HasSubstr(std::string(cause))) << join(arguments, " ");
  }

  // It takes no space.
  std::string hugeFile() {
    const std::string path = scratch.write("huge.yaml", "a");
    std::filesystem::resize_file(path, 4096 * kMiB);
    return path;
  }

  // Nothing listens at its server, and no test gets as far as dialling it.
  std::string kubeconfig(std::string_view cluster, std::string_view user) {
    return scratch.write("kubeconfig", fmt::format(R"(current-context: x
contexts: [{{name: x, context: {{cluster: c, user: u}}}}]
clusters: [{{name: c, cluster: {{server: "https://127.0.0.1:{}", {}}}}}]
users: [{{name: u, user: {{{}}}}}]
)",
                                                   freePort(), cluster, user));
  }

  Scratch scratch;
  std::string input;
};

TEST_F(Limits, TheSizeOfAFile) {
  for (const std::string& path : {hugeFile(), std::string("/dev/zero")}) {
    expectRefusal({"apply", "-f", path}, "limit of 64 MiB");
    expectRefusal({"check", "--from", kDump, "--ccm", path}, "limit of 64 MiB");
    expectRefusal({"check", "--from", kDump, "--config", path}, "limit of 8 MiB");
    expectRefusal({"check", "--from", kDump, "--cloud-config", path}, "limit of 1 MiB");
    expectRefusal({"guard", "--kubeconfig", kubeconfig("", ""), "--probe-ca", path, "--", "true"},
                  "limit of 1 MiB");
    expectRefusal({"check", "--kubeconfig", path}, "limit of 16 MiB");
    expectRefusal({"kubeconfig", "refresh", path}, "limit of 16 MiB");
    expectRefusal({"check", "--kubeconfig", kubeconfig("", "tokenFile: " + path)},
                  "limit of 16 MiB");
    expectRefusal({"check", "--kubeconfig", kubeconfig("certificate-authority: " + path, "")},
                  "limit of 16 MiB");
  }
  input = std::string(65 * kMiB, '#');
  expectRefusal({"apply", "-f", "-"}, "standard input is larger than the limit of 64 MiB");
}

TEST_F(Limits, NestingAndAliasesInEveryKindOfFile) {
  std::string aliases = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 60; ++i) aliases += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  const std::vector<std::pair<std::string, std::string>> cases{
      {repeated("[", kMiB), "deeper than 200 levels"},
      {repeated(R"({"a":)", kMiB), "deeper than 200 levels"},
      {repeated("- ", kMiB), "deeper than 200 levels"},
      {aliases, "limit of 250000 values"},
      {"a: &a " + repeated("x", kMiB) + "\nb: [" + repeated("*a,", 10'000) + "]", "or 32 MiB"}};
  for (const auto& [text, cause] : cases) {
    const std::string path = scratch.write("in.yaml", text);
    expectRefusal({"apply", "-f", path}, cause);
    expectRefusal({"check", "--from", path}, cause);
    expectRefusal({"check", "--from", kDump, "--config", path}, cause);
    expectRefusal({"check", "--kubeconfig", path}, cause);
  }
}

TEST_F(Limits, TheFilesOfADump) {
  expectRefusal({"check", "--from", hugeFile()}, "larger than 256 MiB");
  expectRefusal({"check", "--from", scratch.folder()}, "limit of 256 MiB");
  const std::string endless = repeated(gzipped(repeated("#", kMiB)), 4096);
  expectRefusal({"check", "--from", scratch.write("endless.gz", endless)}, "larger than 256 MiB",
                640);

  for (int i = 0; i <= 1000; ++i) scratch.write(fmt::format("many/{}.yaml", i), "[");
  expectRefusal({"check", "--from", scratch.path("many")}, "more than 1000 files are damaged");
}

TEST_F(Limits, TheEntriesOfAnArchive) {
  const auto from = [&](const std::string& bytes) {
    return Strings{"check", "--from", scratch.write("archive", bytes)};
  };
  expectRefusal(from(repeated(gzipped(repeated(tarHeader("log", 0), 10'000)), 1000)),
                "more than 1000000 entries");
  expectRefusal(from(tarHeader(repeated("a", 5000), 0, 20)), "name is longer than 4096 bytes");
  expectRefusal(from(tarHeader("log", kMiB * 1024 * 65)), "unpacks to more than 64 GiB");
  const std::string entry =
      gzipped(tarHeader("a.yaml", 64 * kMiB)) + repeated(gzipped(repeated("#", kMiB)), 64);
  expectRefusal(from(repeated(entry, 64)), "more than 1 GiB of objects", 1400);
}

}  // namespace
}  // namespace ccmigrate::testing
