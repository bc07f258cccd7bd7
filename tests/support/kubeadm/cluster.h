#pragma once

#include <functional>
#include <memory>

#include "tests/support/control_plane.h"
#include "tests/support/kubeadm/model.h"

namespace ccmigrate::testing {

// KubeadmModel at work on a real control plane, in a thread of its own, with a Router.
//
// Unless the shape has the model play it, a real kube-controller-manager stands behind cp-0's
// static pod. It runs as its own user, holds its Leases and keeps the budget's status, and is
// restarted with the pod's flags of Leader Migration. Its release has no cloud provider left.
class Kubeadm {
 public:
  explicit Kubeadm(const KubeadmShape& shape, ControlPlane& plane = ControlPlane::shared());
  ~Kubeadm();

  ControlPlane& plane();
  Api& admin() { return plane().admin(); }
  Routes& routes();
  // The product, with the router as its proxy and the router's CA as the system's.
  [[nodiscard]] Ccmigrate ccmigrate() const;

  // Runs `action` between two ticks.
  void change(const std::function<void(KubeadmModel&)>& action);
  [[nodiscard]] KubeadmRecord record() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace ccmigrate::testing
