#pragma once

#include <functional>

#include "controller/cli/migration/ccm/deployment.h"

// What `step` and `abort` do for the Kubernetes driver while they wait. The status says only when;
// what is applied or deleted comes from the command line and the Record.
namespace ccmigrate::cli::ccm {

using Done = std::function<bool(const api::CloudMigration*)>;

[[nodiscard]] bool awaitsDeployment(const api::CloudMigration& migration);

// For `step --ccm`: fills `source` and remembers it, and applies it at once where the CCM has been
// started already. False, and told, when the manifests are refused.
Task<bool> takeManifests(Session& session, api::CloudMigration migration, Strings paths,
                         Source& source);

// As driveUntil(), and applies the manifests when a status of at least that generation asks for it.
// Without paths in `source` they are recalled. False too when they are refused.
Task<bool> driveDeploying(Session& session, int64_t generation, Source source, Done done);

// As driveUntil(), and removes the CCM in a rollback.
Task<void> driveRemoving(Session& session, api::Meta aborted, Done done);

}  // namespace ccmigrate::cli::ccm
