#include "controller/api/baseline.h"
#include "controller/api/core.h"
#include "controller/api/openshift.h"
#include "controller/cli/commands.h"
#include "controller/cli/install/installation.h"
#include "controller/cli/terminal.h"
#include "controller/kube/list.h"

namespace ccmigrate::cli {
namespace {

using Manifests = std::vector<apply::Manifest>;

struct UninstallFlags {
  bool purge = false;
  bool dryRun = false;
};

apply::Manifest reference(const api::Resource& resource, std::string_view ns,
                          std::string_view name) {
  return {{Json::object({{"apiVersion", resource.apiVersion()},
                         {"kind", resource.kind},
                         {"metadata", Json::object({{"namespace", ns}, {"name", name}})}})}};
}

// Deleting one of these takes along what the administrator or a migration put in it.
bool holdsData(const apply::Manifest& manifest) {
  return manifest.kind() == "Namespace" || manifest.kind() == "CustomResourceDefinition";
}

Manifests operatorObjects() {
  Manifests objects = install::allManifests();
  std::erase_if(objects, holdsData);
  // First the pods, which still have the right to hand over the Lease.
  std::ranges::stable_partition(objects, [](const auto& m) { return m.kind() == "Deployment"; });
  // Once the rights are gone, so that no pod can put it back. Left alone, it could block upgrades.
  objects.push_back(reference(api::kClusterOperators, {}, install::kName));
  return objects;
}

Manifests dataObjects() {
  Manifests objects{reference(api::kCloudMigrations, {}, api::kMigrationName),
                    reference(api::kConfigMaps, api::kBaselineNamespace, api::kBaselineName),
                    reference(api::kLeases, "kube-system", install::kName)};
  std::ranges::copy_if(install::allManifests(), std::back_inserter(objects), holdsData);
  return objects;
}

Task<Strings> poolsLeftPaused(kube::Client& client) {
  api::Table<api::MachineConfigPool> pools({api::kMachineConfigPools});
  co_await kube::fetch(client, pools);
  if (!pools.complete()) throw Error("cannot list the MachineConfigPools: {}", pools.problem);
  Strings names;
  for (const auto& [name, pool] : pools.objects) {
    if (pool.paused && pool.ownAnnotations.contains(api::kPausedByAnnotation))
      names.push_back(name);
  }
  co_return names;
}

// No operator will be there to remove it.
Task<void> dropFinalizer(Session& session) {
  auto migration = co_await install::readMigration(session.client());
  if (!migration || std::erase(migration->finalizers, api::kMigrationFinalizer) == 0) co_return;
  Json patch;
  patch.child("metadata").set("finalizers", migration->finalizers);
  auto write = runtime::Write::guardedPatch(api::kCloudMigrations, migration->meta, patch);
  const runtime::WriteResult result = co_await session.writer().write(std::move(write));
  result.require("release the CloudMigration");
}

Exit refuse(const std::string& reason) {
  printProgress(wrapped(printable("Nothing was deleted: " + reason + ".")));
  return Exit::No;
}

void printResult(Session& session, const UninstallFlags& flags, const Strings& deleted) {
  if (session.options().output == "json") {
    return printLine(Json::object({{"dryRun", flags.dryRun}, {"deleted", deleted}}).pretty());
  }
  for (const auto& label : deleted)
    printLine(label + (flags.dryRun ? " deleted (dry run)" : " deleted"));
  if (deleted.empty()) return printLine("The operator is not installed.");
  if (!flags.purge) {
    printLine(
        wrapped("The namespace ccmigrate with its settings, the CRD and any CloudMigration stay; "
                "--purge deletes them too."));
  }
}

Task<Exit> runUninstall(Session& session, std::shared_ptr<UninstallFlags> flags) {
  const auto migration = co_await install::readMigration(session.client());
  if (const std::string reason = install::whyStillNeeded(migration); !reason.empty()) {
    co_return refuse(reason);
  }
  const Strings paused = co_await poolsLeftPaused(session.client());
  if (!paused.empty()) {
    const std::string notice = fmt::format(
        "an aborted migration has left pools paused ({}); `ccmigrate status` gives the ways out",
        joinSome(paused));
    if (flags->purge) co_return refuse(notice);
    printProgress(wrapped(
        printable("Warning: " + notice + ". Without the operator, no alert will remind you.")));
  }
  if (flags->purge && !flags->dryRun &&
      !confirm("This deletes the CloudMigration with its history and baseline, and the namespace "
               "ccmigrate with all that is in it. It cannot be undone.",
               session.options().yes)) {
    co_return Exit::No;
  }

  Strings deleted = co_await install::deleteObjects(session, operatorObjects(), flags->dryRun);
  if (flags->purge) {
    if (!flags->dryRun) co_await dropFinalizer(session);
    const Strings more = co_await install::deleteObjects(session, dataObjects(), flags->dryRun);
    deleted.insert(deleted.end(), more.begin(), more.end());
  }
  printResult(session, *flags, deleted);
  co_return Exit::Yes;
}

}  // namespace

Command uninstallCommand() {
  auto flags = std::make_shared<UninstallFlags>();
  return {
      .name = "uninstall",
      .summary = "Remove the operator from the cluster",
      .details = "It refuses while a migration is under way.",
      .options = {{"--purge", "Also delete the CloudMigration, its CRD and the namespace ccmigrate",
                   &flags->purge},
                  {"--dry-run", "Say what would be deleted", &flags->dryRun}},
      .run = [flags](Session& session) { return runUninstall(session, flags); }};
}

}  // namespace ccmigrate::cli
