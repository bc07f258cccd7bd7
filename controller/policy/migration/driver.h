#pragma once

#include <string>
#include <vector>

#include "controller/api/migration.h"
#include "controller/policy/concern.h"
#include "controller/policy/migration/actions.h"
#include "controller/policy/migration/rollout.h"

namespace ccmigrate::policy {

// Reasons of the condition Progressing that wait for a person.
inline constexpr const char* kAwaitingStep = "AwaitingStep";
inline constexpr const char* kAwaitingAdministrator = "AwaitingAdministrator";

// What a driver is asked about.
struct Situation {
  const api::MigrationSpec& spec;
  const api::MigrationStatus& status;
  WallTime now;
};

// What is left of one part of a migration. It is done when nothing is.
struct Work {
  // Shown as what the migration waits for. One that is accepted is not waited for.
  Concerns awaited;
  Actions actions;
  // A person has to act, so spec.deadline does not apply.
  bool manual = false;
  // Manual work that a command does at once when the condition Progressing has this reason. In the
  // phase Switch it is asked for only when actions would be taken.
  std::string errand;

  [[nodiscard]] bool done() const { return awaited.empty() && actions.empty(); }
};

// One change to the control plane. Each is a step: Switch, Handover, then Soak.
struct Stage {
  // "turn the feature gate ExternalCloudProvider on"
  std::string title;
  // Whether it has to be healthy for `soak`, or only for `settle`.
  bool soaks = true;
};

// Why a node that was released is not done.
struct NodeDelay {
  // Goes on from "node NAME ".
  std::string cause;
  std::string remedy;
  // It will not come right by itself, so the migration holds without waiting for the deadline.
  bool failed = false;
};

struct Retreat {
  Work work;
  // Once the work is done: Aborted or RolledBack, and how the cluster is left.
  api::Phase phase = api::Phase::Aborted;
  std::string message;
};

// What differs between kinds of cluster. The state machine decides when anything may happen: the
// gates, the permissions, the order and size of batches. A driver only says what there is to do.
//
// It reads tables that its owner keeps filled, and does no I/O. Apart from tables(), begun() and
// protect(), it is asked only while its tables are complete.
class Driver {
 public:
  virtual ~Driver() = default;

  [[nodiscard]] virtual std::vector<const api::TableState*> tables() const = 0;
  // Whether the cluster has been changed in earnest, by anyone. From then on the baseline is
  // urgent, and the preflight has nothing more to prevent.
  [[nodiscard]] virtual bool begun(const Situation& situation) const = 0;
  // What keeps the nodes from changing unasked. From the switch on it comes first, even in a hold.
  [[nodiscard]] virtual Actions protect(const Situation& situation) const = 0;
  // Notes in the status what it has to know of the cluster as it is in the baseline.
  virtual void remember(api::MigrationStatus& status) const = 0;
  // Its own gates.
  [[nodiscard]] virtual Concerns concerns(const Situation& situation) const = 0;

  // At least one. status.stage says which the next two are about.
  [[nodiscard]] virtual std::vector<Stage> stages(const Situation& situation) const = 0;
  // Its actions are taken only while every gate is green and the step is allowed.
  [[nodiscard]] virtual Work makeSwitch(const Situation& situation) const = 0;
  // The proof that the change is in force. It has no actions.
  [[nodiscard]] virtual Work handOver(const Situation& situation) const = 0;

  // Asked first in each decision; the other answers may rely on what it has worked out.
  virtual const NodeRollout& rollout(const Situation& situation) = 0;
  // Of Waiting nodes. Taken only while every gate is green and the step is allowed, or by force.
  [[nodiscard]] virtual Actions release(const Situation& situation, const Strings& nodes) const = 0;
  // What Updating nodes need in order to finish. Taken even in a hold. It is `calm` while every
  // gate is green, but for the nodes that are waited for.
  [[nodiscard]] virtual Actions tend(const Situation& /*situation*/, bool /*calm*/) const {
    return {};
  }
  // Puts the nodes of a batch that has passed its gate back in service. None are left when it is
  // done.
  [[nodiscard]] virtual Actions readmit(const Strings& /*nodes*/) const { return {}; }
  [[nodiscard]] virtual NodeDelay delayOf(const api::Node& node) const = 0;

  // Hands the cluster back once every node has passed. None are left when that is done.
  [[nodiscard]] virtual Actions finish(const Situation& situation) const = 0;
  // After `abort`, or the deletion of the migration.
  [[nodiscard]] virtual Retreat retreat(const Situation& situation) const = 0;
};

}  // namespace ccmigrate::policy
