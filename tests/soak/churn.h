#pragma once

#include "tests/support/control_plane.h"
#include "tests/support/objects.h"

namespace ccmigrate::testing::soak {

// An autoscaler that never rests. No name comes twice, so whatever the operator forgets to drop
// piles up. Every other host has a Cluster API Machine.
class Churn {
 public:
  static constexpr int kHostsAtOnce = 50;

  explicit Churn(ControlPlane& plane) : plane_(plane), admin_(plane.admin()) {}

  // Adds a host, and takes the others further through their lives. Throws Error when a CSR or a
  // Machine has not come to what it should.
  void step();
  // Takes every host to its end.
  void finish();

  [[nodiscard]] int hosts() const { return hosts_; }
  [[nodiscard]] int approved() const { return approved_; }
  [[nodiscard]] int leftPending() const { return leftPending_; }

 private:
  void advance();
  void provision(int number);
  void boot(int number);
  void gainAddress(int number);
  void retire(int number);
  void requireApproved(const std::string& csr);

  ControlPlane& plane_;
  Api& admin_;
  std::unique_ptr<Api> bootstrapper_ = plane_.as(openShiftBootstrapper());
  int steps_ = 0;
  int hosts_ = 0;
  int approved_ = 0;
  int leftPending_ = 0;
};

}  // namespace ccmigrate::testing::soak
