#include "tests/simulation/operator_pod.h"

#include "controller/runtime/election.h"
#include "reconcilers/approver/approver.h"
#include "reconcilers/context.h"
#include "reconcilers/migration.h"
#include "tests/support/memory/replica.h"

namespace ccmigrate::testing::simulation {
namespace {

using Fate = MemoryTransport::Fate;
using Fault = api::ProbeResult::Fault;

constexpr size_t kParallelWrites = 4;

class SimulatedProber final : public http::Prober {
 public:
  explicit SimulatedProber(World& world) : world_(world) {}

  Task<api::ProbeResult> probe(api::Probe probe) override {
    const auto parts = split(probe.url, '/');
    const std::string_view host = parts.at(2);
    const RouteFault fault = world_.routes.faultOf(host);
    co_await world_.clock.sleep(fault == RouteFault::Hang ? probe.timeout : 20ms);
    api::ProbeResult result;
    if (fault != RouteFault::None) {
      result.fault = fault == RouteFault::Hang ? Fault::Timeout : Fault::Eof;
      result.detail = "simulated";
    }
    co_return result;
  }

  Task<std::vector<Ip>> resolve(std::string, Duration) override { throw Error("no DNS here"); }
  Task<std::string> serverCertificate(Ip, int, std::string, Duration) override {
    throw Error("no kubelet listens here");
  }

 private:
  World& world_;
};

bool mentions(const http::Request& request, std::string_view part) {
  return request.target.find(part) != std::string::npos;
}

bool changesTheCluster(const http::Request& request) {
  return request.method != "GET" && !mentions(request, "/leases") && !mentions(request, "/events");
}

}  // namespace

// From a start of the process to its crash.
struct OperatorPod::Life {
  explicit Life(OperatorPod& owner) : pod(owner), world(owner.world_) {
    if (pod.plan_.leaderElect) {
      election.emplace(replica.client, replica.caches, world.clock, replica.metrics,
                       runtime::LeaseOptions(),
                       fmt::format("{}-{}", pod.name_, world.random.next()));
    }
    replica.transport.fate = std::bind_front(&Life::fateOf, this);
    replica.transport.delay = [this](const http::Request&) { return delay(); };
    replica.transport.onArrival = [this](const http::Request& request) { arrived = &request; };
    replica.transport.onAnswer = [this](const http::Request& request, int) {
      arrived = nullptr;
      if (request.target == fatalWrite && request.method != "GET") pod.crash();
    };
    tasks.spawn(replica.caches.run());
    tasks.spawn(election ? election->run([this] { return reconcile(); }) : reconcile());
  }

  Task<void> reconcile() {
    const reconcilers::Cluster cluster{replica.client, replica.caches, writer};
    const reconcilers::Context context{cluster,  cluster,         snapshot,    events,      prober,
                                       settings, replica.metrics, world.clock, world.random};
    TaskGroup reconcilers;
    reconcilers.spawn(reconcilers::runApprover(context, kParallelWrites));
    reconcilers.spawn(reconcilers::runMigrations(context));
    co_await reconcilers.join();
  }

  Fate fateOf(const http::Request& request) {
    if (changesTheCluster(request)) {
      // A migration writes its status first, and then what it has decided with it.
      if (mentions(request, "/cloudmigrations/cluster/status"))
        migrationDecided = world.clock.now();
      if (mentions(request, "/approval")) approvalDecided[request.target] = world.clock.now();
      if (pod.writes_++ == pod.plan_.crashAtWrite) {
        pod.plan_.crashAfter ? void(fatalWrite = request.target) : pod.crash();
      }
    }
    if (dead) return Fate::Unreachable;
    if (world.clock.now() >= world.calmFrom || !world.chance(pod.plan_.faultPercent)) {
      return Fate::Delivered;
    }
    return world.oneOf<Fate>(
        {Fate::Unreachable, Fate::ReplyLost, Fate::ReplyLost, Fate::Throttled});
  }

  Duration delay() {
    const Instant now = world.clock.now();
    if (now < pod.frozenUntil_) return pod.frozenUntil_ - now + world.random.between(0s, 5ms);
    const bool slow = now < world.calmFrom && world.chance(pod.plan_.slowPercent);
    return world.random.between(1ms, slow ? kLongestDelay : 5ms);
  }

  OperatorPod& pod;
  World& world;
  api::Snapshot snapshot;
  Replica replica{world.server, world.clock, world.random};
  std::optional<runtime::Election> election;
  runtime::Writer writer{replica.client, {.mayWrite = [this] {
                           return !dead && (!election || election->mayWrite());
                         }}};
  // Never run: no invariant is about Events.
  runtime::EventRecorder events{writer, world.clock, world.random, pod.name_};
  SimulatedProber prober{world};
  config::LiveSettings settings;
  TaskGroup tasks;

  bool dead = false;
  std::string fatalWrite;
  const http::Request* arrived = nullptr;
  Instant migrationDecided;
  std::map<std::string, Instant> approvalDecided;
};

OperatorPod::OperatorPod(World& world, std::string name, Plan plan)
    : world_(world), name_(std::move(name)), plan_(plan) {}

Task<void> OperatorPod::run() {
  for (;;) {
    {
      Life life(*this);
      life_ = &life;
      co_await life.tasks.run();
      life_ = nullptr;
    }
    co_await world_.clock.sleep(world_.random.between(100ms, 3s));
    world_.note(name_, "starts again");
  }
}

void OperatorPod::crash() {
  if (life_ == nullptr || std::exchange(life_->dead, true)) return;
  world_.note(name_, "crashes");
  life_->tasks.stop();
}

void OperatorPod::cutWatches() {
  if (life_ != nullptr) life_->replica.transport.cutWatches();
}

std::optional<Instant> OperatorPod::writing() const {
  if (life_ == nullptr || life_->arrived == nullptr) return std::nullopt;
  const auto approval = life_->approvalDecided.find(life_->arrived->target);
  return approval != life_->approvalDecided.end() ? approval->second : life_->migrationDecided;
}

}  // namespace ccmigrate::testing::simulation
