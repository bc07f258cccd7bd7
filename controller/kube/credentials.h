#pragma once

#include <memory>
#include <optional>
#include <string>

#include "config/file_watch.h"
#include "config/kubeconfig.h"
#include "controller/http/pool.h"
#include "controller/http/tls.h"
#include "controller/kube/exec_plugin.h"

namespace ccmigrate::kube {

// Turns one context into an http::Endpoint, and keeps that current as the kubeconfig, the files
// that it names and its plugin's answers change. What cannot be read leaves the last good value.
//
// It stays with its context and its server: `kubectl config use-context` in another terminal must
// not move a running migration to another cluster.
class Credentials {
 public:
  // Throws Error.
  explicit Credentials(config::ClusterAccess access);

  // Throws Error when the plugin fails.
  Task<std::shared_ptr<const http::Endpoint>> current();
  // The server has refused `endpoint`, so the next current() looks for something newer.
  void doubt(const http::Endpoint& endpoint);

  [[nodiscard]] const config::ClusterAccess& access() const { return access_; }
  // As of the last current().
  [[nodiscard]] const std::string& token() const { return token_; }

 private:
  void followFiles();
  void rereadKubeconfig();
  [[nodiscard]] bool needsPlugin() const;
  Task<void> askPlugin();
  void rebuild(const config::ClusterAccess& access, const std::optional<ExecCredential>& issued);

  config::ClusterAccess access_;
  config::FileWatch kubeconfigWatch_;
  config::FileWatch materialWatch_;
  SystemClock clock_;
  Instant nextLook_;

  std::optional<ExecCredential> issued_;
  bool issuedRefused_ = false;
  bool pluginRunning_ = false;
  std::string pluginFailure_;
  Signal pluginEnded_;

  http::TlsContext::Options tlsOptions_;
  std::string token_;
  std::shared_ptr<const http::Endpoint> endpoint_;
};

}  // namespace ccmigrate::kube
