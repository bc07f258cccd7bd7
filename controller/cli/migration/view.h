#pragma once

#include <string>

#include "controller/api/core.h"
#include "controller/api/migration.h"

// A migration, for a person at a terminal.
namespace ccmigrate::cli {

struct Viewpoint {
  // The operator's, if there is one.
  const api::Lease* lease = nullptr;
  WallTime now;
  // The routes' health is this process's own, and not the status's.
  bool probedHere = false;
  // As `status --watch`, which also shows the latest entries of the history.
  bool watching = false;

  [[nodiscard]] bool operatorRuns() const;
};

api::Table<api::Lease> leaseTable();

std::string renderStatus(const api::CloudMigration& migration, const Viewpoint& viewpoint);
// "12:04:05  step 2: switch worker-0, by kube:admin"
std::string describeEntry(const api::HistoryEntry& entry);
// Text from a cluster, made printable and wrapped. A `command` stays on one line.
std::string paragraph(std::string_view text, size_t indent = 0);

}  // namespace ccmigrate::cli
