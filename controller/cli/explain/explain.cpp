#include <memory>

#include "controller/cli/commands.h"
#include "controller/cli/dump/dump.h"
#include "controller/cli/explain/render.h"
#include "controller/cli/machine_source.h"
#include "controller/cli/session.h"
#include "controller/cli/terminal.h"
#include "controller/kube/list.h"
#include "reconcilers/approver/evidence.h"

namespace ccmigrate::cli {
namespace {

using dump::Feeds;
using Need = policy::Verdict::Need;

struct ExplainOptions {
  std::string name;
  Strings dumps;
  MachineSource machines;
};

template <class... T>
Feeds feedsOf(api::Table<T>&... tables) {
  Feeds feeds;
  (feeds.push_back(std::make_unique<api::TableFeed<T>>(tables)), ...);
  return feeds;
}

// Reads what the verdict on one CSR asks for, and no more.
class Inquiry {
 public:
  Inquiry(Session& session, const ExplainOptions& options) : session_(session), options_(options) {
    options.machines.select(snapshot_);
  }

  Task<api::Csr> findCsr() {
    // People paste what `kubectl get -o name` prints.
    const std::string name = options_.name.substr(options_.name.rfind('/') + 1);
    if (name.empty()) throw Error("the CSR's name is empty; `kubectl get csr` lists them");
    api::Table<api::Csr> table({.resource = api::kCsrs, .name = name});
    if (!options_.dumps.empty()) openDump(table);
    Task<void> reading = fill(feedsOf(table), {});
    co_await std::move(reading);
    if (const api::Csr* csr = table.find(name)) co_return *csr;
    if (!table.complete()) throw Error("cannot read CSR {}: {}", name, table.problem);
    if (dump_) throw Error("{} has no CSR named {}", join(options_.dumps), name);
    throw Error(
        "there is no CSR named {}; `kubectl get csr` lists them, and decided ones are "
        "removed after an hour",
        name);
  }

  Task<policy::Verdict> judge(const api::Csr& csr) {
    policy::Verdict verdict = judgeNow(csr);
    if (verdict.need == Need::FirstList) {
      co_await fill(feedsOf(snapshot_.apiService, snapshot_.infrastructure),
                    feedsOf(snapshot_.openShiftMachines, snapshot_.clusterApiMachines));
      verdict = judgeNow(csr);
    }
    for (Feeds unread; !(unread = unreadTablesOf(verdict)).empty(); verdict = judgeNow(csr)) {
      co_await fill(std::move(unread), Feeds());
    }
    if (reconcilers::needsNetwork(verdict) && !dump_) {
      if (verdict.need == Need::CurrentCertificate) {
        printProgress("Asking the kubelet at " + verdict.kubeletIp.text() +
                      " for its certificate...");
      }
      Task<policy::Observations> look = reconcilers::observe(
          session_.prober(), verdict, std::string(policy::kubeletRoots(snapshot_)));
      observed_ = co_await std::move(look);
      verdict = judgeNow(csr);
    }
    co_return verdict;
  }

 private:
  void openDump(api::Table<api::Csr>& csr) {
    api::Snapshot& all = snapshot_;
    dump_.emplace(options_.dumps,
                  feedsOf(csr, all.apiService, all.infrastructure, all.openShiftMachines,
                          all.clusterApiMachines, all.nodes, all.clientCsrs));
    // A dump cannot show what a kubelet serves, so renewal is out of the question.
    all.kubeletCa.availability = api::Availability::Absent;
    read_.insert(&all.kubeletCa);
  }

  policy::Verdict judgeNow(const api::Csr& csr) {
    const policy::ApprovalIndex index(snapshot_);
    const auto settings = session_.settings().get();
    const WallTime now = session_.clock().wallNow();
    return policy::judge(csr, {snapshot_, index, settings->approval,
                               dump_ ? dump_->takenAt().value_or(now) : now, nullptr, &observed_});
  }

  Feeds unreadTablesOf(const policy::Verdict& verdict) {
    Feeds feeds;
    reconcilers::forEachTableOf(verdict, snapshot_, [&](auto& table) {
      if (read_.insert(&table).second) feeds.push_back(std::move(feedsOf(table).front()));
    });
    return feeds;
  }

  Task<void> fill(Feeds workload, Feeds management) {
    if (dump_) {
      const bool readsMachines = !management.empty();
      std::ranges::move(management, std::back_inserter(workload));
      dump_->fill(workload);
      if (readsMachines) dump::assumeNoMachines(session_.settings().get()->approval, snapshot_);
      co_return;
    }
    TaskGroup lists;
    lists.spawn(kube::listAll(options_.machines.workload(session_), std::move(workload)));
    lists.spawn(kube::listAll(options_.machines.management(session_), std::move(management)));
    co_await lists.join();
  }

  Session& session_;
  const ExplainOptions& options_;
  api::Snapshot snapshot_;
  std::optional<dump::Dump> dump_;
  std::set<const api::TableState*> read_;
  policy::Observations observed_;
};

Task<Exit> explainCsr(Session& session, ExplainOptions options) {
  Inquiry inquiry(session, options);
  const api::Csr csr = co_await inquiry.findCsr();
  const policy::Verdict verdict = co_await inquiry.judge(csr);
  if (session.options().output == "json") {
    printLine(explanationAsJson(csr, verdict).pretty());
  } else {
    print(explanationAsText(csr, verdict));
  }
  co_return verdict.action() == policy::Action::Approve ? Exit::Yes : Exit::No;
}

}  // namespace

Command explainCommand() {
  auto options = std::make_shared<ExplainOptions>();
  Command csr{
      .name = "csr",
      .summary = "Say why a CSR is approved, waits or is refused",
      .details =
          "It changes nothing, and exits 0 only for approve. Give it the operator's "
          "--config, so that it knows the same inventory and pools.\n\n"
          "Example:\n"
          "  ccmigrate explain csr csr-8b2mp",
      .options = {{.names = "NAME", .help = "The CSR", .target = &options->name, .required = true},
                  dump::fromOption(options->dumps)},
      .run = [options](Session& session) { return explainCsr(session, *options); }};
  std::ranges::move(options->machines.options(), std::back_inserter(csr.options));
  return {.name = "explain",
          .summary = "Say why a CSR is approved, waits or is refused",
          .subcommands = {std::move(csr)}};
}

}  // namespace ccmigrate::cli
