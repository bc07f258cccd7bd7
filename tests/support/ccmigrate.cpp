#include "tests/support/ccmigrate.h"

#include <algorithm>
#include <filesystem>

#include "controller/base/file.h"
#include "tests/support/loopback.h"

namespace ccmigrate::testing {
namespace {

bool isSeries(std::string_view line, std::string_view name, const StringMap& labels) {
  if (line.substr(0, line.find_first_of("{ ")) != name) return false;
  return std::ranges::all_of(labels, [line](const auto& label) {
    const std::string pair = fmt::format("{}=\"{}\"", label.first, label.second);
    return line.find("{" + pair) != std::string::npos || line.find("," + pair) != std::string::npos;
  });
}

}  // namespace

std::string ccmigrateBinary() {
  std::string chosen = environmentVariable("CCMIGRATE_TEST_BINARY");
  if (!chosen.empty()) return chosen;
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "ccmigrate";
}

void Operator::waitUntilReady() {
  const auto readyOrDead = [this] {
    return !running() || httpGet(metricsPort_, "/readyz").status == 200;
  };
  if (!eventually(readyOrDead) || !running()) throw Error("the operator is not ready:\n{}", log());
}

std::string Operator::metrics() const { return httpGet(metricsPort_, "/metrics").body; }

std::optional<double> Operator::metric(std::string_view name, const StringMap& labels) const {
  const std::string page = metrics();
  std::optional<double> sum;
  for (const std::string_view line : split(page, '\n')) {
    if (!isSeries(line, name, labels)) continue;
    sum = sum.value_or(0) + std::stod(std::string(line.substr(line.rfind(' '))));
  }
  return sum;
}

Launch Ccmigrate::launch(const Strings& arguments) const {
  Launch result{.arguments = arguments, .environment = environment};
  result.arguments.insert(result.arguments.begin(), ccmigrateBinary());
  if (!kubeconfig.empty()) result.environment.emplace("KUBECONFIG", kubeconfig);
  return result;
}

Outcome Ccmigrate::run(const Strings& arguments, Duration limit) const {
  return runProgram(launch(arguments), limit);
}

std::unique_ptr<Process> Ccmigrate::start(const Strings& arguments) const {
  return std::make_unique<Process>(launch(arguments));
}

std::unique_ptr<Operator> Ccmigrate::startOperator(const Strings& arguments) const {
  const int port = freePort();
  Strings all{"run", fmt::format("--metrics-bind-address=127.0.0.1:{}", port)};
  all.insert(all.end(), arguments.begin(), arguments.end());
  Ccmigrate program = *this;
  if (operatorKubeconfig) program.kubeconfig = operatorKubeconfig(kubeconfig);
  return std::make_unique<Operator>(program.launch(all), port);
}

}  // namespace ccmigrate::testing
