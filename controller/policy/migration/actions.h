#pragma once

#include <string>
#include <variant>
#include <vector>

#include "controller/api/baseline.h"
#include "controller/api/openshift.h"

// The changes that a migration makes. Each may be repeated, and names the object as it was seen,
// so that it fails when the decision behind it is out of date.
namespace ccmigrate::policy {

struct SetFinalizers {
  api::Meta migration;
  Strings finalizers;
};

// Creates the CloudMigration, or takes up the aborted one that `migration` describes.
struct OpenMigration {
  api::Meta migration;
};

// `record.meta` is empty when there is no record yet.
struct SaveBaseline {
  api::BaselineRecord record;
};

struct PausePool {
  api::Meta pool;
  std::string by;
  std::string at;
};

// Also removes our marks.
struct ResumePool {
  api::Meta pool;
};

// Changes nothing, and stops the actions after it unless the pool is still as it was seen.
struct ConfirmPool {
  api::Meta pool;
};

struct TurnGateOn {
  api::Meta featureGate;
  api::FeatureGate::Gates gates;
};

// Proves that the gate is still off, and makes every TurnGateOn that is under way fail.
struct FenceGate {
  api::Meta featureGate;
};

struct SetDesiredConfig {
  api::Meta node;
  std::string config;
};

// Also marks the node as released at `at`.
struct CordonNode {
  api::Meta node;
  std::string at;
  // By someone else, so it is not ours to uncordon.
  bool cordoned = false;
  bool forced = false;
};

// Hands the node to the administrator's tool, or takes it back.
struct LabelNode {
  api::Meta node;
  bool labelled = true;
};

// Removes every mark of a release.
struct ReadmitNode {
  api::Meta node;
  bool uncordon = false;
};

// One that is turned down for now, as by a PodDisruptionBudget, does not stop the others.
struct EvictPod {
  api::Meta pod;
  // As policy/v1beta1.
  bool beta = false;
};

using Action = std::variant<SetFinalizers, OpenMigration, SaveBaseline, PausePool, ResumePool,
                            ConfirmPool, TurnGateOn, FenceGate, SetDesiredConfig, CordonNode,
                            LabelNode, ReadmitNode, EvictPod>;
// Done in order, up to the first that fails.
using Actions = std::vector<Action>;

}  // namespace ccmigrate::policy
