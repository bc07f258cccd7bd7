#pragma once

#include <string>

#include "controller/api/meta.h"
#include "controller/base/json.h"
#include "controller/cli/session.h"

namespace ccmigrate::cli::ccm {

// What `start --ccm` leaves for `step` and `abort`. It steers an administrator's credentials, so it
// is kept in a Secret, which the operator can neither read nor write, and nothing in the
// CloudMigration has a say in it. It holds no part of any manifest but names.
struct Record {
  // Absolute, on the administrator's machine.
  Strings paths;
  std::string digest;
  // For objects that name none.
  std::string ns;
  // The apiVersion, kind, namespace and name of each object that `step` was about to create.
  Json created = Json::array();
};

// Without paths when that migration has none.
Task<Record> loadRecord(Session& session, api::Meta migration);
Task<void> saveRecord(Session& session, api::Meta migration, Record record);

}  // namespace ccmigrate::cli::ccm
