#pragma once

#include "controller/base/random.h"
#include "controller/kube/watch.h"

namespace ccmigrate::kube {

// What a reflector does after a list fails or a watch ends. It performs no I/O.
class Recovery {
 public:
  struct Plan {
    bool relist = false;
    // Whether the table is out of date until the next attempt succeeds.
    bool stale = false;
    Duration delay{};
  };

  explicit Recovery(Random& random) : random_(random) {}

  Plan afterWatch(const WatchEnd& end, Duration lasted);
  // The wait after any other failure.
  Duration backOff();
  void reset() { failures_ = 0; }

 private:
  Random& random_;
  int failures_ = 0;
  bool expiredLastTime_ = false;
};

}  // namespace ccmigrate::kube
