#pragma once

#include <functional>
#include <optional>
#include <string>

#include "controller/http/transport.h"
#include "tests/simulation/world.h"

namespace ccmigrate::testing::simulation {

// The longest that a request or a watch event is on its way.
inline constexpr Duration kLongestDelay = 1s;

// One replica of the operator: the real caches, election, writer and reconcilers, restarted after
// each crash, on a network that fails until the world is calm.
class OperatorPod {
 public:
  struct Plan {
    bool leaderElect = true;
    // It dies at that write, counted over all of its lives: just before it, or just after.
    int crashAtWrite = -1;
    bool crashAfter = false;
    // Of each hundred requests.
    uint64_t faultPercent = 0;
    uint64_t slowPercent = 0;
  };

  OperatorPod(World& world, std::string name, Plan plan);

  // Until it is cancelled.
  Task<void> run();
  void crash();
  void cutWatches();
  // Nothing reaches the server, or comes back from it, until then.
  void freezeUntil(Instant thaw) { frozenUntil_ = thaw; }

  [[nodiscard]] const std::string& name() const { return name_; }
  // When it decided on the write that the server is storing. Nothing when that is another's.
  [[nodiscard]] std::optional<Instant> writing() const;

 private:
  struct Life;

  World& world_;
  std::string name_;
  Plan plan_;
  Life* life_ = nullptr;
  int writes_ = 0;
  Instant frozenUntil_;
};

}  // namespace ccmigrate::testing::simulation
