#include <memory>

#include "controller/api/selector.h"
#include "controller/cli/commands.h"
#include "controller/cli/guard/child.h"
#include "controller/cli/guard/guarded_run.h"
#include "controller/cli/migration/probe_options.h"
#include "controller/cli/migration/remote.h"
#include "controller/cli/terminal.h"

namespace ccmigrate::cli {
namespace {

constexpr const char* kDetails =
    R"(It records the baseline, runs COMMAND, waits for the rollout or the OpenShift
upgrade that COMMAND has started, and watches routes, nodes, CSRs and load
balancers for --soak. It needs no operator, and writes nothing to the cluster.

Exit status: 0 no regression; 1 a regression, or not healthy to begin with;
2 could not run; COMMAND's own if it failed; 128+N after signal N.

  ccmigrate guard --probe https://shop.example.com/healthz \
    --undo 'helm rollback ccm' -- helm upgrade ccm ./chart
  ccmigrate guard -- oc adm upgrade --to 4.12.60)";

struct GuardOptions {
  GuardPlan plan;
  ProbeOptions probes;
  std::string selector = formatSelector(api::HealthSpec().selector);
  api::PrometheusQuery prometheus;
};

GuardPlan planOf(GuardOptions options) {
  if (options.plan.command.empty()) {
    throw Error("guard needs a command to run: ccmigrate guard -- helm upgrade ...");
  }
  Child::requireProgram(options.plan.command.front());
  if (options.prometheus.url.empty() != options.prometheus.query.empty()) {
    throw Error("--prometheus-url and --prometheus-query go together");
  }
  for (const std::string& id : options.plan.rules.accepted) checkAcceptId(id);
  api::HealthSpec& health = options.plan.rules.health;
  options.probes.readTrust();
  options.probes.addTo(health);
  options.prometheus.caBundle = options.probes.trust;
  if (!options.prometheus.url.empty()) health.prometheus = options.prometheus;
  health.selector = api::parseSelector(options.selector);
  validate(health);
  return std::move(options.plan);
}

Task<Exit> guard(Session& session, GuardOptions options) {
  GuardPlan plan = planOf(std::move(options));
  // The watches would go on trying a cluster that cannot be reached.
  co_await session.client().get("/api");
  const bool oauth = co_await session.usesOAuthToken(session.client());
  if (oauth) {
    printProgress(
        wrapped("warning: you are signed in with an OAuth token. An outage of the kind that guard "
                "looks for can lock out both guard and --undo; prefer the installer's "
                "certificate kubeconfig."));
  }
  const GuardReport report = co_await runGuarded(session, std::move(plan));
  if (session.options().output == "json") {
    printLine(toJson(report).pretty());
  } else {
    printOutcome(report);
  }
  co_return static_cast<Exit>(report.exitStatus());
}

}  // namespace

Command guardCommand() {
  auto options = std::make_shared<GuardOptions>();
  policy::GuardRules& rules = options->plan.rules;
  return {
      .name = "guard",
      .summary = "Run a command that changes the CCM, and catch what it breaks",
      .details = kDetails,
      .options =
          {{"--undo", "A shell command to run after a regression", &options->plan.undo, "CMD"},
           {"--soak", "How long to watch after the rollout", &rules.soak, "TIME"},
           {"--settle", "Healthy time needed before the command, and at the end", &rules.settle,
            "TIME"},
           {"--deadline", "How long a rollout may get no further: 10m, or 90m for an upgrade",
            &rules.deadline, "TIME"},
           {"--accept", "A difference that is meant, by the id that guard shows", &rules.accepted,
            "ID"},
           {"--probe", "A URL that must stay healthy", &options->probes.urls, "URL"},
           {"--probe-ca", "CAs to trust for --probe and Prometheus", &options->probes.caFile,
            "FILE"},
           {"-l,--selector", "Routes, Ingresses, HTTPRoutes and Services to probe",
            &options->selector, "LABELS"},
           {"--interval", "Time between the probes of one route", &rules.health.interval, "TIME"},
           {"--failure-threshold", "Intervals for which a fault must last",
            &rules.health.failureThreshold, "N"},
           {"--prometheus-url", "A Prometheus server to ask", &options->prometheus.url, "URL"},
           {"--prometheus-query", "PromQL that must return samples, none of them 0",
            &options->prometheus.query, "QUERY"},
           {"COMMAND", "The change, after --", &options->plan.command}},
      .run = [options](Session& session) { return guard(session, *options); }};
}

}  // namespace ccmigrate::cli
