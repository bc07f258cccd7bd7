#pragma once

#include <string>
#include <vector>

#include "controller/base/clock.h"
#include "controller/cli/apply/manifest.h"
#include "controller/cli/apply/report.h"
#include "controller/runtime/writer.h"

namespace ccmigrate::apply {

struct Options {
  // The server judges each object and stores none.
  bool dryRun = false;
  // Takes over fields that another manager owns.
  bool forceConflicts = false;
  // For objects that name no namespace.
  std::string ns = "default";
  // An object that names another is a fault, as with kubectl's -n.
  bool onlyThatNamespace = false;
};

// Has the server judge every object, and only if it finds no fault applies them server-side, in
// dependency order. Faults are results. Throws Error when the cluster cannot be reached at first.
Task<Report> applyManifests(kube::Client& client, runtime::Writer& writer, Clock& clock,
                            std::vector<Manifest> manifests, Options options);

}  // namespace ccmigrate::apply
