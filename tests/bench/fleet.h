#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config/kubeconfig.h"
#include "controller/base/task.h"
#include "controller/kube/api_transport.h"
#include "tests/support/control_plane.h"
#include "tests/support/objects.h"
#include "tests/support/openshift/model.h"
#include "tests/support/openshift/router.h"
#include "tests/support/squid.h"

namespace ccmigrate::testing::bench {

inline constexpr size_t kAtOnce = 16;

struct Shape {
  int nodes = 0;
  // machine-api, cluster-api or inventory.
  std::string owners = "machine-api";
  bool dualStack = false;
  // Whether the operator reaches the API server through squid, over TLS.
  bool proxy = false;
  // How often each Node reports its status; zero for never.
  Duration statusEvery{};
  // CSRs that one more node has filed, which must all wait.
  int flood = 0;
  // That a migration probes, beside OpenShift's own three.
  int routes = 1000;

  [[nodiscard]] bool onOpenShift() const { return owners == "machine-api"; }
};

// Throws Error unless the server accepts.
Task<std::string> send(http::Transport& transport, std::string method, std::string target,
                       std::string body = {});
// The same, without the answer.
Task<void> tell(http::Transport& transport, std::string method, std::string target,
                std::string body = {});

// A real control plane with the hosts of one shape. With the Machine API they are further workers
// of a simulated OpenShift, which stands still between two calls of tickOpenShift().
class Fleet {
 public:
  explicit Fleet(Shape shape);

  Task<void> populate();
  void tickOpenShift();
  // A new heartbeat, which changes nothing that ccmigrate reads.
  Task<void> reportStatusOf(size_t number);
  // As the shape says, until it is cancelled.
  Task<void> reportStatus();

  [[nodiscard]] Host host(size_t number) const;
  // A new connection, on which that node's kubelet speaks.
  [[nodiscard]] std::unique_ptr<kube::ApiTransport> connectAs(const Host& host) const;
  // The body that creates a serving CSR for all of the host's addresses.
  [[nodiscard]] static std::string csrOf(const Host& host, const std::string& name);
  // Sets the addresses of the host's Machine.
  Task<void> updateMachine(Host host);

  // As the administrator runs it, with the settings.
  [[nodiscard]] const Ccmigrate& ccmigrate() const { return command_; }
  [[nodiscard]] std::unique_ptr<Operator> startOperator(const Strings& flags) const;
  // Every request of the operator but its approvals, from the server's audit log:
  // "update cloudmigrations/status".
  [[nodiscard]] Strings operatorRequests() const;

  [[nodiscard]] const Shape& shape() const { return shape_; }
  ControlPlane& plane() { return plane_; }
  Routes& routes() { return routes_; }
  kube::ApiTransport& admin() { return admin_; }
  // The administrator, by the way that the operator takes.
  kube::ApiTransport& floor() { return *floor_; }

 private:
  void installOpenShift();
  void connectOperator();
  Task<void> addHost(size_t number);
  Task<void> addFlood();
  [[nodiscard]] const api::Resource& machines() const;
  [[nodiscard]] std::string inventory() const;

  Shape shape_;
  Scratch scratch_;
  ControlPlane plane_;
  Routes routes_;
  Router router_{routes_};
  std::optional<OpenShiftModel> openShift_;
  std::optional<Squid> squid_;
  Ccmigrate command_{plane_.kubeconfig(), router_.environment()};
  Ccmigrate operator_;
  config::ClusterAccess access_ = config::findCluster(command_.kubeconfig, "");
  kube::ApiTransport admin_{access_};
  std::optional<kube::ApiTransport> floor_;
  int64_t heartbeats_ = 1'700'000'000;
};

}  // namespace ccmigrate::testing::bench
