#include <sys/wait.h>

#include "tests/bench/parts.h"
#include "tests/support/usage.h"

namespace ccmigrate::testing::bench {
namespace {

// A command that is over sooner is repeated, and its median taken.
constexpr double kLeastMilliseconds = 300;
constexpr int kAppliedObjects = 500;

// Four kinds, as the manifests of one application have them.
constexpr const char* kApplication = R"(---
apiVersion: v1
kind: ServiceAccount
metadata: {{name: {name}, namespace: {ns}}}
---
apiVersion: v1
kind: ConfigMap
metadata: {{name: {name}, namespace: {ns}}}
data: {{level: info, greeting: hello}}
---
apiVersion: v1
kind: Service
metadata: {{name: {name}, namespace: {ns}}}
spec: {{clusterIP: None, selector: {{app: {name}}}, ports: [{{port: 80}}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {name}, namespace: {ns}}}
spec:
  selector: {{matchLabels: {{app: {name}}}}}
  template:
    metadata: {{labels: {{app: {name}}}}}
    spec:
      serviceAccountName: {name}
      containers: [{{name: main, image: registry.example/app, ports: [{{containerPort: 80}}]}}]
)";

Launch kubectl(const Fleet& fleet, const Strings& arguments) {
  Launch launch = fleet.ccmigrate().launch(arguments);
  launch.arguments.front() = "kubectl";
  return launch;
}

double millisecondsOf(const Launch& launch) {
  const Instant start = std::chrono::steady_clock::now();
  Process process(launch);
  // Process::wait() polls, which would round the time up.
  siginfo_t unused{};
  waitid(P_PID, process.pid(), &unused, WEXITED | WNOWAIT);
  const Duration spent = std::chrono::steady_clock::now() - start;
  if (const Outcome outcome = process.wait(); outcome.exit != 0) {
    throw Error("{} exited {}:\n{}", join(launch.arguments, " "), outcome.exit,
                shorten(outcome.text(), 3000));
  }
  return toSeconds(spent) * 1000;
}

double typicalMillisecondsOf(const Launch& launch) {
  std::vector<double> times;
  double total = 0;
  while (total < kLeastMilliseconds) total += times.emplace_back(millisecondsOf(launch));
  return median(times);
}

void addPair(Figures& figures, const std::string& command, double ours, double theirs) {
  figures.add(command + "_ms", ours);
  figures.add("kubectl_" + command + "_ms", theirs);
  figures.addRatio(command + "_ms", "kubectl_" + command + "_ms");
}

// kubectl keeps the API's discovery on disk, and a person's has it there already.
void warmUpKubectl(const Fleet& fleet) { millisecondsOf(kubectl(fleet, {"api-resources"})); }

Strings applyToNewNamespace(Fleet& fleet, const std::string& ns) {
  std::string manifests;
  for (int i = 0; i < kAppliedObjects / 4; ++i) {
    manifests += fmt::format(fmt::runtime(kApplication), fmt::arg("name", fmt::format("app-{}", i)),
                             fmt::arg("ns", ns));
  }
  fleet.plane().admin().ensureNamespace(ns);
  return {"apply", "-f", fleet.plane().scratch().write(ns + ".yaml", manifests)};
}

}  // namespace

void compareWithKubectl(Fleet& fleet, const Strings& ours, const Strings& theirs,
                        Figures& figures) {
  warmUpKubectl(fleet);
  const double own = typicalMillisecondsOf(fleet.ccmigrate().launch(ours));
  addPair(figures, ours[0].substr(ours[0].find_first_not_of('-')), own,
          typicalMillisecondsOf(kubectl(fleet, theirs)));
}

Task<void> measureCommands(Fleet& fleet, Effort effort, Figures& figures) {
  const std::string machines = fleet.shape().owners == "inventory" ? "" : ",machines";
  const Host host = fleet.host(0);
  const auto kubelet = fleet.connectAs(host);
  co_await tell(*kubelet, "POST", api::kCsrs.path(), Fleet::csrOf(host, "explained"));
  for (int run = 0; run < effort.runs; ++run) {
    compareWithKubectl(fleet, {"check"}, {"get", "nodes" + machines, "-A", "-o", "json"}, figures);
    compareWithKubectl(fleet, {"explain", "csr", "explained"},
                       {"get", "csr" + machines, "-A", "-o", "json"}, figures);
    compareWithKubectl(fleet, {"--help"}, {"--help"}, figures);
  }
  co_await tell(fleet.admin(), "DELETE", api::kCsrs.path({}, "explained"));
}

Task<void> measureApply(Fleet& fleet, Effort effort, Figures& figures) {
  warmUpKubectl(fleet);
  for (int run = 0; run < effort.runs; ++run) {
    const Strings ours = applyToNewNamespace(fleet, fmt::format("ours-{}", run));
    Strings theirs = applyToNewNamespace(fleet, fmt::format("theirs-{}", run));
    theirs.emplace_back("--server-side");
    const double own = millisecondsOf(fleet.ccmigrate().launch(ours));
    addPair(figures, "apply", own, millisecondsOf(kubectl(fleet, theirs)));
  }
  co_return;
}

}  // namespace ccmigrate::testing::bench
