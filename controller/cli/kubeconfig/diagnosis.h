#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/kubeconfig.h"
#include "controller/base/task.h"
#include "controller/base/time.h"

namespace ccmigrate::cli {
class Session;
}

namespace ccmigrate::cli::kubeconfig {

// What a node needs of its bootstrap kubeconfig, in the order in which it needs them.
enum class Part { Proxy, Server, Ca, Plugin, Credential, Right };

// "proxy", "server", "ca", "plugin", "credential" or "right".
std::string_view nameOf(Part part);

struct Problem {
  Part part = Part::Server;
  std::string cause;
  std::string remedy;
};

struct Diagnosis {
  // The first is what stops a node first.
  std::vector<Problem> problems;
  // Of a file that works, for now.
  Strings warnings;
  // The earliest end of its CA, its certificate or its token, where the file shows one.
  std::optional<WallTime> expiry;

  [[nodiscard]] bool sound() const { return problems.empty(); }
  [[nodiscard]] const Problem* find(Part part) const;
};

// What the file shows by itself: whether its CA and credential can be read, and are in date.
Diagnosis inspect(const config::ClusterAccess& access, WallTime now);

// That, and what its server says when asked whether its user may file a CSR. Changes nothing.
Task<Diagnosis> diagnose(Session& session, config::ClusterAccess access);

// Whether its server answers and is verified by its CA. Sends no credential.
Task<bool> verifiesServer(Session& session, config::ClusterAccess access);

}  // namespace ccmigrate::cli::kubeconfig
