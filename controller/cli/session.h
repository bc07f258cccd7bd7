#pragma once

#include <memory>
#include <string>

#include "config/settings.h"
#include "controller/base/clock.h"
#include "controller/base/random.h"
#include "controller/http/prober.h"
#include "controller/kube/client.h"
#include "controller/runtime/writer.h"

namespace ccmigrate::http {
class ProxyRouter;
}
namespace ccmigrate::kube {
class ApiTransport;
}

namespace ccmigrate::cli {

// The flags that every command takes, before or after its name.
struct GlobalOptions {
  std::string kubeconfig;
  std::string context;
  std::string settingsFile;
  // One of the command's formats.
  std::string output;
  bool yes = false;
};

// What one run of a command works with. Each part is set up on first use, so a command that reads a
// dump needs no kubeconfig and touches no network. The accessors throw Error.
class Session {
 public:
  explicit Session(GlobalOptions options);
  ~Session();

  [[nodiscard]] const GlobalOptions& options() const;
  Clock& clock();
  Random& random();
  metrics::Registry& metrics();
  config::LiveSettings& settings();
  // Starts from the defaults if the file is not there, as an optional ConfigMap leaves it.
  void allowMissingSettingsFile();

  // The cluster that the flags select.
  kube::Client& client();
  // Another cluster, from the current context of its own kubeconfig.
  kube::Client& clientFor(const std::string& kubeconfig);
  // Of a client that this session has made.
  kube::ApiTransport& transportOf(const kube::Client& client);
  // The context's, the pod's, or "default".
  std::string defaultNamespace();
  const std::shared_ptr<http::ProxyRouter>& proxies();
  // Writes to client() as the person at the keyboard, without a Lease.
  runtime::Writer& writer();
  http::Prober& prober();
  // Whether it signs in with an OpenShift OAuth token, which dies with the login route.
  Task<bool> usesOAuthToken(const kube::Client& client);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace ccmigrate::cli
