#include "controller/cli/install/installation.h"

#include "controller/cli/apply/plan.h"
#include "controller/cli/install/kustomize.h"

namespace ccmigrate::install {

std::vector<apply::Manifest> manifestsFor(const Shape& shape) {
  Strings folders{shape.migrations ? "config/deploy" : "config/deploy/approver"};
  if (shape.monitoring) folders.emplace_back("config/deploy/monitoring");
  if (shape.openShift) folders.emplace_back("config/deploy/openshift");
  if (shape.openShift && shape.migrations)
    folders.emplace_back("config/deploy/openshift-migration");
  if (shape.singleReplica) folders.emplace_back("config/deploy/single-replica");
  if (shape.anyNode) folders.emplace_back("config/deploy/any-node");
  std::vector<apply::Manifest> manifests = kustomize(folders);
  for (apply::Manifest& manifest : manifests) {
    const std::string_view group = kube::groupOf(manifest.apiVersion());
    manifest.optional = group == "monitoring.coreos.com" || group == "security.openshift.io";
  }
  return manifests;
}

std::vector<apply::Manifest> allManifests() {
  return manifestsFor({.monitoring = true, .openShift = true});
}

Task<std::optional<api::CloudMigration>> readMigration(kube::Client& client) {
  const auto object = co_await client.get(api::kCloudMigrations.path({}, api::kMigrationName));
  std::optional<api::CloudMigration> migration;
  if (object) {
    migration.emplace().meta = api::decodeMeta(*object);
    api::decode(*object, *migration);
  }
  co_return migration;
}

std::string whyStillNeeded(const std::optional<api::CloudMigration>& migration) {
  if (!migration || migration->status.ended()) return "";
  return fmt::format(
      "a migration is under way, in the phase {}, and the operator is what guards it; let it "
      "complete, or end it with `ccmigrate abort`",
      api::nameOf(migration->status.phase.value_or(api::Phase::Preflight)));
}

Task<Strings> deleteObjects(cli::Session& session, std::vector<apply::Manifest> objects,
                            bool dryRun) {
  const kube::Discovery discovery =
      co_await kube::discover(session.client(), apply::apiVersionsOf(objects));
  Strings deleted;
  for (const apply::Manifest& object : objects) {
    const kube::ServedKind* kind = discovery.find(object.apiVersion(), object.kind());
    if (kind == nullptr) continue;
    auto request = runtime::Write::remove(kind->path(object.ns(), object.name()) +
                                          (dryRun ? "?dryRun=All" : ""));
    const runtime::WriteResult result = co_await session.writer().write(std::move(request));
    if (result.outcome == runtime::WriteResult::Outcome::NotFound) continue;
    result.require("delete " + object.label());
    deleted.push_back(object.label());
  }
  co_return deleted;
}

}  // namespace ccmigrate::install
