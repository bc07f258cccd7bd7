#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "config/url.h"
#include "controller/base/json.h"

namespace ccmigrate::config {

inline constexpr size_t kMostKubeconfigBytes = size_t{16} * 1024 * 1024;

// A certificate, key or token: in a file of its own, which may rotate, or in the kubeconfig.
struct Material {
  std::string file;
  // Beside a file, what stands in while the file cannot be read.
  std::string data;

  [[nodiscard]] bool given() const { return !file.empty() || !data.empty(); }
  // Throws Error.
  [[nodiscard]] std::string read() const;
  bool operator==(const Material&) const = default;
};

struct ExecPlugin {
  std::string apiVersion;
  std::string command;
  Strings args;
  StringMap environment;
  std::string installHint;
  // Never, IfAvailable or Always.
  std::string interactiveMode;
  bool provideClusterInfo = false;
  // JSON: the cluster's extension for plugins.
  std::string clusterConfig;

  bool operator==(const ExecPlugin&) const = default;
};

struct User {
  Material certificate;
  Material key;
  Material token;
  std::string username;
  std::string password;
  std::optional<ExecPlugin> exec;
  // Headers, from `as` and its kin.
  std::vector<std::pair<std::string, std::string>> impersonation;

  bool operator==(const User&) const = default;
};

// One context: where a cluster is, and how to sign in to it.
struct ClusterAccess {
  // The kubeconfig files that were merged, or would be if they existed. None in a pod.
  Strings files;
  std::string context;
  std::string clusterName;
  std::string userName;
  std::string ns;

  Url server;
  // Addresses of the same server that are tried first, and never through a proxy.
  std::vector<HostPort> shortcuts;
  std::string tlsServerName;
  Material ca;
  bool insecure = false;
  std::string proxyUrl;
  User user;

  bool operator==(const ClusterAccess&) const = default;
};

struct KubeconfigFile {
  std::string path;
  Json root;

  // These two throw Error.
  static KubeconfigFile parse(std::string path, std::string text);
  static KubeconfigFile read(const std::string& path);
};

// The first file to set current-context or a named entry wins. An empty `context` means the current
// one. Throws Error.
ClusterAccess selectContext(const std::vector<KubeconfigFile>& files, const std::string& context);

// As kubectl finds it: `path`, KUBECONFIG, ~/.kube/config, then the pod's service account.
// Throws Error.
ClusterAccess findCluster(const std::string& path, const std::string& context);

// From those of `paths` that exist. Throws Error.
ClusterAccess loadKubeconfigs(const Strings& paths, const std::string& context);

// From a pod's environment, and the service account's files in `folder`. Throws Error.
ClusterAccess serviceAccountAccess(const std::string& folder);

}  // namespace ccmigrate::config
