#pragma once

#include <atomic>
#include <thread>

#include "tests/support/loopback.h"

namespace ccmigrate::testing {

// A TCP relay on loopback: the load balancer in front of an API server, with its faults.
class Relay {
 public:
  explicit Relay(int serverPort);

  [[nodiscard]] int port() const { return port_; }
  // Closes every connection, and each new one until reopen().
  void cut() { cut_ = true; }
  void reopen() { cut_ = false; }
  // The connections of this moment stay open, but carry nothing ever again. New ones work.
  void silence() { ++era_; }

 private:
  void serve(const std::stop_token& stop);

  int serverPort_;
  int port_ = freePort();
  Descriptor listener_ = listenOn(port_);
  std::atomic<bool> cut_ = false;
  std::atomic<int> era_ = 0;
  std::jthread thread_;
};

}  // namespace ccmigrate::testing
