#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "controller/base/task.h"
#include "controller/base/text.h"

namespace ccmigrate::kube {

class Client;

struct ServedKind {
  std::string apiVersion;
  std::string kind;
  std::string plural;
  bool namespaced = false;

  // The URL path of one object, escaped. A cluster-scoped kind ignores `ns`.
  [[nodiscard]] std::string path(std::string_view ns, std::string_view name) const;
};

// What a cluster serves under the API versions that were asked for.
struct Discovery {
  struct Version {
    std::vector<ServedKind> kinds;
    // Why there are none, for a person.
    std::string problem;
  };
  std::map<std::string, Version, std::less<>> versions;

  [[nodiscard]] const ServedKind* find(std::string_view apiVersion, std::string_view kind) const;
};

// "apps" of "apps/v1", and nothing of "v1".
std::string_view groupOf(std::string_view apiVersion);

// One request for each version, side by side. A version that is missing or broken is a result.
// Throws Error when the cluster cannot be reached or does not accept the credentials.
Task<Discovery> discover(Client& client, Strings apiVersions);

}  // namespace ccmigrate::kube
