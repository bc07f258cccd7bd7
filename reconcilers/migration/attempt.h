#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "controller/policy/migration/machine.h"
#include "reconcilers/context.h"
#include "reconcilers/health_monitor.h"
#include "reconcilers/migration/preflight_runner.h"
#include "reconcilers/route_finder.h"
#include "reconcilers/watches.h"

namespace ccmigrate::reconcilers {

// The watches, probes and memory of one migration, for as long as it is active.
class Attempt {
 public:
  // What outlives an attempt, because it has a task of its own or is written to.
  struct Services {
    const Context& context;
    HealthMonitor& monitor;
    PreflightRunner& preflight;
    api::Table<api::BaselineRecord>& baseline;
    std::function<void()> wake;
  };

  Attempt(Services services, const api::CloudMigration& migration, api::DriverKind kind,
          std::shared_ptr<policy::Driver> driver);
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;
  ~Attempt();

  [[nodiscard]] bool serves(const api::CloudMigration& migration, api::DriverKind kind) const {
    return migration.meta.uid == uid_ && kind == kind_;
  }
  // Gathers the facts and asks the policy.
  policy::Decision decide(const api::CloudMigration& migration, std::optional<api::Hold> refusal);

 private:
  const policy::Discovery* aimProbes(const api::CloudMigration& migration);

  Services services_;
  std::string uid_;
  int64_t generation_;
  api::DriverKind kind_;
  std::shared_ptr<policy::Driver> driver_;
  policy::MigrationMemory memory_;
  std::optional<RouteFinder> finder_;
  Watches watches_;
};

}  // namespace ccmigrate::reconcilers
