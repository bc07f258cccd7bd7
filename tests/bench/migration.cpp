#include "controller/api/migration.h"

#include <thread>

#include "controller/api/node.h"
#include "controller/api/route.h"
#include "controller/base/clock.h"
#include "tests/bench/parts.h"
#include "tests/support/usage.h"

namespace ccmigrate::testing::bench {
namespace {

constexpr size_t kEventsInARun = 200;
// Far enough apart that the operator cannot take two as one.
constexpr Duration kBetweenEvents = 5ms;

std::string routeName(size_t number) { return fmt::format("app-{}", number); }

// Its load balancer has the name of its host, so the probe needs no DNS.
Task<void> addIngress(Fleet& fleet, size_t number) {
  const std::string name = routeName(number);
  const std::string host = Routes::hostOf(name);
  fleet.routes().set(name);
  Json ingress = objectOf(api::kIngresses, "default", name);
  ingress.child("metadata").child("labels").set(api::kProbeLabel, "true");
  ingress.child("spec").child("rules").addItem().set("host", host);
  ingress.child("spec").child("tls").addItem().child("hosts").push(host);
  ingress.child("status").child("loadBalancer").child("ingress").addItem().set("hostname", host);
  co_await tell(fleet.admin(), "POST", api::kIngresses.path("default"), ingress.dump());
  co_await tell(fleet.admin(), "PATCH", api::kIngresses.path("default", name) + "/status",
                ingress.dump());
}

// An operator whose migration waits for its first batch.
class Rollout {
 public:
  Rollout(Fleet& fleet, Figures& figures) : fleet_(fleet), figures_(figures) {}

  void start() {
    const Outcome started =
        fleet_.ccmigrate().run({"start", "--yes", "--soak=1s", "--settle=1s"}, 5min);
    if (started.exit != 0) throw Error("cannot start a migration:\n{}", started.text());
    instance_ = fleet_.startOperator({});
    const auto released = [this] {
      std::this_thread::sleep_for(500ms);
      fleet_.tickOpenShift();
      return instance_->metric("ccmigrate_migration_nodes", {{"state", "updating"}}) > 0;
    };
    if (!eventually(released)) fail("released no node");
    std::this_thread::sleep_for(1s);
  }

  Task<void> measureProbing(Duration window) {
    requireRunning();
    const Usage before = usage();
    co_await clock_.within(window, fleet_.reportStatus());
    const Usage after = usage();
    const double probes = after.probes - before.probes;
    const double seconds = toSeconds(after.time - before.time);
    figures_.add("probing_cpu_percent", (after.cpu - before.cpu) / seconds * 100);
    figures_.add("probes_per_s", probes / seconds);
    figures_.add("cpu_us_per_probe", (after.cpu - before.cpu) / probes * 1e6);
    figures_.add("writes_while_probing", after.writes - before.writes);
  }

  // The probes' cost would drown that of the events.
  Task<void> restProbes() {
    changeSpec(R"({"health": {"interval": "1h"}})");
    double before = 0;
    do {
      before = usage().probes;
      co_await clock_.sleep(1s);
    } while (usage().probes != before);
  }

  Task<void> measureEvents(std::string kind, Task<void> (Rollout::*cause)(size_t)) {
    requireRunning();
    // The operator has taken in what the simulated OpenShift has just done.
    co_await clock_.sleep(250ms);
    const Usage before = usage();
    for (size_t i = 0; i < kEventsInARun; ++i) {
      co_await (this->*cause)(i % fleet_.shape().nodes);
      co_await clock_.sleep(kBetweenEvents);
    }
    const Usage after = usage();
    figures_.add("cpu_us_per_" + kind, (after.cpu - before.cpu) / kEventsInARun * 1e6);
    figures_.add(fmt::format("writes_in_{}_{}s", kEventsInARun, kind),
                 after.writes - before.writes);
  }

  Task<void> heartbeat(size_t number) { return fleet_.reportStatusOf(number); }

  Task<void> relabel(size_t number) {
    Json change;
    change.child("metadata").child("labels").set("example.com/tick", std::to_string(++ticks_));
    return tell(fleet_.admin(), "PATCH", api::kNodes.path({}, fleet_.host(number).name),
                change.dump());
  }

  [[nodiscard]] double peakMemoryMib() const { return memoryMib(instance_->pid(), "VmHWM"); }

 private:
  struct Usage {
    Instant time;
    double cpu = 0;
    double probes = 0;
    double writes = 0;
  };

  Usage usage() {
    const auto isWrite = [](const std::string& request) {
      return !request.starts_with("get ") && !request.starts_with("list ") &&
             !request.starts_with("watch ") && !request.ends_with(" leases");
    };
    Usage now{.writes =
                  static_cast<double>(std::ranges::count_if(fleet_.operatorRequests(), isWrite))};
    for (int i = 0; i < fleet_.shape().routes; ++i) {
      now.probes += fleet_.routes().requestsTo(routeName(i));
    }
    now.time = clock_.now();
    now.cpu = cpuSeconds(instance_->pid());
    return now;
  }

  void changeSpec(const char* change) {
    fleet_.plane().admin().patch(api::kCloudMigrations.path({}, api::kMigrationName),
                                 Json::object({{"spec", Json::parse(change)}}));
  }

  // The tick renews the CCM's Lease.
  void requireRunning() {
    fleet_.tickOpenShift();
    if (instance_->metric("ccmigrate_migration_held") != 0) fail("is held");
  }

  [[noreturn]] void fail(std::string_view how) const {
    throw Error("the migration {}:\n{}", how,
                shorten(fleet_.ccmigrate().run({"status"}).text(), 3000));
  }

  Fleet& fleet_;
  Figures& figures_;
  SystemClock clock_;
  std::unique_ptr<Operator> instance_;
  int ticks_ = 0;
};

}  // namespace

Task<void> measureMigration(Fleet& fleet, Effort effort, Figures& figures) {
  Task<void> routes =
      forEachIndex(fleet.shape().routes, kAtOnce, std::bind_front(addIngress, std::ref(fleet)));
  co_await std::move(routes);
  Rollout rollout(fleet, figures);
  rollout.start();
  for (int run = 0; run < effort.runs; ++run) co_await rollout.measureProbing(effort.window);
  co_await rollout.restProbes();
  for (int run = 0; run < effort.runs; ++run) {
    co_await rollout.measureEvents("heartbeat", &Rollout::heartbeat);
    co_await rollout.measureEvents("label", &Rollout::relabel);
    compareWithKubectl(fleet, {"status"}, {"get", "cloudmigration", "cluster"}, figures);
  }
  figures.add("rss_mib", rollout.peakMemoryMib());
}

}  // namespace ccmigrate::testing::bench
