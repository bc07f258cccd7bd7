#include <algorithm>
#include <memory>

#include "controller/cli/commands.h"
#include "controller/cli/kubeconfig/refresh.h"
#include "controller/cli/session.h"
#include "controller/cli/terminal.h"

namespace ccmigrate::cli {
namespace {

using kubeconfig::nameOf;

struct Arguments {
  Strings files;
  bool mend = false;
  kubeconfig::RefreshOptions refresh;
};

struct FileReport {
  std::string path;
  kubeconfig::Refresh outcome;
  // Why it could not be judged or written.
  std::string error;
};

void validate(const kubeconfig::RefreshOptions& options) {
  if (options.token.lifetime < 1min || options.token.lifetime > 365 * 24h) {
    throw Error("--token-ttl must be from 1m to 8760h: a token always has a lifetime");
  }
  for (const auto& group : options.token.groups) {
    if (!group.starts_with("system:bootstrappers:")) {
      throw Error("--token-group {} must start with system:bootstrappers:", printable(group));
    }
  }
  if (options.server.empty()) return;
  try {
    if (config::Url::parse(options.server).scheme != "https") throw Error("it must be https://");
  } catch (const Error& error) {
    throw Error("--server cannot be used: {}", error.what());
  }
}

Task<FileReport> handle(Session& session, const Arguments& arguments, std::string path) {
  FileReport report{path};
  try {
    if (arguments.mend) {
      report.outcome = co_await kubeconfig::refresh(session, path, arguments.refresh);
    } else {
      // A kubelet uses the current context; --context is about the trusted connection.
      auto access = config::findCluster(path, {});
      report.outcome.diagnosis = co_await kubeconfig::diagnose(session, std::move(access));
    }
  } catch (const Error& error) {
    report.error = error.what();
  }
  co_return report;
}

std::string_view stateOf(const FileReport& report) {
  if (!report.error.empty()) return "error";
  if (!report.outcome.diagnosis.sound()) return "stale";
  if (report.outcome.changes.empty()) return "sound";
  return report.outcome.backup.empty() ? "mendable" : "mended";
}

Json toJson(const FileReport& report) {
  const auto& [diagnosis, changes, backup] = report.outcome;
  Json json = Json::object({{"file", report.path},
                            {"state", stateOf(report)},
                            {"problems", Json::array()},
                            {"warnings", diagnosis.warnings},
                            {"changes", Json::array()}});
  for (const auto& [part, cause, remedy] : diagnosis.problems) {
    json.child("problems")
        .push(Json::object({{"part", nameOf(part)}, {"message", cause}, {"remedy", remedy}}));
  }
  for (const auto& [part, description] : changes) {
    json.child("changes").push(Json::object({{"part", nameOf(part)}, {"message", description}}));
  }
  if (diagnosis.expiry) json.set("expires", formatTime(*diagnosis.expiry));
  if (!backup.empty()) json.set("backup", backup);
  if (!report.error.empty()) json.set("error", report.error);
  return json;
}

std::string headline(const FileReport& report, bool mend) {
  const auto& [diagnosis, changes, backup] = report.outcome;
  if (!diagnosis.sound()) {
    return styled(Style::Red, "cannot bootstrap a node") + (mend ? "; left as it was" : "");
  }
  if (!backup.empty()) {
    return styled(Style::Green, "mended") + "; the old file is " + printable(backup);
  }
  if (!changes.empty()) return styled(Style::Yellow, "would be mended") + " (dry run)";
  return styled(Style::Green, "can bootstrap a node") + (mend ? "; unchanged" : "");
}

void printText(const FileReport& report, bool mend) {
  printLine(printable(report.path) + ": " + headline(report, mend));
  const auto detail = [](std::string_view label, const std::string& text) {
    printLine(fmt::format("  {}: {}", label, printable(text)));
  };
  for (const auto& [part, description] : report.outcome.changes) detail(nameOf(part), description);
  for (const auto& [part, cause, remedy] : report.outcome.diagnosis.problems) {
    detail(nameOf(part), remedy.empty() ? cause : fmt::format("{}; {}", cause, remedy));
  }
  for (const auto& warning : report.outcome.diagnosis.warnings) detail("warning", warning);
}

// One file's fault does not keep the others from being judged.
Task<Exit> run(Session& session, Arguments arguments) {
  validate(arguments.refresh);
  if (contains(arguments.files, "")) throw Error("FILE is empty; name a kubeconfig");
  const bool asJson = session.options().output == "json";
  Json reports = Json::array();
  Exit exit = Exit::Yes;
  for (const auto& path : arguments.files) {
    const FileReport report = co_await handle(session, arguments, path);
    reports.push(toJson(report));
    if (!report.error.empty()) {
      const bool named = report.error.find(path) != std::string::npos;
      printProgress("error: " + printable(named ? report.error : path + ": " + report.error));
      exit = Exit::CouldNotRun;
      continue;
    }
    if (!asJson) printText(report, arguments.mend);
    if (!report.outcome.diagnosis.sound()) exit = std::max(exit, Exit::No);
  }
  if (asJson) printLine(Json::object({{"files", reports}}).pretty());
  co_return exit;
}

Option filesOption(Arguments& arguments) {
  return {.names = "FILE",
          .help = "A node's bootstrap kubeconfig",
          .target = &arguments.files,
          .required = true};
}

Command checkSubcommand() {
  auto arguments = std::make_shared<Arguments>();
  return {.name = "check",
          .summary = "Prove whether each FILE could bootstrap a node",
          .details =
              "It connects as a kubelet would, with FILE alone, and asks the server whether "
              "that user may file a CSR. It changes nothing, and exits 1 when a FILE is stale.",
          .options = {filesOption(*arguments)},
          .run = [arguments](Session& session) { return run(session, *arguments); }};
}

Command refreshSubcommand() {
  auto arguments = std::make_shared<Arguments>(Arguments{.mend = true});
  kubeconfig::RefreshOptions& options = arguments->refresh;
  return {
      .name = "refresh",
      .summary = "Mend what is stale in each FILE, from the trusted connection of --kubeconfig",
      .details =
          "A FILE is replaced only after its new content has been shown to work, and the old "
          "one is kept as FILE.ccmigrate.bak. A sound FILE is not touched. Your own "
          "credential is never copied.",
      .options = {filesOption(*arguments),
                  {"--dry-run", "Say what would be mended, and write nothing", &options.dryRun},
                  {"--server", "The API server's address, where FILE's is gone", &options.server,
                   "URL"},
                  {"--token-ttl", "The lifetime of a new bootstrap token", &options.token.lifetime},
                  {"--token-group",
                   "Its group, in place of the one bound to system:node-bootstrapper",
                   &options.token.groups, "GROUP"}},
      .run = [arguments](Session& session) { return run(session, *arguments); }};
}

}  // namespace

Command kubeconfigCommand() {
  return {.name = "kubeconfig",
          .summary = "Check and mend the kubeconfigs with which nodes bootstrap",
          .subcommands = {checkSubcommand(), refreshSubcommand()}};
}

}  // namespace ccmigrate::cli
