#pragma once

#include "controller/api/migration.h"
#include "controller/cli/migration/ccm/manifests.h"
#include "controller/cli/session.h"

// Starts and removes the CCM with the credentials of the person at the keyboard. The operator has
// no right to create workloads.
namespace ccmigrate::cli::ccm {

struct Source {
  Strings paths;
  Manifests manifests;
  // For objects that name none.
  std::string ns;
};

// From the paths that the administrator has just typed. Throws Error.
Source readSource(Session& session, const Strings& paths);
// From those that were typed earlier; without paths if none were. Throws Error unless they still
// hold the same objects.
Task<Source> recallSource(Session& session, api::Meta migration);
Task<void> rememberSource(Session& session, api::Meta migration, Source source);

// Runs the preflight's rules on the manifests, and prints their blockers. False when there are any.
Task<bool> passesPreflight(Session& session, Source source, Strings accepted);

// Applies the manifests in the form of the migration's stage. False, and told, when that fails.
Task<bool> deploy(Session& session, api::CloudMigration migration, Source source);
// Deletes what deploy() has created. False when there was nothing.
Task<bool> remove(Session& session, api::Meta migration);

}  // namespace ccmigrate::cli::ccm
