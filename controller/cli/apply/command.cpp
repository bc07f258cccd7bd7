#include "controller/cli/apply/applier.h"
#include "controller/cli/apply/inject_proxy.h"
#include "controller/cli/commands.h"
#include "controller/cli/session.h"
#include "controller/cli/terminal.h"
#include "controller/http/proxy_router.h"

namespace ccmigrate::cli {
namespace {

struct Flags {
  Strings paths;
  bool recursive = false;
  std::string ns;
  bool dryRun = false;
  bool forceConflicts = false;
  bool injectProxy = false;
};

Task<Exit> runApply(Session& session, std::shared_ptr<Flags> flags) {
  apply::Input input = apply::readInput(
      flags->paths, flags->recursive ? apply::Subfolders::Read : apply::Subfolders::Skip);
  if (!input.skippedFolders.empty()) {
    printProgress(printable("not read without -R: " + joinSome(input.skippedFolders)));
  }
  for (const std::string& error : input.errors) printProgress(printable("error: " + error));
  if (input.manifests.empty()) co_return Exit::CouldNotRun;

  // The files that could be read are still judged, so that one run shows every fault.
  const apply::Options options{.dryRun = flags->dryRun || !input.errors.empty(),
                               .forceConflicts = flags->forceConflicts,
                               .ns = flags->ns.empty() ? session.defaultNamespace() : flags->ns,
                               .onlyThatNamespace = !flags->ns.empty()};
  if (flags->injectProxy) {
    const apply::WorkloadProxy proxy =
        co_await apply::findWorkloadProxy(session.client(), session.proxies()->sources());
    apply::injectProxy(input.manifests, proxy, options.ns);
  }
  const apply::Report report = co_await apply::applyManifests(
      session.client(), session.writer(), session.clock(), std::move(input.manifests), options);

  if (!input.errors.empty()) {
    for (const std::string& fault : report.faults()) printProgress("error: " + fault);
    printProgress("Nothing was written.");
    co_return Exit::CouldNotRun;
  }
  print(session.options().output == "json" ? report.json().pretty() + "\n" : report.text());
  if (report.interrupted) co_return Exit::CouldNotRun;
  co_return report.ok() ? Exit::Yes : Exit::No;
}

}  // namespace

Command applyCommand() {
  auto flags = std::make_shared<Flags>();
  return {
      .name = "apply",
      .summary = "Validate, order and apply manifests; safe to repeat",
      .details =
          "The server judges every object first, and nothing is written if it finds a fault. The\n"
          "objects are then applied server-side in dependency order, whatever the order of the "
          "files.\n"
          "\n"
          "Examples:\n"
          "  ccmigrate apply -f manifests/ --dry-run\n"
          "  helm template ccm ./chart | ccmigrate apply -n kube-system -f -",
      .options = {{.names = "-f,--filename",
                   .help = "A file, a folder, or - for standard input",
                   .target = &flags->paths,
                   .valueName = "PATH",
                   .required = true},
                  {"-R,--recursive", "Read the folders inside a folder too", &flags->recursive},
                  {"-n,--namespace", "For objects that name none; by default the context's",
                   &flags->ns, "NAME"},
                  {"--dry-run", "Have the server judge the objects, and write nothing",
                   &flags->dryRun},
                  {"--force-conflicts", "Take over fields that another manager owns",
                   &flags->forceConflicts},
                  {"--inject-proxy", "Give workloads the proxy in force and its trust bundle",
                   &flags->injectProxy}},
      .run = [flags](Session& session) { return runApply(session, flags); }};
}

}  // namespace ccmigrate::cli
