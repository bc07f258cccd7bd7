#pragma once

#include <optional>
#include <string>
#include <vector>

#include "controller/api/migration.h"
#include "controller/cli/apply/manifest.h"
#include "controller/cli/session.h"

// What `install` and `uninstall` share.
namespace ccmigrate::install {

inline constexpr const char* kNamespace = "ccmigrate";
inline constexpr const char* kName = "ccmigrate";

// Which parts of config/deploy a cluster gets.
struct Shape {
  bool migrations = true;
  bool monitoring = false;
  bool openShift = false;
  bool singleReplica = false;
  bool anyNode = false;
};

std::vector<apply::Manifest> manifestsFor(const Shape& shape);
// Those of every shape.
std::vector<apply::Manifest> allManifests();

// Throws Error when it cannot be read.
Task<std::optional<api::CloudMigration>> readMigration(kube::Client& client);
// Why the operator may not lose its migration component now. Empty when it may.
std::string whyStillNeeded(const std::optional<api::CloudMigration>& migration);

// Deletes, in this order, those that exist, and returns their labels. Throws Error.
Task<Strings> deleteObjects(cli::Session& session, std::vector<apply::Manifest> objects,
                            bool dryRun);

}  // namespace ccmigrate::install
