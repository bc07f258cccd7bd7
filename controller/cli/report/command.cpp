#include "controller/cli/commands.h"
#include "controller/cli/dump/dump.h"
#include "controller/cli/render/template.h"
#include "controller/cli/report/views.h"
#include "controller/cli/session.h"
#include "controller/cli/terminal.h"
#include "controller/kube/api_transport.h"
#include "controller/kube/list.h"
#include "controller/policy/gates.h"

namespace ccmigrate::cli {
namespace {

struct Records {
  api::Table<api::CloudMigration> migrations = api::migrationTable();
  api::Table<api::BaselineRecord> baselines = api::baselineTable();
  api::Snapshot now;
};

Task<std::string> readCluster(Session& session, Records& records) {
  kube::Client& client = session.client();
  co_await kube::fetch(client, records.migrations, records.baselines);
  const auto* record = records.baselines.one();
  if (record != nullptr && record->open()) {
    co_await kube::fetch(client, records.now.nodes, records.now.services);
  }
  co_return session.transportOf(client).access().server.origin();
}

Task<Exit> runReport(Session& session, std::shared_ptr<const Strings> from) {
  Records records;
  api::Snapshot& now = records.now;
  std::string source = join(*from);
  if (from->empty()) {
    source = co_await readCluster(session, records);
  } else {
    dump::readDump(*from, records.migrations, records.baselines, now.nodes, now.services);
  }
  if (!records.migrations.complete()) {
    throw Error("cannot read the CloudMigration: {}", records.migrations.problem);
  }
  if (records.migrations.one() == nullptr) {
    throw Error("there is no migration to report on; `ccmigrate start` begins one");
  }
  std::optional<api::Baseline> present;
  if (now.nodes.complete() && now.services.complete()) present = policy::takeBaseline(now);
  report::Story story =
      report::storyOf(*records.migrations.one(), records.baselines.one(), present);
  story.source = source;

  const std::string& format = session.options().output;
  if (format == "json") {
    printLine(toJson(story).pretty());
  } else {
    print((format == "html" ? render::html : render::markdown)("report", toView(story)));
  }
  co_return Exit::Yes;
}

}  // namespace

Command reportCommand() {
  const auto from = std::make_shared<Strings>();
  return {.name = "report",
          .summary = "Say what happened in a migration, for a change ticket",
          .details =
              "What changed and when, who allowed each step, every hold, and the addresses "
              "before and after.\n\n"
              "Examples:\n"
              "  ccmigrate report > report.md\n"
              "  ccmigrate report -o html > report.html",
          .options = {dump::fromOption(*from)},
          .formats = {"markdown", "html", "json"},
          .run = [from](Session& session) { return runReport(session, from); }};
}

}  // namespace ccmigrate::cli
