#pragma once

#include <string>
#include <vector>

#include "controller/cli/kubeconfig/diagnosis.h"
#include "controller/cli/kubeconfig/trusted_cluster.h"

namespace ccmigrate::cli::kubeconfig {

struct RefreshOptions {
  // For a file whose server is stale, in place of the address that the cluster publishes.
  std::string server;
  TokenOptions token;
  bool dryRun = false;
};

struct Change {
  Part part = Part::Server;
  // Never a secret.
  std::string description;
};

struct Refresh {
  // Of the file as it is now or, in a dry run, would be.
  Diagnosis diagnosis;
  // None unless that is sound.
  std::vector<Change> changes;
  std::string backup;
};

// Mends what is stale in a copy, and replaces the file only once the copy has been shown to work.
// Throws Error when the file or the trusted connection cannot be used.
Task<Refresh> refresh(Session& session, std::string path, RefreshOptions options);

}  // namespace ccmigrate::cli::kubeconfig
