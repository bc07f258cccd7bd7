#pragma once

#include <memory>
#include <string>

#include "tests/support/api.h"
#include "tests/support/ccmigrate.h"
#include "tests/support/crds.h"
#include "tests/support/pki.h"
#include "tests/support/scratch.h"

namespace ccmigrate::testing {

struct User {
  std::string name;
  Strings groups;
};
User nodeUser(const std::string& nodeName);
// The ServiceAccount with which OpenShift's nodes ask for their first certificate.
User openShiftBootstrapper();

struct ControlPlaneOptions {
  Crds crds;
  // What a real kube-controller-manager runs, such as {"csrsigning"}. Empty starts none.
  Strings controllers;
  // After the defaults, so they win.
  Strings apiServerFlags;
};

// A real etcd and kube-apiserver on loopback, with RBAC, the Node authorizer, NodeRestriction and
// bootstrap tokens. Anyone who has signed in may file CSRs.
class ControlPlane {
 public:
  explicit ControlPlane(const ControlPlaneOptions& options = {});
  ~ControlPlane();

  // One for the whole program, since a start costs seconds of CPU. Each call empties it of what
  // tests create (apart from namespaces and RBAC), and leaves exactly `crds` installed.
  static ControlPlane& shared(const Crds& crds = {});

  // As a member of system:masters.
  Api& admin();
  // Signs in with a new client certificate.
  [[nodiscard]] std::unique_ptr<Api> as(const User& user) const;

  // These write a file that refers to no other, and return its path.
  // The user "ccmigrate", bound to cluster-admin, with a client certificate.
  [[nodiscard]] std::string kubeconfig() const;
  [[nodiscard]] std::string kubeconfigFor(const User& user) const;
  [[nodiscard]] std::string kubeconfigForToken(const std::string& token) const;
  // `user` and `cluster` are those entries; `cluster` is laid over the server and its CA.
  [[nodiscard]] std::string kubeconfigWith(const Json& user,
                                           const Json& cluster = Json::object()) const;

  // Both are cluster-admin. The second looks like an OpenShift OAuth token.
  static constexpr const char* kAdminToken = "admin-token";
  static constexpr const char* kOAuthToken = "sha256~oauth-token";
  // Creates the ServiceAccount where it is missing. It gets no rights.
  std::string serviceAccountToken(const std::string& ns, const std::string& name);
  // A new bootstrap token, whose user is in system:bootstrappers.
  std::string bootstrapToken();
  // Binds a ClusterRole that exists.
  void grant(const std::string& userName, const std::string& clusterRole);

  // The product. Commands run with kubeconfig(), and the operator with only its own rights.
  [[nodiscard]] Ccmigrate ccmigrate();

  [[nodiscard]] int port() const;
  // "https://127.0.0.1:PORT"
  [[nodiscard]] std::string url() const;
  // Signs the API server's certificate.
  [[nodiscard]] const Authority& serverCa() const;
  // Signs users' certificates, and the CSRs that kube-controller-manager fulfils.
  [[nodiscard]] const Authority& clientCa() const;
  [[nodiscard]] const Scratch& scratch() const;
  Process& apiServer();
  Process& etcd();

  // Does nothing when those controllers run already.
  void startControllerManager(const Strings& controllers = {"csrsigning"});
  void stopControllerManager();
  void killApiServer();
  // On the same port and data. Returns when it is ready.
  void startApiServer();
  // Restarts the API server under a new CA. Earlier kubeconfigs go stale; admin() follows.
  void rotateServerCa();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace ccmigrate::testing
