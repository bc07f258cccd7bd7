#include <iterator>
#include <limits>

#include "controller/api/migration.h"
#include "controller/base/file.h"
#include "controller/base/spelling.h"
#include "controller/cli/check/planned_ccm.h"
#include "controller/cli/check/summary.h"
#include "controller/cli/commands.h"
#include "controller/cli/dump/dump.h"
#include "controller/cli/machine_source.h"
#include "controller/cli/render/template.h"
#include "controller/cli/session.h"
#include "controller/cli/terminal.h"
#include "controller/kube/api_transport.h"
#include "controller/kube/list.h"
#include "controller/policy/preflight/review.h"
#include "controller/runtime/election.h"
#include "reconcilers/preflight_facts.h"
#include "reconcilers/proxy_watch.h"

namespace ccmigrate::cli {
namespace {

using reconcilers::Round;

constexpr size_t kShownOfEachRule = 3;
// As much as a ConfigMap holds.
constexpr size_t kMostCloudConfigBytes = size_t{1} << 20;

struct CheckOptions {
  Strings from;
  Strings ccm;
  std::string cloudConfig;
  std::string driver;
  Strings accept;
  bool upgrade = false;
  bool all = false;
  MachineSource machines;
};

// What is gathered before the rules run.
struct Evidence {
  api::Snapshot snapshot;
  policy::PreflightInputs inputs;
  check::Result result;
};

policy::SwitchBy switchByOf(bool openShift) {
  return openShift ? policy::SwitchBy::Gate : policy::SwitchBy::Flags;
}

void refuseUnknownRule(const std::string& id) {
  if (policy::isPreflightId(id)) return;
  Strings known;
  for (const auto& rule : policy::preflight::allRules()) known.emplace_back(rule.id);
  throw Error("--accept {}: there is no such rule{}", id,
              suggestion(id.substr(0, id.find(':')), known));
}

std::string readCloudConfig(const std::string& path) {
  std::string text = readFile(path, kMostCloudConfigBytes);
  if (trim(text).empty()) throw Error("the cloud configuration {} is empty", path);
  if (contains(text, '\0')) throw Error("a CCM could not read {}; save it as UTF-8", path);
  return text;
}

policy::PreflightInputs inputsFrom(const CheckOptions& options, Session& session) {
  auto inputs = reconcilers::preflightInputs(*session.settings().get(), session.clock().wallNow());
  std::ranges::for_each(options.accept, refuseUnknownRule);
  inputs.accepted = options.accept;
  if (!options.driver.empty()) inputs.switchBy = switchByOf(options.driver == "OpenShift");
  if (options.upgrade) inputs.switchBy = policy::SwitchBy::Upgrade;
  if (!options.ccm.empty()) {
    check::addPlannedCcms(apply::readManifests(options.ccm, apply::Subfolders::Read), inputs);
  }
  if (!options.cloudConfig.empty()) {
    inputs.cloudConfigs = {{"file/" + options.cloudConfig, readCloudConfig(options.cloudConfig)}};
  }
  return inputs;
}

void readDump(const Strings& paths, Evidence& evidence) {
  dump::Dump dump(paths, preflightFeeds(evidence.snapshot, Round::Either));
  for (const Round round : reconcilers::kRounds)
    dump.fill(preflightFeeds(evidence.snapshot, round));
  dump::assumeNoMachines(evidence.inputs.approval, evidence.snapshot);
  evidence.inputs.oauthToken = policy::OAuthToken::Unknown;
  // Ages are those of the day on which the dump was taken.
  evidence.inputs.now = dump.takenAt().value_or(evidence.inputs.now);
  evidence.result.source =
      join(paths) + (dump.takenAt() ? ", taken about " + formatTime(*dump.takenAt()) : "");
  evidence.result.damage = dump.damage();
}

// So that `check` agrees with a migration about what has been accepted.
Task<void> followMigration(kube::Client& client, policy::PreflightInputs& inputs) {
  auto migrations = api::migrationTable();
  api::TableFeed feed(migrations);
  co_await kube::list(client, feed);
  const api::CloudMigration* migration = migrations.one();
  if (migration == nullptr) co_return;
  const api::MigrationSpec& spec = migration->spec;
  inputs.accepted.insert(inputs.accepted.end(), spec.accept.begin(), spec.accept.end());
  if (spec.driver && inputs.switchBy == policy::SwitchBy::Detect) {
    inputs.switchBy = switchByOf(spec.driver == api::DriverKind::OpenShift);
  }
}

Task<void> judgeSignIn(Session& session, policy::PreflightInputs& inputs) {
  const bool oauth = co_await session.usesOAuthToken(session.client());
  if (!oauth) co_return;
  const runtime::LeaseOptions ours;
  api::Table<api::Lease> leases({api::kLeases, ours.ns, ours.name});
  api::TableFeed feed(leases);
  co_await kube::list(session.client(), feed);
  // The holder's clock may differ from ours.
  const api::Lease* lease = leases.one();
  const bool operatorRuns = lease != nullptr && !lease->holder.empty() &&
                            inputs.now - lease->renewed < lease->duration + 1min;
  inputs.oauthToken = operatorRuns ? policy::OAuthToken::Watching : policy::OAuthToken::Driving;
}

Task<void> showProgress(Clock& clock) {
  for (const Instant start = clock.now();;) {
    co_await clock.sleep(3s);
    printProgress(fmt::format("Reading the cluster: {} so far", formatAge(clock.now() - start)));
  }
}

Task<void> readFacts(Session& session, const MachineSource& machines, api::Snapshot& snapshot) {
  if (!machines.managementKubeconfig.empty()) {
    co_await kube::fetch(machines.management(session), snapshot.openShiftMachines,
                         snapshot.clusterApiMachines);
  }
  co_await reconcilers::fetchPreflightFacts(machines.workload(session), snapshot);
}

Task<void> readCluster(Session& session, const MachineSource& machines, Evidence& evidence) {
  kube::Client& client = machines.workload(session);
  TaskGroup reads;
  reads.spawn(readFacts(session, machines, evidence.snapshot));
  reads.spawn(followMigration(client, evidence.inputs));
  if (machines.workloadKubeconfig.empty()) reads.spawn(judgeSignIn(session, evidence.inputs));
  co_await race(reads.join(), showProgress(session.clock()));

  const kube::ApiTransport& transport = session.transportOf(client);
  evidence.result.source =
      fmt::format("{}, at {}", transport.access().server.origin(), formatTime(evidence.inputs.now));
  evidence.result.proxy =
      reconcilers::describeProxies(*session.proxies(), transport, evidence.snapshot);
}

void printResult(const check::Result& result, const std::string& format, bool all) {
  if (format == "json") return printLine(toJson(result).pretty());
  const Json summary =
      summarize(result, all ? std::numeric_limits<size_t>::max() : kShownOfEachRule);
  print(format == "html" ? render::html("check", summary) : check::toText(summary));
}

Task<Exit> runCheck(Session& session, std::shared_ptr<const CheckOptions> options) {
  Evidence evidence{.inputs = inputsFrom(*options, session)};
  options->machines.select(evidence.snapshot);
  if (options->from.empty()) {
    co_await readCluster(session, options->machines, evidence);
  } else {
    readDump(options->from, evidence);
  }
  const auto& nodes = evidence.snapshot.nodes;
  check::Result& result = evidence.result;
  result.preflight = policy::runPreflight(evidence.snapshot, evidence.inputs);
  result.nodes = nodes.objects.size();

  printResult(result, session.options().output, options->all);
  if (!result.preflight.blockers().empty()) co_return Exit::No;
  // A script would take exit status 0 for a cluster that is fit to switch.
  if (!nodes.readable()) throw Error("too little was checked without the Nodes: {}", nodes.problem);
  co_return Exit::Yes;
}

}  // namespace

Command checkCommand() {
  const auto options = std::make_shared<CheckOptions>();
  Command command{
      .name = "check",
      .summary = "Find what the switch would break; changes nothing",
      .details =
          "Exits 1 when there is a blocker. A rule whose input is missing or forbidden is "
          "listed as not checked.\n\n"
          "Examples:\n"
          "  ccmigrate check\n"
          "  ccmigrate check --from must-gather.tar.gz -o html > preflight.html\n"
          "  ccmigrate check --ccm manifests/ --cloud-config cloud.conf",
      .options = {dump::fromOption(options->from),
                  {"--ccm", "Judge these CCM manifests before they are applied", &options->ccm,
                   "PATH"},
                  {"--cloud-config", "The cloud configuration that the CCM will read",
                   &options->cloudConfig, "FILE"},
                  {"--driver",
                   "How the cluster is to be switched; detected when left out",
                   &options->driver,
                   "NAME",
                   {"OpenShift", "Kubernetes"}},
                  {"--upgrade", "Check for an OpenShift upgrade that switches, instead of the gate",
                   &options->upgrade},
                  {"--accept", "Do not count this rule, or this one finding, as a blocker",
                   &options->accept, "ID"},
                  {"--all", "List every object of each finding", &options->all}},
      .formats = {"text", "json", "html"},
      .run = [options](Session& session) { return runCheck(session, options); }};
  std::ranges::move(options->machines.options(), std::back_inserter(command.options));
  return command;
}

}  // namespace ccmigrate::cli
