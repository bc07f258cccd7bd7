#pragma once

#include <iostream>

#include <gmock/gmock.h>

#include "controller/api/feed.h"
#include "controller/api/migration.h"
#include "tests/support/openshift/cluster.h"
#include "tests/support/operator_account.h"

namespace ccmigrate::testing {

// The simulated OpenShift with master-0, worker-0 and worker-1. Commands run as an administrator,
// and the operator with its own ServiceAccount's token.
class Migration : public ::testing::Test {
 protected:
  using Kind = api::HistoryEntry::Kind;
  using Phase = api::Phase;

  static std::string path() { return api::kCloudMigrations.path({}, api::kMigrationName); }

  Outcome run(const Strings& arguments, int exit = 0) {
    Outcome outcome = cluster.ccmigrate().run(arguments);
    EXPECT_EQ(outcome.exit, exit) << join(arguments, " ") << "\n" << outcome.text();
    return outcome;
  }

  void start(const char* mode = "--auto") {
    run({"start", mode, "--yes", "--soak=500ms", "--settle=300ms"});
    hurry();
  }

  void hurry() {
    cluster.admin().patch(path(), Json::parse(R"({"spec": {"soak": "500ms", "settle": "300ms",
        "health": {"interval": "200ms"}}})"));
  }

  // The Lease would keep the successor of a killed one waiting.
  void startOperator(const Strings& flags = {"--leader-elect=false"}) {
    if (pod.kubeconfig.empty()) pod.kubeconfig = installOperatorAccount(cluster.plane());
    running = pod.startOperator(flags);
  }

  api::CloudMigration migration() {
    return api::decodeObject<api::CloudMigration>(cluster.admin().get(path()));
  }

  bool reaches(Phase phase) {
    return eventually([&] { return migration().status.phase == phase; });
  }

  bool holdsFor(std::string_view cause) {
    return eventually([&] {
      return std::ranges::any_of(migration().status.holds, [&](const api::Hold& hold) {
        return hold.message.find(cause) != std::string::npos;
      });
    });
  }

  bool counts(std::string_view metric, const StringMap& labels) {
    return eventually([&] { return running->metric(metric, labels) >= 1; });
  }

  bool onlyRebooted(const Strings& nodes) {
    return consistently([&] { return cluster.record().rebooted == nodes; }, 1500ms);
  }

  std::vector<api::HistoryEntry> history(Kind kind) {
    std::vector<api::HistoryEntry> entries = migration().status.history;
    std::erase_if(entries, [&](const auto& entry) { return entry.kind != kind; });
    return entries;
  }

  // As the first node comes back from its reboot.
  void breakConsoleAfterWorker0() {
    cluster.change([&](OpenShiftModel& model) {
      model.hooks.onReturn = [&](const std::string& node) {
        if (node == "worker-0") cluster.routes().set("console", RouteFault::Eof);
      };
    });
  }

  void expectCompletion(const Strings& order = {"worker-0", "worker-1", "master-0"}) {
    ASSERT_TRUE(reaches(Phase::Completed));
    const ClusterRecord record = cluster.record();
    EXPECT_EQ(record.rebooted, order);
    EXPECT_EQ(record.mostAtOnce, 1U);
    EXPECT_THAT(record.rebootedBeforeCcm, ::testing::IsEmpty());
    EXPECT_THAT(record.ranFree, ::testing::IsEmpty());
    for (const std::string& csr : record.csrs) {
      EXPECT_EQ(csrState(cluster.admin(), csr), "Approved") << csr;
    }
    EXPECT_THAT(cluster.pausedPools(), ::testing::IsEmpty());
    EXPECT_THAT(migration().finalizers, ::testing::IsEmpty());
  }

  void TearDown() override {
    if (HasFailure()) std::cout << cluster.ccmigrate().run({"status"}).text();
    if (!running) return;
    EXPECT_EQ(running->stop().exit, 0);
    EXPECT_THAT(running->log(), ::testing::Not(::testing::HasSubstr("state=Forbidden")));
    if (HasFailure()) std::cout << running->log();
  }

  OpenShift cluster{{.pools = {{"master", 1}, {"worker", 2}}, .reboot = 300ms, .handover = 400ms}};
  Ccmigrate pod{.environment = cluster.ccmigrate().environment};
  std::unique_ptr<Operator> running;
};

}  // namespace ccmigrate::testing
