#include "controller/policy/migration/pools.h"

#include <fmt/core.h>

#include "controller/policy/platform.h"

namespace ccmigrate::policy {
namespace {

using api::MachineConfigPool;

// The status is left out: an upgrade changes it too, and must not be paused.
Platform platformWith(api::FeatureGate gate, const api::Snapshot& snapshot) {
  api::Snapshot asked;
  asked.clusterVersion = snapshot.clusterVersion;
  asked.infrastructure = snapshot.infrastructure;
  gate.inForce.clear();
  asked.featureGate.objects.emplace(gate.meta.key(), gate);
  return describePlatform(asked);
}

}  // namespace

std::string_view markOf(const MachineConfigPool& pool) {
  return lookUp(pool.ownAnnotations, api::kPausedByAnnotation);
}

Strings poolsPausedByUs(const api::Snapshot& snapshot) {
  Strings names;
  for (const auto& [name, pool] : snapshot.pools.objects) {
    if (pool.paused && !markOf(pool).empty()) names.push_back(name);
  }
  return names;
}

const MachineConfigPool* poolOf(const api::Snapshot& snapshot, const api::Node& node) {
  if (node.config.current.empty() || lookUp(node.labels, "kubernetes.io/os") == "windows") {
    return nullptr;
  }
  const MachineConfigPool* worker = nullptr;
  std::vector<const MachineConfigPool*> custom;
  for (const auto& [name, pool] : snapshot.pools.objects) {
    if (pool.nodeSelector.requirements.empty() || !pool.nodeSelector.matches(node.labels)) continue;
    if (name == "master") return &pool;
    if (name == "worker") {
      worker = &pool;
    } else {
      custom.push_back(&pool);
    }
  }
  if (custom.size() > 1) return nullptr;
  return custom.empty() ? worker : custom.front();
}

std::string pauseWarning(const Strings& pools) {
  Strings words;
  for (const std::string& pool : pools) words.push_back(shellWord(pool));
  return fmt::format(
      "Still paused, and so without configuration or certificate updates: MachineConfigPool {}. "
      "`ccmigrate start` takes the migration up again. To let the nodes reboot without any gate: "
      "`oc patch mcp {} --type merge -p '{{\"spec\":{{\"paused\":false}}}}'`",
      join(pools), join(words, " "));
}

bool gateWasTurnedOn(const api::FeatureGate& before, const api::Snapshot& snapshot) {
  const api::FeatureGate* gate = snapshot.featureGate.one();
  if (gate == nullptr) return false;
  const Platform now = platformWith(*gate, snapshot);
  return now.gateEffect == GateEffect::Switches && now.gateOn &&
         !platformWith(before, snapshot).gateOn;
}

Actions tendPools(const api::Snapshot& snapshot, const api::Table<api::CloudMigration>& migrations,
                  bool gateTurnedOn, WallTime now) {
  if (!snapshot.pools.readable()) return {};
  const bool adopting =
      gateTurnedOn || std::ranges::any_of(snapshot.pools.objects, [](const auto& entry) {
        return entry.second.paused && markOf(entry.second) == kPausedForAdoption;
      });

  Actions actions;
  for (const auto& [name, pool] : snapshot.pools.objects) {
    if (pool.paused) continue;
    if (adopting && markOf(pool) != kPausedForAdoption) {
      actions.emplace_back(PausePool{pool.meta, std::string(kPausedForAdoption), formatTime(now)});
    } else if (!adopting && migrations.complete() && !markOf(pool).empty()) {
      // Otherwise the administrator's next pause would look like ours.
      actions.emplace_back(ResumePool{pool.meta});
    }
  }
  if (!adopting || !migrations.complete()) return actions;

  const api::CloudMigration* migration = migrations.one();
  if (migration == nullptr) {
    actions.emplace_back(OpenMigration{});
  } else if (migration->spec.abort && !migration->meta.deleting) {
    actions.emplace_back(OpenMigration{migration->meta});
  }
  return actions;
}

}  // namespace ccmigrate::policy
