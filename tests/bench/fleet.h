#pragma once

#include <memory>
#include <string>
#include <vector>

#include "config/kubeconfig.h"
#include "controller/base/task.h"
#include "controller/kube/api_transport.h"
#include "tests/support/control_plane.h"
#include "tests/support/objects.h"

namespace ccmigrate::testing::bench {

struct Shape {
  int nodes = 1000;
  // machine-api, cluster-api or inventory.
  std::string owners = "machine-api";
  bool dualStack = false;
  // How often each Node reports its status; zero for never.
  Duration statusEvery{};
  // CSRs that one more node has filed, which must all wait.
  int flood = 0;
};

// Throws Error unless the server accepts.
Task<std::string> send(http::Transport& transport, std::string method, std::string target,
                       std::string body = {});

Task<void> discard(Task<std::string> request);

// A real control plane with the hosts of one shape.
class Fleet {
 public:
  explicit Fleet(Shape shape);

  Task<void> populate();
  // Until it is cancelled.
  Task<void> reportStatus();

  [[nodiscard]] Host host(size_t number) const;
  // A new connection, on which that node's kubelet speaks.
  [[nodiscard]] std::unique_ptr<kube::ApiTransport> connectAs(const Host& host) const;
  // The body that creates a serving CSR for all of the host's addresses.
  [[nodiscard]] static std::string csrOf(const Host& host, const std::string& name);
  // Sets the addresses of the host's Machine.
  Task<void> updateMachine(Host host);
  [[nodiscard]] std::unique_ptr<Operator> startOperator() const;

  [[nodiscard]] const Shape& shape() const { return shape_; }
  // With the same rights as the operator.
  kube::ApiTransport& admin() { return admin_; }

 private:
  Task<void> addHost(size_t number);
  Task<void> addFlood();
  [[nodiscard]] const api::Resource& machines() const;
  [[nodiscard]] std::string inventory() const;

  Shape shape_;
  ControlPlane plane_;
  Ccmigrate program_;
  config::ClusterAccess access_;
  kube::ApiTransport admin_;
  Strings flags_{"--leader-elect=false"};
};

}  // namespace ccmigrate::testing::bench
