#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "controller/api/health.h"
#include "controller/api/meta.h"
#include "controller/api/resource.h"
#include "controller/api/table.h"

// The CloudMigration. config/deploy/crd.yaml describes each field for its users.
namespace ccmigrate::api {

inline constexpr Resource kCloudMigrations{"ccmigrate.io", "v1alpha1", "cloudmigrations",
                                           "CloudMigration"};
inline constexpr const char* kMigrationName = "cluster";
// Keeps a deleted migration until what it leaves behind has been undone or announced.
inline constexpr std::string_view kMigrationFinalizer = "ccmigrate.io/wind-down";

// Beside kPausedByAnnotation, on a MachineConfigPool that ccmigrate has paused.
inline constexpr std::string_view kPausedAtAnnotation = "ccmigrate.io/paused-at";

// The types of status.conditions.
inline constexpr std::string_view kHeld = "Held";
inline constexpr std::string_view kProgressing = "Progressing";
inline constexpr std::string_view kCompleted = "Completed";

enum class DriverKind { OpenShift, Kubernetes };
enum class Mode { Auto, Step };
// In the order in which a migration passes through them.
enum class Phase {
  Preflight,
  Baseline,
  Switch,
  Handover,
  Soak,
  Nodes,
  Completed,
  Aborted,
  RolledBack,
};
inline constexpr std::array kPhases{Phase::Preflight, Phase::Baseline, Phase::Switch,
                                    Phase::Handover,  Phase::Soak,     Phase::Nodes,
                                    Phase::Completed, Phase::Aborted,  Phase::RolledBack};

// The administrator's permission for one step. It names the step, so giving it twice does nothing.
struct Allowance {
  // Every step up to this one may be taken. The first is 1.
  int64_t step = 0;
  // The batch of step `step` is this node alone.
  std::string node;
  // Release `node` despite a hold.
  bool force = false;

  bool operator==(const Allowance&) const = default;
};

struct MigrationSpec {
  // Detected when it is left out.
  std::optional<DriverKind> driver;
  Mode mode = Mode::Auto;
  bool paused = false;
  bool abort = false;
  Duration soak = 6min;
  Duration settle = 1min;
  // How long the handover or a batch may take before the migration holds.
  Duration deadline = 30min;
  CountOrPercent batchSize;
  Strings accept;
  Allowance allow;
  HealthSpec health;

  bool operator==(const MigrationSpec&) const = default;
};

// One cause of a hold.
struct Hold {
  // What `ccmigrate accept` takes. Empty when the cause cannot be accepted.
  std::string id;
  std::string message;
  // The way out, other than accepting it.
  std::string remedy;

  bool operator==(const Hold&) const = default;
};

struct RouteStatus {
  std::string name;
  std::string url;
  // Unknown until it has answered once.
  Truth healthy = Truth::Unknown;
  std::string cause;
  WallTime since;

  bool operator==(const RouteStatus&) const = default;
};

struct HistoryEntry {
  enum class Kind {
    // `subject` is the phase that was entered.
    Phase,
    // `subject` is the step's number; `by` allowed it.
    StepStarted,
    StepPassed,
    // `subject` is the node.
    Forced,
    // `subject` is the id.
    Accepted,
    Held,
    HoldEnded,
    // `subject` is the route.
    RouteFailed,
    RouteRecovered,
    RouteLeftOut,
    Paused,
    Resumed,
    // Something that others did to the cluster, and that the migration has followed.
    Noticed,
  };

  WallTime time;
  Kind kind = Kind::Noticed;
  std::string subject;
  std::string message;
  std::string by;

  bool operator==(const HistoryEntry&) const = default;
};

struct NodeProgress {
  int64_t total = 0;
  int64_t switched = 0;
  // Released, and not done.
  int64_t updating = 0;

  bool operator==(const NodeProgress&) const = default;
};

// What the Kubernetes driver found in the baseline, and goes by from then on.
struct ManagerPlan {
  // The nodes that run kube-controller-manager, and those of its flags that a migration may change.
  Strings hosts;
  Strings flags;
  bool leaderMigration = false;
  bool inTreeVolumes = false;
  bool ccmBefore = false;

  bool operator==(const ManagerPlan&) const = default;
};

// Times are whole seconds, and the epoch when they are not set.
struct MigrationStatus {
  int64_t observedGeneration = 0;
  // Nothing until a reconciler has seen the object.
  std::optional<Phase> phase;
  std::optional<DriverKind> driver;
  // When this status was written.
  WallTime updated;

  // The last step that was begun, and the last that has passed its gate.
  int64_t step = 0;
  int64_t passedStep = 0;
  // When the wait that spec.deadline limits began.
  WallTime waitingSince;
  // Which of the driver's changes to the control plane is under way. The first is 0.
  int64_t stage = 0;
  // The nodes of the step under way, recorded before any is released.
  Strings batch;
  // The node of `batch` that is still to be released despite a hold.
  std::string forced;
  // Every node has passed, and the cluster is being handed back.
  bool finishing = false;
  // Where an aborted migration goes on when it is taken up again. Also set during a rollback.
  std::optional<Phase> abortedIn;

  // Identifies the BaselineRecord that the gates compare with.
  WallTime baselineTaken;
  // Each MachineConfigPool's configuration from before the switch, which its target has to leave.
  StringMap configsBefore;
  ManagerPlan managers;

  NodeProgress nodes;
  // The first causes of the hold. Empty while a hold only waits for `settle`.
  std::vector<Hold> holds;
  // The first routes, and of the rest those that fail.
  std::vector<RouteStatus> routes;
  // The ids of spec.accept that the history has recorded.
  Strings accepted;
  // Oldest first.
  std::vector<HistoryEntry> history;
  // How many entries have made room for newer ones.
  int64_t historyDropped = 0;
  Conditions conditions;

  [[nodiscard]] bool held() const { return statusOf(conditions, kHeld) == Truth::True; }
  [[nodiscard]] bool ended() const { return phase >= Phase::Completed; }
  bool operator==(const MigrationStatus&) const = default;
};

struct CloudMigration {
  Meta meta;
  Strings finalizers;
  MigrationSpec spec;
  // Why the spec cannot be used. A migration with a wrong spec must still be seen, and held.
  std::string specProblem;
  // Who last set each field of the spec, by the API server's record of field managers.
  StringMap authors;
  MigrationStatus status;

  bool operator==(const CloudMigration&) const = default;
};

inline Table<CloudMigration> migrationTable() {
  return Table<CloudMigration>({kCloudMigrations, "", kMigrationName});
}

std::string_view nameOf(DriverKind driver);
std::string_view nameOf(Mode mode);
std::string_view nameOf(Phase phase);
std::string_view nameOf(HistoryEntry::Kind kind);

void decode(JsonView json, CloudMigration& migration);
// As a merge patch that replaces the whole status.
Json encode(const MigrationStatus& status);
// The object to create.
Json newMigration(Json spec);

}  // namespace ccmigrate::api
