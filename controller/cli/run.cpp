#include <memory>

#include "controller/api/cluster_operator.h"
#include "controller/base/file.h"
#include "controller/base/log.h"
#include "controller/cli/commands.h"
#include "controller/cli/operator.h"
#include "controller/cli/signals.h"
#include "controller/cli/stock_approver.h"
#include "controller/cli/version.h"
#include "controller/http/server.h"
#include "metrics/process_metrics.h"
#include "reconcilers/settings_reloader.h"

namespace ccmigrate::cli {
namespace {

struct RunOptions {
  OperatorOptions operatorOptions;
  std::string components = "approver,migration";
  StockApproverFlags stock;
  std::string address = StockApproverFlags::metricsAddress(":9577");
  std::string certificateFile;
  std::string keyFile;
  std::string clusterOperator = api::kClusterOperatorName;
  bool withoutClusterOperator = false;
};

void chooseComponents(std::string_view list, OperatorOptions& options) {
  const auto names = split(list, ',');
  options.approver = contains(names, "approver");
  options.migrations = contains(names, "migration");
  if (names.empty() || names.size() != size_t{options.approver} + size_t{options.migrations}) {
    throw Error("--components takes approver, migration or both with a comma, not \"{}\"", list);
  }
}

reconcilers::OperatorStatusOptions statusOptions(const RunOptions& options) {
  const std::string release = environmentVariable("RELEASE_VERSION");
  return {.name = options.withoutClusterOperator ? "" : options.clusterOperator,
          .version = release.empty() ? std::string(split(versionText(), ' ').at(1)) : release,
          .ns = environmentVariable("POD_NAMESPACE")};
}

http::Page pageAt(std::string_view path, metrics::Registry& registry, const Operator& instance) {
  constexpr const char* kPlain = "text/plain; charset=utf-8";
  if (path == "/metrics")
    return {200, "text/plain; version=0.0.4; charset=utf-8", registry.render()};
  // That the event loop answers is all that liveness means: a restart mends no API server.
  if (path == "/healthz") return {200, kPlain, "ok\n"};
  if (path != "/readyz") return {404, kPlain, "try /metrics, /healthz or /readyz\n"};
  if (instance.ready()) return {200, kPlain, "ok\n"};
  return {503, kPlain, "the caches are not synced; the log says why\n"};
}

Task<Exit> run(Session& session, RunOptions options) {
  chooseComponents(options.components, options.operatorOptions);
  if (options.certificateFile.empty() != options.keyFile.empty()) {
    throw Error("--metrics-cert-file and --metrics-key-file go together");
  }
  options.operatorOptions.status = statusOptions(options);
  options.stock.apply(options.operatorOptions);
  reconcilers::SettingsReloader reloader(session.options().settingsFile, session.metrics());
  session.allowMissingSettingsFile();
  Operator instance(session, options.operatorOptions);
  const Subscription process = metrics::reportProcess(session.metrics(), versionText());

  TaskGroup services;
  services.spawn(reloader.run(session.settings(), session.clock()));
  std::optional<http::Server> server;
  if (options.address != "0") {
    server.emplace(
        http::Server::Options{options.address, options.certificateFile, options.keyFile},
        [&](std::string_view path) { return pageAt(path, session.metrics(), instance); });
    services.spawn(server->run());
  }
  log::info("started", {{"version", versionText()},
                        {"components", options.components},
                        {"metricsPort", server ? std::to_string(server->port()) : "none"},
                        {"dryRun", options.operatorOptions.dryRun ? "true" : "false"}});
  co_await race(instance.runUntil(untilInterrupted()), services.run());
  log::info("stopped");
  co_return Exit::Yes;
}

}  // namespace

Command runCommand() {
  auto options = std::make_shared<RunOptions>();
  OperatorOptions& operation = options->operatorOptions;
  operation.longRunning = true;
  Command command{
      .name = "run",
      .summary = "Run the operator: link Machines, approve CSRs, drive migrations",
      .details = "It serves /metrics, /healthz and /readyz, and stops on SIGTERM or Ctrl-C.",
      .options = {{"--components", "What to run", &options->components, "LIST"},
                  {"--dry-run", "Decide, log and count, but write nothing", &operation.dryRun},
                  {"--leader-elect", "Act only while holding the Lease kube-system/ccmigrate",
                   &operation.leaderElect},
                  {"--cluster-operator-name", "The ClusterOperator to keep on OpenShift",
                   &options->clusterOperator, "NAME"},
                  {"--disable-status-controller", "Keep no ClusterOperator",
                   &options->withoutClusterOperator},
                  {"--metrics-bind-address", "Where to serve metrics and health; 0 for nowhere",
                   &options->address, "HOST:PORT"},
                  {"--metrics-cert-file",
                   "Serve them over TLS with this certificate, which is reloaded",
                   &options->certificateFile, "FILE"},
                  {"--metrics-key-file", "The certificate's key", &options->keyFile, "FILE"}},
      .formats = {},
      .logsItsWork = true,
      .run = [options](Session& session) { return run(session, *options); }};
  std::ranges::move(options->stock.options(operation), std::back_inserter(command.options));
  return command;
}

}  // namespace ccmigrate::cli
