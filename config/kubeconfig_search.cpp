#include <algorithm>
#include <cerrno>

#include <unistd.h>

#include "config/kubeconfig.h"
#include "controller/base/error.h"
#include "controller/base/file.h"

namespace ccmigrate::config {
namespace {

constexpr const char* kServiceAccountFolder = "/var/run/secrets/kubernetes.io/serviceaccount";
// Every API server's certificate has this name, at whichever address it is reached.
constexpr const char* kServiceName = "kubernetes.default.svc";

// A file that we may not look at is there, and reading it says why.
bool exists(const std::string& path) {
  return access(path.c_str(), F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

Strings defaultPaths() {
  const std::string list = environmentVariable("KUBECONFIG");
  if (list.empty()) return {environmentVariable("HOME") + "/.kube/config"};
  Strings paths;
  for (const auto path : split(list, ':')) {
    if (!path.empty() && !contains(paths, path)) paths.emplace_back(path);
  }
  return paths;
}

Url serverAt(std::string_view host, const char* portVariable, int defaultPort) {
  const std::string port = environmentVariable(portVariable);
  const std::string name(trim(host));
  const bool bare = contains(name, ':') && !name.starts_with('[');
  const std::string url = fmt::format("https://{}:{}", bare ? "[" + name + "]" : name,
                                      port.empty() ? std::to_string(defaultPort) : port);
  try {
    return Url::parse(url);
  } catch (const Error& error) {
    throw Error("the API server's address in the environment, {}, cannot be used: {}",
                printable(url), error.what());
  }
}

}  // namespace

ClusterAccess loadKubeconfigs(const Strings& paths, const std::string& context) {
  std::vector<KubeconfigFile> files;
  for (const auto& path : paths) {
    if (paths.size() == 1 || exists(path)) files.push_back(KubeconfigFile::read(path));
  }
  ClusterAccess access = selectContext(files, context);
  access.files = paths;
  return access;
}

ClusterAccess serviceAccountAccess(const std::string& folder) {
  ClusterAccess access;
  access.server =
      serverAt(environmentVariable("KUBERNETES_SERVICE_HOST"), "KUBERNETES_SERVICE_PORT", 443);
  const std::string hosts = environmentVariable("CCMIGRATE_API_HOSTS");
  for (const auto host : split(hosts, ',')) {
    access.shortcuts.push_back(serverAt(host, "CCMIGRATE_API_PORT", 6443).address);
  }
  if (!access.shortcuts.empty()) access.tlsServerName = kServiceName;
  access.ca.file = folder + "/ca.crt";
  access.user.token.file = folder + "/token";
  if (exists(folder + "/namespace")) access.ns = trim(Material{folder + "/namespace"}.read());
  return access;
}

ClusterAccess findCluster(const std::string& path, const std::string& context) {
  if (!path.empty()) return loadKubeconfigs({path}, context);
  const Strings paths = defaultPaths();
  if (std::ranges::any_of(paths, exists)) return loadKubeconfigs(paths, context);
  if (context.empty() && !environmentVariable("KUBERNETES_SERVICE_HOST").empty()) {
    return serviceAccountAccess(kServiceAccountFolder);
  }
  throw Error("no kubeconfig was found at {}; pass --kubeconfig FILE or set KUBECONFIG",
              join(paths, " or "));
}

}  // namespace ccmigrate::config
