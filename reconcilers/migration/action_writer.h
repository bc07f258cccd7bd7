#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "controller/api/migration.h"
#include "controller/policy/migration/actions.h"
#include "reconcilers/context.h"

namespace ccmigrate::reconcilers {

// Turns a migration's decisions into guarded writes, and knows when the caches show them.
class ActionWriter {
 public:
  struct Result : runtime::WriteResult {
    // What was tried last: "pause MachineConfigPool worker".
    std::string attempt;
  };

  ActionWriter(const Context& context, const api::Table<api::CloudMigration>& migrations,
               const api::Table<api::BaselineRecord>& baseline)
      : context_(context), migrations_(migrations), baseline_(baseline) {}

  // Also when it is unchanged, which proves that the migration still is as it was seen.
  Task<Result> writeStatus(api::Meta migration, api::MigrationStatus status);
  // Of pods whose eviction was asked for a moment ago.
  void dropRecentEvictions(policy::Actions& actions);
  // In order, up to the first that is not done.
  Task<Result> perform(policy::Actions actions);

  // Whether no table still shows an object as it was before one of these writes.
  [[nodiscard]] bool cachesCaughtUp();

 private:
  struct Change {
    std::string attempt;
    runtime::Write write;
    // The table that will show it, and the object's version there. Empty when it is not there.
    const api::TableState* table = nullptr;
    std::function<std::string()> cachedVersion;
    // The version that the write replaces. Empty when it creates the object.
    std::string replaces;
    Instant made;
  };

  template <class T>
  Change patch(std::string attempt, const api::Table<T>& table, const api::Meta& seen, Json change,
               std::string_view subresource = {}) const;
  template <class T>
  Change create(std::string attempt, const api::Table<T>& table, const Json& object) const;

  [[nodiscard]] Change changeFor(const policy::SetFinalizers& action) const;
  [[nodiscard]] Change changeFor(const policy::OpenMigration& action) const;
  [[nodiscard]] Change changeFor(const policy::SaveBaseline& action) const;
  [[nodiscard]] Change changeFor(const policy::PausePool& action) const;
  [[nodiscard]] Change changeFor(const policy::ResumePool& action) const;
  [[nodiscard]] Change changeFor(const policy::ConfirmPool& action) const;
  [[nodiscard]] Change changeFor(const policy::TurnGateOn& action) const;
  [[nodiscard]] Change changeFor(const policy::FenceGate& action) const;
  [[nodiscard]] Change changeFor(const policy::SetDesiredConfig& action) const;
  // node_actions.cpp
  [[nodiscard]] Change changeFor(const policy::CordonNode& action) const;
  [[nodiscard]] Change changeFor(const policy::LabelNode& action) const;
  [[nodiscard]] Change changeFor(const policy::ReadmitNode& action) const;
  [[nodiscard]] static Change changeFor(const policy::EvictPod& action);
  [[nodiscard]] Change patchNode(std::string_view verb, const api::Meta& node, Json change) const;
  Task<Result> evict(policy::EvictPod action);

  Task<Result> send(Change change);

  const Context& context_;
  const api::Table<api::CloudMigration>& migrations_;
  const api::Table<api::BaselineRecord>& baseline_;
  // The migration's version before and after the last writeStatus().
  std::string versionSeen_;
  std::string versionWritten_;
  std::vector<Change> unseen_;
  // By the pod's uid.
  std::map<std::string, Instant> evictionsAsked_;
};

}  // namespace ccmigrate::reconcilers
