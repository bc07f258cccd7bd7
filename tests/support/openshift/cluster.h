#pragma once

#include <functional>
#include <memory>
#include <string>

#include "tests/support/control_plane.h"
#include "tests/support/openshift/model.h"

namespace ccmigrate::testing {

// OpenShiftModel at work on a real control plane, in a thread of its own, with a Router.
//
//   OpenShift cluster;
//   cluster.change([&](OpenShiftModel& model) { model.faults.ccmDown = true; });
//   cluster.ccmigrate().run({"start", "--yes"});
class OpenShift {
 public:
  // `plane` must serve openShiftCrds() and hold no other cluster's objects.
  explicit OpenShift(const ClusterShape& shape = {},
                     ControlPlane& plane = ControlPlane::shared(openShiftCrds()));
  ~OpenShift();

  ControlPlane& plane();
  Api& admin() { return plane().admin(); }
  Routes& routes();
  // The product, with the router as its proxy.
  [[nodiscard]] Ccmigrate ccmigrate() const;
  // The PEM of the CA behind every route.
  [[nodiscard]] const std::string& ingressCa() const;

  // Runs `action` between two ticks. A hook is inside a tick already, and uses the model directly.
  void change(const std::function<void(OpenShiftModel&)>& action);
  [[nodiscard]] ClusterRecord record() const;
  [[nodiscard]] Strings nodeNames() const;

  // As an administrator would, by hand.
  void turnGateOn();
  // These two ask the API server.
  bool gateIsOn();
  Strings pausedPools();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace ccmigrate::testing
