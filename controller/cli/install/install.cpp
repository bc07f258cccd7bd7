#include <set>

#include "controller/api/node.h"
#include "controller/api/openshift.h"
#include "controller/api/workload.h"
#include "controller/cli/apply/applier.h"
#include "controller/cli/commands.h"
#include "controller/cli/install/installation.h"
#include "controller/cli/terminal.h"
#include "controller/kube/discovery.h"
#include "controller/kube/list.h"

namespace ccmigrate::cli {
namespace {

using install::kName;
using install::kNamespace;
using Manifests = std::vector<apply::Manifest>;

constexpr Duration kRolloutPoll = 500ms;

struct InstallFlags {
  std::string image;
  std::string components = "approver,migration";
  bool dryRun = false;
  bool forceConflicts = false;
  bool wait = false;
  Duration timeout = 5min;
};

struct Cluster {
  install::Shape shape;
  // Of the Deployment that is there.
  std::string image;
};

JsonView containerOf(JsonView deployment) {
  return deployment["spec"]["template"]["spec"]["containers"].at(0);
}

Task<Cluster> survey(kube::Client& client) {
  Cluster cluster;
  const std::string monitoring = "monitoring.coreos.com/v1";
  const std::string openShift = api::kClusterVersions.apiVersion();
  const Strings versions{monitoring, openShift};
  const kube::Discovery discovery = co_await kube::discover(client, versions);
  cluster.shape.monitoring = !discovery.versions.at(monitoring).kinds.empty();
  cluster.shape.openShift = discovery.find(openShift, api::kClusterVersions.kind) != nullptr;

  api::Table<api::Node> nodes({api::kNodes});
  co_await kube::fetch(client, nodes);
  if (!nodes.complete()) throw Error("cannot list the Nodes: {}", nodes.problem);
  const auto controlPlane = static_cast<size_t>(std::ranges::count_if(
      nodes.objects, [](const auto& entry) { return entry.second.isControlPlane(); }));
  cluster.shape.anyNode = controlPlane == 0 && !nodes.objects.empty();
  cluster.shape.singleReplica = (cluster.shape.anyNode ? nodes.objects.size() : controlPlane) == 1;

  const auto deployment = co_await client.get(api::kDeployments.path(kNamespace, kName));
  if (deployment) cluster.image = containerOf(*deployment)["image"].string();
  co_return cluster;
}

// Printing the manifests is of use without a cluster too.
Task<Cluster> surveyOrAssume(Session& session, bool printing) {
  try {
    co_return co_await survey(session.client());
  } catch (const Error& error) {
    if (!printing) throw;
    printProgress(printable(fmt::format(
        "These are for plain Kubernetes, since no cluster could be asked: {}", error.what())));
  }
  co_return Cluster();
}

void setImage(Manifests& manifests, const std::string& image) {
  for (apply::Manifest& manifest : manifests) {
    if (manifest.kind() != "Deployment" || image.empty()) continue;
    JsonRef pod = manifest.root.child("spec").child("template").child("spec");
    pod.child("containers").item(0).set("image", image);
  }
}

// A hosted OpenShift, for one, has no Machine Config Operator to give a role in.
Task<void> dropRolesWithoutNamespace(kube::Client& client, Manifests& manifests) {
  std::set<std::string> namespaces;
  for (const apply::Manifest& manifest : manifests) {
    if (manifest.ns().starts_with("openshift-")) namespaces.emplace(manifest.ns());
  }
  for (const std::string& ns : namespaces) {
    const auto found = co_await client.get("/api/v1/namespaces/" + ns);
    if (!found) std::erase_if(manifests, [&](const apply::Manifest& m) { return m.ns() == ns; });
  }
}

// The roles and bindings that an earlier install of more components may have left.
Manifests rightsBeyond(const Manifests& wanted, bool openShift) {
  Manifests rest = install::manifestsFor({.openShift = openShift});
  std::erase_if(rest, [&](const apply::Manifest& manifest) {
    return kube::groupOf(manifest.apiVersion()) != "rbac.authorization.k8s.io" ||
           std::ranges::find(wanted, manifest.label(), &apply::Manifest::label) != wanted.end();
  });
  return rest;
}

// What is missing from a finished rollout, or nothing.
std::string rolloutGap(JsonView deployment) {
  const JsonView status = deployment["status"];
  const auto count = [&](const char* field) { return status[field].integer().value_or(0); };
  const int64_t wanted = deployment["spec"]["replicas"].integer().value_or(1);
  if (count("observedGeneration") < deployment["metadata"]["generation"].integer().value_or(1)) {
    return "the Deployment controller has not seen the change";
  }
  if (count("updatedReplicas") == wanted && count("replicas") == wanted &&
      count("availableReplicas") == wanted) {
    return "";
  }
  return fmt::format("of {} pods, {} are up to date and {} ready", wanted, count("updatedReplicas"),
                     count("availableReplicas"));
}

Task<bool> awaitRollout(Session& session, Duration timeout) {
  const Instant deadline = session.clock().now() + timeout;
  for (std::string shown;;) {
    const auto deployment =
        co_await session.client().get(api::kDeployments.path(kNamespace, kName));
    const std::string gap = deployment ? rolloutGap(*deployment) : "the Deployment is gone";
    if (gap.empty()) co_return true;
    if (session.clock().now() >= deadline) {
      printProgress(fmt::format(
          "The operator is not ready: {}. See why with:\n  kubectl -n {} describe deployment,pods",
          gap, kNamespace));
      co_return false;
    }
    if (gap != std::exchange(shown, gap)) printProgress("waiting: " + gap);
    co_await session.clock().sleep(kRolloutPoll);
  }
}

Task<Exit> applyAndWait(Session& session, Manifests manifests, Manifests unwanted,
                        const InstallFlags& flags) {
  const apply::Options options{.dryRun = flags.dryRun, .forceConflicts = flags.forceConflicts};
  const apply::Report report = co_await apply::applyManifests(
      session.client(), session.writer(), session.clock(), std::move(manifests), options);
  Strings deleted;
  if (report.ok())
    deleted = co_await install::deleteObjects(session, std::move(unwanted), flags.dryRun);

  if (session.options().output == "json") {
    Json json = report.json();
    json.set("deleted", deleted);
    printLine(json.pretty());
  } else {
    for (const auto& label : deleted)
      printLine(label + (flags.dryRun ? " deleted (dry run)" : " deleted"));
    print(report.text());
  }
  if (!report.ok()) co_return report.interrupted ? Exit::CouldNotRun : Exit::No;
  if (!flags.wait || flags.dryRun) co_return Exit::Yes;
  const bool ready = co_await awaitRollout(session, flags.timeout);
  co_return ready ? Exit::Yes : Exit::No;
}

Task<Exit> runInstall(Session& session, std::shared_ptr<InstallFlags> flags) {
  const bool printing = session.options().output == "yaml";
  if (printing && !flags->dryRun) throw Error("-o yaml prints the manifests; add --dry-run");
  if (flags->image.find_first_of(" \t\r\n") != std::string::npos) {
    throw Error(
        "--image takes a reference without spaces, such as registry.example.com/ccmigrate:1");
  }
  Cluster cluster = co_await surveyOrAssume(session, printing);
  cluster.shape.migrations = flags->components != "approver";
  const std::string image = flags->image.empty() ? cluster.image : flags->image;
  if (image.empty() && !flags->dryRun) {
    throw Error("a first install needs --image REF, an image of ccmigrate that the nodes can pull");
  }
  Manifests manifests = install::manifestsFor(cluster.shape);
  setImage(manifests, image);
  if (cluster.shape.openShift) co_await dropRolesWithoutNamespace(session.client(), manifests);

  if (printing) {
    for (const apply::Manifest& manifest : manifests) print("---\n" + toYaml(manifest.root));
    co_return Exit::Yes;
  }
  if (!cluster.shape.migrations && !cluster.image.empty()) {
    const std::string reason =
        install::whyStillNeeded(co_await install::readMigration(session.client()));
    if (!reason.empty()) {
      printProgress(wrapped("Nothing was changed: " + reason + "."));
      co_return Exit::No;
    }
  }
  if (!cluster.shape.monitoring) {
    printProgress("Monitoring is skipped: the cluster does not serve monitoring.coreos.com/v1.");
  }
  Manifests unwanted = rightsBeyond(manifests, cluster.shape.openShift);
  co_return co_await applyAndWait(session, std::move(manifests), std::move(unwanted), *flags);
}

}  // namespace

Command installCommand() {
  auto flags = std::make_shared<InstallFlags>();
  return {
      .name = "install",
      .summary = "Install the operator in the cluster, or upgrade it",
      .details =
          "The manifests are fitted to the cluster: its control-plane nodes, OpenShift, and the\n"
          "Prometheus Operator.\n"
          "\n"
          "Examples:\n"
          "  ccmigrate install --image registry.example.com/ccmigrate:1 --wait\n"
          "  ccmigrate install --dry-run -o yaml",
      .options = {{"--image", "The operator's image; by default the one that is installed",
                   &flags->image, "REF"},
                  {"--components",
                   "What to run; approver alone cannot touch gates, pools or Nodes",
                   &flags->components,
                   "LIST",
                   {"approver,migration", "approver"}},
                  {"--dry-run", "Write nothing; with -o yaml, print the manifests", &flags->dryRun},
                  {"--force-conflicts", "Take back fields that someone else has changed",
                   &flags->forceConflicts},
                  {"--wait", "Wait until every pod is up to date and ready", &flags->wait},
                  {"--timeout", "How long --wait waits", &flags->timeout}},
      .formats = {"text", "json", "yaml"},
      .run = [flags](Session& session) { return runInstall(session, flags); }};
}

}  // namespace ccmigrate::cli
