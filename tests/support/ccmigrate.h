#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "tests/support/process.h"

namespace ccmigrate::testing {

// $CCMIGRATE_TEST_BINARY, else the ccmigrate of the build that this program belongs to.
std::string ccmigrateBinary();

// A running `ccmigrate run`.
class Operator : public Process {
 public:
  Operator(const Launch& launch, int metricsPort) : Process(launch), metricsPort_(metricsPort) {}

  [[nodiscard]] int metricsPort() const { return metricsPort_; }
  // Until /readyz says so. Throws Error with the log.
  void waitUntilReady();
  // The text of /metrics.
  [[nodiscard]] std::string metrics() const;
  // The sum of the series `name` that carry every one of `labels`; nothing when there is none.
  [[nodiscard]] std::optional<double> metric(std::string_view name,
                                             const StringMap& labels = {}) const;

 private:
  int metricsPort_;
};

// The built program, aimed at one cluster.
struct Ccmigrate {
  // Becomes $KUBECONFIG, so a --kubeconfig among the arguments wins. May be empty.
  std::string kubeconfig;
  StringMap environment;
  // Maps `kubeconfig` to the one that startOperator() uses. A control plane maps its
  // administrator's to the operator's own ServiceAccount, and leaves any other as it is.
  std::function<std::string(const std::string&)> operatorKubeconfig;

  [[nodiscard]] Launch launch(const Strings& arguments) const;
  // A command, to its end.
  Outcome run(const Strings& arguments, Duration limit = kPatience) const;
  // A command, in the background.
  [[nodiscard]] std::unique_ptr<Process> start(const Strings& arguments) const;
  // `run`, with its metrics on a free loopback port. Returns at once.
  [[nodiscard]] std::unique_ptr<Operator> startOperator(const Strings& arguments = {
                                                            "--leader-elect=false"}) const;
};

}  // namespace ccmigrate::testing
