#pragma once

#include <memory>

#include "tests/simulation/referee.h"

namespace ccmigrate::testing::simulation {

// One kind of cluster: its own operators, what goes wrong in it, and its driver's invariants.
class Scenario {
 public:
  virtual ~Scenario() = default;

  // What the migration's spec needs in this cluster.
  [[nodiscard]] virtual Json spec() const = 0;
  // One round of everything in the cluster but ccmigrate.
  virtual void tick() = 0;
  // Starts a trouble. One without a name did not fit the moment.
  virtual Trouble makeTrouble() = 0;
  // A change by the operator, which it decided on at `decided`.
  virtual void judge(const MemoryServer::Change& change, Instant decided) = 0;
  // What is amiss in a cluster whose migration says that it is Completed; empty when nothing is.
  virtual std::string leftUndone() = 0;
};

std::unique_ptr<Scenario> openShiftScenario(World& world, Referee& referee);
std::unique_ptr<Scenario> kubeadmScenario(World& world, Referee& referee);

}  // namespace ccmigrate::testing::simulation
