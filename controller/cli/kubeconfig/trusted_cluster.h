#pragma once

#include <optional>
#include <string>
#include <vector>

#include "controller/api/bootstrap.h"
#include "controller/base/task.h"

namespace ccmigrate::cli {
class Session;
}

// What `kubeconfig refresh` gets from the connection that --kubeconfig gives. All throw Error.
namespace ccmigrate::cli::kubeconfig {

struct Offer {
  std::string value;
  // Where it is from, for a person.
  std::string origin;
};

struct Publications {
  // CA bundles, the likeliest first.
  std::vector<Offer> cas;
  // The address that nodes are told to use.
  std::optional<Offer> server;
  bool openShift = false;
};

// Refuses a connection that is not verified.
Task<Publications> readPublications(Session& session);

struct TokenOptions {
  Duration lifetime = 24h;
  // Empty for the one that the cluster binds to system:node-bootstrapper.
  Strings groups;
};

struct Token {
  Offer offer;
  // The API path of the Secret that was created for it, if one was.
  std::string createdSecret;
};

// OpenShift's node-bootstrapper token, or else a new bootstrap token.
Task<Token> obtainToken(Session& session, bool openShift, TokenOptions options);

}  // namespace ccmigrate::cli::kubeconfig
