#pragma once

#include <string>
#include <vector>

#include "controller/cli/apply/manifest.h"

// The administrator's manifests of a CCM, and the form in which it is first started.
namespace ccmigrate::cli::ccm {

using Manifests = std::vector<apply::Manifest>;

// Of the objects, whatever the files' names, comments and layout.
std::string digestOf(const Manifests& manifests);

// Without cloud-node, and with Leader Migration and the rights for it if that is asked for. `ns` is
// for objects that name none. Throws Error when the manifests could not be taken through a
// migration.
Manifests restrained(Manifests manifests, bool leaderMigration, const std::string& ns);

}  // namespace ccmigrate::cli::ccm
