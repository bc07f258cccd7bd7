#include "tests/simulation/run.h"

#include <deque>

#include "tests/simulation/scenario.h"
#include "tests/simulation/troubles.h"
#include "tests/support/objects.h"

namespace ccmigrate::testing::simulation {
namespace {

constexpr Duration kTick = 2s;
constexpr Duration kTimeToFinish = 10min;
// An undisturbed migration of the largest cluster here has fewer writes.
constexpr uint64_t kWritesToCrashAt = 64;

// Conditions and routes as members, so that only the one that has changed is shown.
Json keyed(JsonView value) {
  if (!value.at(0)["type"].exists() && !value.at(0)["name"].exists()) return value;
  Json members = Json::object();
  for (const JsonView item : value.items()) {
    members.set(item[item["type"].exists() ? "type" : "name"].text(), item);
  }
  return members;
}

// The members that differ, as "spec.paused=true".
void describe(const Json& before, const Json& after, const std::string& path, Strings& changes) {
  const Strings noise{"resourceVersion", "generation", "history",           "holds",
                      "updated",         "since",      "lastTransitionTime"};
  if (before == after) return;
  if (!after.isObject())
    return changes.push_back(path.substr(1) + "=" + shorten(after.dump(), 200));
  const auto compare = [&](std::string_view key) {
    if (contains(noise, key)) return;
    describe(keyed(before[key]), keyed(after[key]),
             fmt::format("{}.{}", path, split(key, '/').back()), changes);
  };
  for (const auto& member : after.members()) compare(member.key);
  for (const auto& member : before.members()) {
    if (!after[member.key].exists()) compare(member.key);
  }
}

std::string describe(const MemoryServer::Change& change) {
  const JsonView object = change.after ? *change.after : *change.before;
  Strings changes;
  if (change.before && change.after) {
    describe(*change.before, *change.after, "", changes);
  } else {
    changes.emplace_back(change.after ? "created" : "deleted");
  }
  return fmt::format("{}/{}: {}", split(change.resource, '.').front(),
                     object["metadata"]["name"].text(), join(changes, " "));
}

class Run {
 public:
  Run(uint64_t seed, bool traced) : world_(seed, traced) {
    world_.server.onChange = std::bind_front(&Run::onChange, this);
    scenario_ = (world_.chance(65) ? openShiftScenario : kubeadmScenario)(world_, referee_);
    world_.trace.clear();
    world_.calmFrom = world_.clock.now() + world_.random.between(20s, 90s);
    troublePercent_ = world_.oneOf<uint64_t>({0, 10, 25, 50});

    // Neighbouring seeds crash before and after each write in turn.
    OperatorPod::Plan plan{.leaderElect = world_.chance(50),
                           .crashAtWrite = static_cast<int>(seed / 2 % kWritesToCrashAt),
                           .crashAfter = seed % 2 == 1,
                           .faultPercent = world_.oneOf<uint64_t>({0, 2, 10}),
                           .slowPercent = world_.oneOf<uint64_t>({0, 5, 30})};
    pods_.emplace_back(world_, "replica-a", plan);
    // Without a Lease these are two leaders.
    if (world_.chance(40)) pods_.emplace_back(world_, "replica-b", plan);

    spec_ = scenario_->spec();
    merge(spec_, Json::object({{"soak", "4s"},
                               {"settle", "2s"},
                               {"deadline", "40s"},
                               {"batchSize", 1 + world_.random.below(2)}}));
  }

  Result play() {
    for (OperatorPod& pod : pods_) tasks_.spawn(pod.run());
    tasks_.spawn(passTime());
    try {
      world_.clock.run(tasks_.run());
    } catch (const std::exception& error) {
      world_.violate("exception", error.what());
    }
    return {world_.violation, std::move(world_.trace), world_.server.history().size()};
  }

 private:
  void onChange(const MemoryServer::Change& change) {
    const auto writer =
        std::ranges::find_if(pods_, [](const auto& pod) { return pod.writing().has_value(); });
    if (world_.tracing && !change.resource.starts_with("leases")) {
      world_.note(writer == pods_.end() ? "cluster" : writer->name(), describe(change));
    }
    referee_.observe(change);
    if (writer == pods_.end()) return;
    referee_.judge(change, *writer->writing());
    scenario_->judge(change, *writer->writing());
  }

  Task<void> passTime() {
    start();
    while (!world_.violation && !completed()) {
      // Off the beat, so that events fall between any two steps of the operator.
      co_await world_.clock.sleep(world_.random.between(kTick / 2, kTick * 3 / 2));
      endTroubles();
      if (world_.clock.now() < world_.calmFrom && world_.chance(troublePercent_)) beginTrouble();
      scenario_->tick();
      if (world_.clock.now() > world_.calmFrom + kTimeToFinish) {
        world_.violate("liveness",
                       "it has not finished: " + world_.migration()["status"]["conditions"].dump());
      }
    }
    if (const std::string undone = scenario_->leftUndone(); !undone.empty()) {
      world_.violate("completion", undone);
    }
    tasks_.stop();
  }

  void start() { world_.server.create(api::kCloudMigrations.path(), api::newMigration(spec_)); }

  bool completed() {
    return world_.migration()["status"]["phase"].text() == "Completed" &&
           !world_.migration()["metadata"]["deletionTimestamp"].exists();
  }

  void beginTrouble() {
    Trouble trouble = world_.chance(60) ? scenario_->makeTrouble() : troubleTheOperator();
    if (trouble.name.empty()) return;
    trouble.since = world_.clock.now();
    trouble.until = trouble.since + world_.random.between(1s, world_.chance(50) ? 4s : 30s);
    world_.note("trouble", trouble.name);
    if (trouble.end) world_.troubles.push_back(std::move(trouble));
  }

  void endTroubles() {
    world_.troubles.remove_if([&](const Trouble& trouble) {
      if (trouble.until > world_.clock.now()) return false;
      world_.note("over", trouble.name);
      trouble.end();
      return true;
    });
    if (!world_.migration().exists() && world_.chance(30)) start();
    // One that the operator has opened for a gate turned on by hand has the default spec.
    if (world_.migration().exists() && world_.migration()["spec"]["soak"] != spec_["soak"]) {
      world_.server.patch(api::kCloudMigrations.path({}, api::kMigrationName),
                          Json::object({{"spec", spec_}}));
    }
  }

  Trouble troubleTheOperator() {
    OperatorPod& pod = pods_[world_.random.below(pods_.size())];
    switch (world_.random.below(6)) {
      case 0:
        pod.crash();
        return {};
      case 1:
        world_.server.compactedTo = world_.server.history().size();
        pod.cutWatches();
        return {"the history is compacted, and the watches of " + pod.name() + " are cut"};
      case 2: {
        const Instant thaw = world_.clock.now() + world_.random.between(2s, 25s);
        pod.freezeUntil(thaw);
        referee_.blindUntil(thaw);
        return {
            fmt::format("{} is cut off for {}", pod.name(), formatAge(thaw - world_.clock.now()))};
      }
      case 3:
        return interrupt(world_, "paused");
      case 4:
        return interrupt(world_, "abort");
      default:
        world_.server.remove(api::kCloudMigrations.path({}, api::kMigrationName));
        return {"the administrator deletes the migration"};
    }
  }

  World world_;
  Referee referee_{world_};
  std::unique_ptr<Scenario> scenario_;
  std::deque<OperatorPod> pods_;
  Json spec_;
  uint64_t troublePercent_ = 0;
  TaskGroup tasks_;
};

}  // namespace

Result runSeed(uint64_t seed, bool traced) { return Run(seed, traced).play(); }

}  // namespace ccmigrate::testing::simulation
