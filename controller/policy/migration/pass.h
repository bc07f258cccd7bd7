#pragma once

#include <string>

#include "controller/policy/migration/journal.h"
#include "controller/policy/migration/machine.h"
#include "controller/policy/route_health.h"

namespace ccmigrate::policy {

// One run of decide(). Its parts are in phases.cpp, holds.cpp, batches.cpp and baselines.cpp.
class Pass {
 public:
  Pass(const api::CloudMigration& migration, const MigrationFacts& facts, Driver& driver,
       MigrationMemory& memory);

  Decision run() &&;

 private:
  using Kind = api::HistoryEntry::Kind;
  using Phase = api::Phase;

  // phases.cpp
  [[nodiscard]] bool retreating() const;
  void takeUpAgain();
  void drive();
  void protect();
  void advance();
  void preflight();
  void baseline();
  void makeSwitch();
  void handOver();
  void soak();
  void nodes();
  void finish();
  void retreat();
  void enter(Phase phase, std::string_view message, std::string by = {});
  void startStep(const std::string& title);
  void passStep();
  // Says what the migration waits for when it returns false, as the other questions do.
  bool allowed(int64_t step, const std::string& title);
  [[nodiscard]] Stage stage() const;

  // holds.cpp
  void judge();
  void holdFor(const Concerns& red, const std::vector<RouteProblem>& routes = {});
  void await(Work& work);
  [[nodiscard]] Concerns preflightConcerns();
  [[nodiscard]] bool preflightApplies() const;
  [[nodiscard]] bool preflightBlocks() const;
  bool preflightIsFresh();
  [[nodiscard]] RouteVerdict askRoutes(Instant after, Duration period) const;
  [[nodiscard]] bool calm() const;
  bool greenFor(Duration period, Instant after);
  bool healthyFor(Duration period);
  void conclude();

  // batches.cpp
  void followBatch();
  void checkPick();
  [[nodiscard]] NodeState stateInBatch(const std::string& name) const;
  [[nodiscard]] bool nodesMayGo() const;
  [[nodiscard]] bool leftOut(const std::string& name) const;
  [[nodiscard]] bool mayGo(const std::string& name) const;
  [[nodiscard]] Disturbance disturbance() const;
  [[nodiscard]] size_t batchSize() const;
  [[nodiscard]] Strings nextBatch() const;
  [[nodiscard]] std::string pick() const;
  [[nodiscard]] std::string controlPlaneDownBeside(const std::string& name) const;
  void force();
  void release();
  bool batchIsDone();
  bool closeBatch();

  // baselines.cpp
  [[nodiscard]] Concerns baselineConcerns();
  [[nodiscard]] Concerns discoveryConcerns() const;
  void forgetRetiredNodes(const api::BaselineRecord& record);
  void keepBaseline();
  bool recordBaseline();
  bool closeBaseline();

  void waitFor(std::string reason, std::string message);
  void wakeIn(Duration delay);
  void act(Actions actions);
  [[nodiscard]] std::string authorOf(std::string_view field) const;

  const api::CloudMigration& migration_;
  const api::MigrationSpec& spec_;
  const MigrationFacts& facts_;
  Driver& driver_;
  MigrationMemory& memory_;
  Decision decision_;
  api::MigrationStatus& status_;
  Journal journal_;
  Situation situation_;

  bool begun_;
  // Null while the driver's tables cannot be believed.
  const NodeRollout* rollout_ = nullptr;
  Concerns concerns_;
  Judgement judgement_;
  // Of the phase Switch or Handover.
  Work work_;
  // What the batch's nodes are waited for.
  Work batchWork_;
  // The last answer that greenFor() has had of the routes.
  RouteVerdict routes_;
  bool askedForFreshPreflight_ = false;
  std::string waitReason_ = "Working";
  std::string waitMessage_;
};

// None when the migration does not have our finalizer.
Actions dropFinalizer(const api::CloudMigration& migration);

// Stamps the status if it differs from the migration's.
Decision sealed(Decision decision, const api::CloudMigration& migration, const Journal& journal,
                WallTime now);

}  // namespace ccmigrate::policy
