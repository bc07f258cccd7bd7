#pragma once

#include <optional>
#include <string>
#include <vector>

#include "controller/api/baseline.h"
#include "controller/api/migration.h"

// A migration's history as periods with a beginning and an end, and its addresses side by side.
namespace ccmigrate::cli::report {

struct Period {
  // The phase, the step's number, the hold's id or the route.
  std::string subject;
  std::string message;
  std::string by;
  WallTime from;
  // Nothing while it lasts, and when its end has been dropped from the history.
  std::optional<WallTime> until;
};

struct AddressChange {
  std::string name;
  // Empty when it had none, or was not there.
  std::string before;
  std::string after;

  [[nodiscard]] bool changed() const { return before != after; }
};

struct Addresses {
  // Those that changed come first.
  std::vector<AddressChange> nodes;
  std::vector<AddressChange> loadBalancers;
};

struct Story {
  api::CloudMigration migration;
  std::string source;
  WallTime start;
  // Of the migration, or of what is known of it.
  WallTime end;
  std::vector<Period> phases;
  std::vector<Period> steps;
  std::vector<Period> holds;
  std::vector<Period> outages;
  // Those that failed come first.
  Strings routes;
  // Nothing unless both sides are known; then `addressNote` says why.
  std::optional<Addresses> addresses;
  std::string addressNote;
};

// `record` may be null. `now` stands for the side "after" until the record has its own.
Story storyOf(const api::CloudMigration& migration, const api::BaselineRecord* record,
              const std::optional<api::Baseline>& now);

}  // namespace ccmigrate::cli::report
