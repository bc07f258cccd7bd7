#pragma once

#include <atomic>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/control_plane.h"
#include "tests/support/objects.h"
#include "tests/support/openshift/router.h"

namespace ccmigrate::testing {

// Plain Kubernetes that has an external CCM already, on a real control plane: three nodes with two
// networks each, a load balancer, and the route "shop". The CCM's pods are simulated, and act by
// the tag of the Deployment's image.
class PlainCloud {
 public:
  static constexpr const char* kCcm = "openstack-cloud-controller-manager";
  static constexpr const char* kInstalled = "v1";
  static constexpr const char* kHarmless = "v1.1";
  // Lists the storage network first, which takes the pod network and the route down.
  static constexpr const char* kReordering = "v2";
  // Its pods never become available.
  static constexpr const char* kCrashing = "v3";

  explicit PlainCloud(ControlPlane& plane = ControlPlane::shared());

  ControlPlane& plane() { return plane_; }
  Api& admin() { return plane_.admin(); }
  Routes& routes() { return routes_; }
  // The product, with the router as its proxy. A kubectl that it starts finds the same cluster.
  [[nodiscard]] Ccmigrate ccmigrate() const;
  // The CA behind the route.
  [[nodiscard]] const std::string& caFile() const { return caFile_; }

  // The kubectl command that gives the CCM that tag.
  static Strings setImage(const std::string& tag);
  // The tag whose pods run.
  [[nodiscard]] std::string running() const { return running_.load(); }

 private:
  void install();
  void playUntil(const std::stop_token& stop);
  void rollOut(const Json& deployment);
  void reportPods(int64_t generation, int updated, int available);
  void publishAddresses(bool reordered);

  ControlPlane& plane_;
  Routes routes_;
  Router router_{routes_};
  Scratch scratch_;
  std::string caFile_ = scratch_.write("ca.pem", router_.ca());
  std::vector<Host> hosts_;
  std::atomic<const char*> running_ = kInstalled;
  std::jthread player_;
};

}  // namespace ccmigrate::testing
