#pragma once

#include <string>

#include "controller/api/core.h"
#include "controller/api/table.h"

namespace ccmigrate::api {

inline constexpr Resource kSecrets{"", "v1", "secrets", "Secret"};

// The CA bundle in a ConfigMap or a Secret, and nothing else of it.
struct PublishedCa {
  Meta meta;
  // PEM.
  std::string bundle;
  // Only cluster-info names one.
  std::string server;

  bool operator==(const PublishedCa&) const = default;
};

// What a joining node is told to trust, and what the API server is really known by.
struct BootstrapTrust {
  Table<PublishedCa> clusterInfo{{kConfigMaps, "kube-public", "cluster-info"}};
  Table<PublishedCa> openShiftSecret{
      {kSecrets, "openshift-machine-config-operator", "node-bootstrapper-token"}};

  // Controllers keep these two current.
  Table<PublishedCa> rootCa{{kConfigMaps, "kube-public", "kube-root-ca.crt"}};
  Table<PublishedCa> openShiftServerCa{
      {kConfigMaps, "openshift-config-managed", "kube-apiserver-server-ca"}};
  // PEM, as the server has just shown it to us. A dump has none.
  std::string servingChain;
};

void decode(JsonView json, PublishedCa& published);

}  // namespace ccmigrate::api
