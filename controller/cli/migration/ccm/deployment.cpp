#include "controller/cli/migration/ccm/deployment.h"

#include <array>
#include <filesystem>

#include "controller/cli/apply/applier.h"
#include "controller/cli/check/planned_ccm.h"
#include "controller/cli/migration/ccm/record.h"
#include "controller/cli/terminal.h"
#include "controller/kube/discovery.h"
#include "controller/kube/list.h"
#include "controller/policy/migration/kubernetes/driver.h"
#include "reconcilers/preflight_facts.h"

namespace ccmigrate::cli::ccm {
namespace {

namespace fs = std::filesystem;

// Holds the uid of the migration for which `step` created the object.
constexpr const char* kCreatedFor = "ccmigrate.io/created-for";
// Deleting one of these takes with it what others have put there.
constexpr std::array kKeptKinds{"Namespace", "CustomResourceDefinition", "PersistentVolumeClaim"};

Json referenceTo(const apply::Manifest& manifest, const std::string& ns) {
  return Json::object({{"apiVersion", manifest.apiVersion()},
                       {"kind", manifest.kind()},
                       {"namespace", manifest.ns().empty() ? ns : manifest.ns()},
                       {"name", manifest.name()}});
}

struct Found {
  std::string path;
  // Nothing when it does not exist.
  std::optional<Json> object;
};

Task<Found> lookUpObject(kube::Client& client, Json reference) {
  const Strings versions{reference["apiVersion"].string()};
  const kube::Discovery discovery = co_await kube::discover(client, versions);
  Found found;
  if (const auto* kind = discovery.find(versions.front(), reference["kind"].text())) {
    found.path = kind->path(reference["namespace"].text(), reference["name"].text());
    found.object = co_await client.get(found.path);
  }
  co_return found;
}

bool wasCreatedFor(JsonView object, const api::Meta& migration) {
  return object["metadata"]["annotations"][kCreatedFor].text() == migration.uid;
}

// The record is saved before anything is created, so that no crash leaves an object unlisted.
Task<void> markNewObjects(Session& session, api::Meta migration, Source& source) {
  Record record = co_await loadRecord(session, migration);
  for (apply::Manifest& manifest : source.manifests) {
    const Json reference = referenceTo(manifest, source.ns);
    const Found found = co_await lookUpObject(session.client(), reference);
    if (found.object && !wasCreatedFor(*found.object, migration)) continue;
    manifest.root.child("metadata").child("annotations").set(kCreatedFor, migration.uid);
    if (!contains(record.created.items(), reference)) record.created.push(reference);
  }
  co_await saveRecord(session, migration, record);
}

// Judged from the mirror pods, since the status may be out of date, or forged.
Task<policy::Concerns> rivalsOf(Session& session, const Manifests& manifests) {
  api::Snapshot snapshot;
  co_await kube::fetch(session.client(), snapshot.staticPods);
  if (!snapshot.staticPods.complete()) co_return policy::unreadable({&snapshot.staticPods});
  for (const apply::Manifest& manifest : manifests) {
    if (manifest.kind() != "Deployment" && manifest.kind() != "DaemonSet") continue;
    auto& table = manifest.kind() == "Deployment" ? snapshot.deployments : snapshot.daemonSets;
    const auto workload = api::decodeObject<api::Workload>(manifest.root);
    table.objects[workload.meta.key()] = workload;
  }
  const policy::KubernetesTables unread;
  co_return policy::Owners(snapshot, unread.leases).rivals(session.clock().wallNow());
}

// Its workload goes first, so that the CCM stops before it loses its rights and configuration.
std::vector<JsonView> inOrderOfRemoval(JsonView references) {
  std::vector<JsonView> ordered = references.items();
  std::ranges::stable_partition(
      ordered, [](JsonView reference) { return reference["apiVersion"].text() == "apps/v1"; });
  return ordered;
}

}  // namespace

Source readSource(Session& session, const Strings& paths) {
  Source source{.manifests = apply::readManifests(paths), .ns = session.defaultNamespace()};
  for (const std::string& path : paths) {
    source.paths.push_back(path == "-" ? path : fs::absolute(path).lexically_normal().string());
  }
  restrained(source.manifests, false, source.ns);
  return source;
}

Task<Source> recallSource(Session& session, api::Meta migration) {
  const Record record = co_await loadRecord(session, migration);
  Source source{.paths = record.paths, .ns = record.ns};
  if (record.paths.empty()) co_return source;
  for (const std::string& path : record.paths) {
    std::error_code ignored;
    if (path != "-" && (fs::is_regular_file(path, ignored) || fs::is_directory(path, ignored))) {
      continue;
    }
    throw Error("the CCM's manifests are not at {} any more; name them: ccmigrate step --ccm PATH",
                printable(path));
  }
  source.manifests = apply::readManifests(record.paths);
  if (digestOf(source.manifests) != record.digest) {
    throw Error(
        "the manifests in {} have changed since they were given to --ccm; look at them, then run: "
        "ccmigrate step --ccm PATH",
        printable(join(record.paths)));
  }
  co_return source;
}

Task<void> rememberSource(Session& session, api::Meta migration, Source source) {
  Record record = co_await loadRecord(session, migration);
  record.paths = source.paths;
  record.digest = digestOf(source.manifests);
  record.ns = source.ns;
  co_await saveRecord(session, migration, record);
}

Task<bool> passesPreflight(Session& session, Source source, Strings accepted) {
  auto inputs = reconcilers::preflightInputs(*session.settings().get(), session.clock().wallNow());
  inputs.accepted = std::move(accepted);
  check::addPlannedCcms(source.manifests, inputs);
  api::Snapshot snapshot;
  co_await reconcilers::fetchPreflightFacts(session.client(), snapshot);
  const policy::Preflight preflight = policy::runPreflight(snapshot, inputs);
  if (preflight.platform.openShift) {
    throw Error("OpenShift deploys its own cloud controller manager; leave --ccm out");
  }
  bool passes = true;
  // The other blockers are the cluster's, and hold the migration itself.
  for (const policy::Finding& finding : preflight.blockers()) {
    if (finding.object != inputs.plannedCcms.front().object() &&
        !inputs.cloudConfigs.contains(finding.object)) {
      continue;
    }
    passes = false;
    printProgress(wrapped(printable(
        fmt::format("Blocker {}: {}. {}", finding.id(), finding.message, finding.remedy))));
  }
  if (!passes) printProgress("The manifests were not used. Mend them, or accept those ids.");
  co_return passes;
}

Task<bool> deploy(Session& session, api::CloudMigration migration, Source source) {
  const api::MigrationStatus& status = migration.status;
  if (status.stage < static_cast<int64_t>(policy::KubernetesStage::EnableCloudNode)) {
    source.manifests = restrained(source.manifests, status.managers.leaderMigration, source.ns);
  }
  const policy::Concerns rivals = co_await rivalsOf(session, source.manifests);
  if (!rivals.empty()) {
    printProgress("The manifests were not applied. With them, " +
                  printable(rivals.front().message));
    co_return false;
  }
  printProgress("Applying the CCM's manifests from " + printable(join(source.paths)));
  co_await markNewObjects(session, migration.meta, source);
  const apply::Options options{.ns = source.ns};
  const apply::Report report = co_await apply::applyManifests(
      session.client(), session.writer(), session.clock(), std::move(source.manifests), options);
  printProgress(trim(report.text()));
  co_return report.ok();
}

Task<bool> remove(Session& session, api::Meta migration) {
  const Record record = co_await loadRecord(session, migration);
  bool removed = false;
  for (const JsonView reference : inOrderOfRemoval(record.created)) {
    const Found found = co_await lookUpObject(session.client(), reference);
    if (!found.object || !wasCreatedFor(*found.object, migration)) continue;
    const api::Meta meta = api::decodeMeta(*found.object);
    const std::string label = printable(fmt::format("{} {}", reference["kind"].text(), meta.key()));
    if (contains(kKeptKinds, reference["kind"].text())) {
      printProgress(fmt::format("Kept {}: it may hold what others have put there.", label));
      continue;
    }
    const Json guard = Json::object({{"preconditions", Json::object({{"uid", meta.uid}})}});
    runtime::Write write{"DELETE", found.path, "application/json", guard.dump()};
    const runtime::WriteResult result = co_await session.writer().write(std::move(write));
    if (result.outcome != runtime::WriteResult::Outcome::NotFound)
      result.require("delete " + label);
    printProgress("Deleted " + label);
    removed = true;
  }
  co_return removed;
}

}  // namespace ccmigrate::cli::ccm
