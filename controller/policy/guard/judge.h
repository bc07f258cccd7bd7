#pragma once

#include <optional>
#include <string>
#include <vector>

#include "controller/api/health.h"
#include "controller/policy/concern.h"
#include "controller/policy/guard/rollouts.h"

namespace ccmigrate::policy {

struct GuardRules {
  Duration soak = 6min;
  Duration settle = 1min;
  // How long a rollout may get no further. The default depends on what is rolling out.
  std::optional<Duration> deadline;
  Strings accepted;
  api::HealthSpec health;
};

// The cluster at one instant.
struct GuardFacts {
  Instant now;
  // From the gates.
  Concerns concerns;
  const std::vector<api::RouteEvidence>& routes;
  const Motion& motion;
  // The nodes that wait for a CCM to initialize them.
  NameSet uninitialized;
};

struct GuardVerdict {
  enum class State { Waiting, Healthy, Regressed };

  State state = State::Waiting;
  // It holds no countdown.
  std::string waitingFor;
  Concerns regressions;
};

// Decides, from the moment a guarded command starts, whether it has done lasting harm.
class GuardJudge {
 public:
  explicit GuardJudge(GuardRules rules) : rules_(std::move(rules)) {}

  // Never Healthy.
  GuardVerdict whileCommandRuns(const GuardFacts& facts);
  // Healthy once `soak` has passed since the last rollout ended, with no blip in its last `settle`.
  GuardVerdict afterCommand(const GuardFacts& facts);
  // Healthy when the command that failed has left no lasting harm behind.
  GuardVerdict afterFailure(const GuardFacts& facts, Instant failed);
  // Healthy as soon as nothing is amiss. `facts.motion` is what the undo has set in motion.
  GuardVerdict afterUndo(const GuardFacts& facts, Instant undone);

 private:
  // How long something must be amiss to count: as long as a route takes to turn red.
  [[nodiscard]] Duration lasting() const;
  // How long what mends itself is given to do so.
  [[nodiscard]] Duration grace() const;
  [[nodiscard]] Duration deadline(const std::vector<Rollout>& rollouts) const;

  [[nodiscard]] Concerns weigh(const GuardFacts& facts) const;
  [[nodiscard]] Concerns stalled(const std::vector<Rollout>& rollouts) const;
  // Empty when there is nothing left to wait for.
  [[nodiscard]] std::string doubt(const GuardFacts& facts, const Judgement& judgement,
                                  Instant after, Duration settle) const;

  GuardRules rules_;
  Patience patience_;
  // When the last rollout was seen to have ended, and what it ended at.
  std::optional<Instant> stillSince_;
  Revisions revisions_;
};

}  // namespace ccmigrate::policy
