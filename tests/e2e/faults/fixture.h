#pragma once

#include <chrono>
#include <iostream>

#include <gtest/gtest.h>

#include "tests/e2e/faults/relay.h"
#include "tests/support/control_plane.h"
#include "tests/support/objects.h"

namespace ccmigrate::testing {

// A host with a linked Machine, whose kubelet files serving CSRs.
class Kubelet {
 public:
  Kubelet(ControlPlane& plane, int number)
      : host(numberedHost("node-" + std::to_string(number), number)), plane_(plane) {}

  void join() const { addLinkedHost(plane_.admin(), host); }
  // Returns the CSR's name.
  std::string ask() {
    std::string name = fmt::format("{}-{}", host.name, ++asked_);
    addCsr(*plane_.as(nodeUser(host.name)),
           csrObject(name, certificateRequest(servingSubject(host))));
    return name;
  }

  Host host;

 private:
  ControlPlane& plane_;
  int asked_ = 0;
};

inline bool isApproved(ControlPlane& plane, const std::string& csr) {
  return csrState(plane.admin(), csr) == "Approved";
}

// As eventually(), and prints how long it took. A busy machine makes that no fit thing to assert;
// the unit tests hold the deadlines on a simulated clock.
inline bool timed(std::string_view what, const std::function<bool()>& condition,
                  Duration limit = kPatience) {
  const auto start = std::chrono::steady_clock::now();
  const bool held = eventually(condition, limit);
  std::cout << fmt::format("{}: {:.2f} s\n", what,
                           toSeconds(std::chrono::steady_clock::now() - start));
  return held;
}

inline std::string kubeconfigThrough(const Relay& relay, const ControlPlane& plane,
                                     const Json& user) {
  return plane.kubeconfigWith(
      user, Json::object({{"server", fmt::format("https://127.0.0.1:{}", relay.port())}}));
}

inline Json adminToken() { return Json::object({{"token", ControlPlane::kAdminToken}}); }

}  // namespace ccmigrate::testing
