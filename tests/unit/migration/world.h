#pragma once

#include <functional>
#include <memory>
#include <string>

#include "controller/policy/migration/machine.h"
#include "controller/policy/migration/openshift_driver.h"

namespace ccmigrate::testing {

api::Node readyNode(const std::string& name, const std::string& address);

// An OpenShift cluster as plain structs, around the real state machine and driver. It has no
// operators: the test says when the handover is done and when a node is back.
class World {
 public:
  // With master-0..2 and `workers` workers, the consent given, and settle 10s and soak 60s.
  explicit World(int workers = 3);

  // Decides and applies until nothing more happens, once a second, probing before each.
  void pass(Duration time);
  // The process dies, and all that it remembered with it.
  void restart();

  void changeNode(const std::string& name, const std::function<void(api::Node&)>& change);
  void changePool(const std::string& name,
                  const std::function<void(api::MachineConfigPool&)>& change);
  void addNode(const std::string& name, const std::string& role);
  void removeNode(const std::string& name);
  // The pools get new targets and the CCM runs.
  void handOver();
  void finishReboot(const std::string& name);
  // Up to the first step's end.
  void switchAndSoak();
  // Lets every node that is released come back, until the migration has stopped moving.
  void runToEnd();

  [[nodiscard]] const api::MigrationStatus& status() const { return migration.status; }
  [[nodiscard]] bool gateOn() const;
  [[nodiscard]] Strings pausedPools() const;
  // Empty unless it is held.
  [[nodiscard]] std::string hold() const;
  [[nodiscard]] std::vector<api::HistoryEntry> history(api::HistoryEntry::Kind kind) const;

  api::CloudMigration migration;
  api::MigrationSpec& spec = migration.spec;
  api::Snapshot snapshot;
  api::Table<api::BaselineRecord> baseline = api::baselineTable();
  api::Table<api::Workload> daemonSets{{api::kDaemonSets}};
  policy::Discovery discovery;
  policy::Concerns blockers;
  enum class Route { Healthy, Failing, Hanging } route = Route::Healthy;
  bool ccmRenewsLease = true;
  bool poolsSeePause = true;
  // Whether actions are carried out; the status is always stored.
  bool writesLand = true;

  std::function<void()> afterEachDecision = [] {};

  Strings released;
  int statusWrites = 0;

 private:
  struct Process {
    explicit Process(const World& world) : driver(world.snapshot, world.daemonSets) {}

    policy::OpenShiftDriver driver;
    policy::MigrationMemory memory;
    std::vector<api::RouteEvidence> evidence{{.name = "console"}};
    std::optional<policy::PreflightRun> preflight;
  };

  void probe();
  bool decideOnce();
  void apply(const policy::Action& action);
  [[nodiscard]] WallTime wallNow() const;

  Instant now_{24h};
  // The pools that this decision has confirmed so far.
  Strings confirmed_;
  std::unique_ptr<Process> process_;
};

}  // namespace ccmigrate::testing
