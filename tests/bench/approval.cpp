#include <set>

#include "controller/base/clock.h"
#include "controller/kube/watch.h"
#include "metrics/registry.h"
#include "tests/bench/parts.h"
#include "tests/support/usage.h"

namespace ccmigrate::testing::bench {
namespace {

constexpr Duration kBetweenSamples = 20ms;
constexpr Duration kLateBy = 500ms;
constexpr Duration kLongestTrial = 30min;

double milliseconds(Duration duration) { return toSeconds(duration) * 1000; }

// One run: the floor, then a new operator on the same work. It leaves the fleet as it found it.
class Trial {
 public:
  Trial(Fleet& fleet, size_t samples, Figures& figures)
      : fleet_(fleet), samples_(samples), figures_(figures) {}

  Task<void> measure();

 private:
  enum class Approver { Floor, Operator };

  Task<void> measureBoth();
  Task<void> watchApprovals();
  Task<void> untilApproved(size_t count);
  Task<void> fileBoth(size_t number);
  Task<void> approveUnchecked(Json csr);
  Task<void> measureFloor();
  Task<void> measureOperator();
  Task<void> measureLatency(Approver approver);
  Task<void> measureLateAddress();
  Task<void> removeApproved();

  Fleet& fleet_;
  size_t samples_;
  Figures& figures_;
  SystemClock clock_;
  std::vector<Json> floorCsrs_;
  // Those that the watch has shown as approved, and that still exist.
  std::set<std::string> approved_;
  Instant lastApproval_;
  bool watching_ = false;
  Signal changed_;
};

Task<void> Trial::measure() {
  floorCsrs_.resize(fleet_.shape().nodes);
  Task<void> filing =
      forEachIndex(floorCsrs_.size(), kAtOnce, std::bind_front(&Trial::fileBoth, this));
  co_await std::move(filing);
  TaskGroup background;
  background.spawn(watchApprovals());
  background.spawn(fleet_.reportStatus());
  co_await race(background.run(), measureBoth());
}

Task<void> Trial::measureBoth() {
  while (!watching_) co_await changed_.wait();
  co_await measureFloor();
  co_await removeApproved();
  co_await measureOperator();
  co_await removeApproved();
}

Task<void> Trial::fileBoth(size_t number) {
  const Host host = fleet_.host(number);
  const auto kubelet = fleet_.connectAs(host);
  const std::string path = api::kCsrs.path();
  std::string stored =
      co_await send(*kubelet, "POST", path, Fleet::csrOf(host, "floor-" + host.name));
  floorCsrs_[number] = Json::parse(std::move(stored));
  co_await send(*kubelet, "POST", path, Fleet::csrOf(host, "burst-" + host.name));
}

Task<void> Trial::watchApprovals() {
  metrics::Registry unused;
  SystemRandom random;
  kube::Client client(fleet_.admin(), clock_, unused);
  const auto onOpen = [this] {
    watching_ = true;
    changed_.notify();
  };
  const auto onObject = [this](bool deleted, JsonView csr) {
    const std::string name = csr["metadata"]["name"].string();
    if (deleted) {
      approved_.erase(name);
    } else if (conditionOf(csr, "Approved").exists() && approved_.insert(name).second) {
      lastApproval_ = clock_.now();
    }
    changed_.notify();
  };
  const kube::WatchHandlers handlers{onOpen, onObject};
  const api::Selection all{api::kCsrs};
  const std::string page = co_await send(fleet_.admin(), "GET", api::kCsrs.path() + "?limit=1");
  for (std::string version = Json::parse(page)["metadata"]["resourceVersion"].string();;) {
    const kube::WatchEnd end = co_await kube::watch(client, clock_, random, all, version, handlers);
    if (!end.problem.empty()) throw Error("the watch of CSRs broke: {}", end.problem);
    version = end.resourceVersion;
  }
}

Task<void> Trial::untilApproved(size_t count) {
  while (approved_.size() != count) co_await changed_.wait();
}

Task<void> Trial::approveUnchecked(Json csr) {
  csr.child("status").set("conditions", conditions({{"Approved", true}}));
  const std::string path = api::kCsrs.path({}, csr["metadata"]["name"].text()) + "/approval";
  return tell(fleet_.floor(), "PUT", path, csr.dump());
}

Task<void> Trial::measureFloor() {
  const auto approve = [this](size_t i) { return approveUnchecked(std::move(floorCsrs_[i])); };
  const Instant start = clock_.now();
  co_await forEachIndex(floorCsrs_.size(), kAtOnce, approve);
  co_await untilApproved(floorCsrs_.size());
  figures_.add("floor_s", toSeconds(lastApproval_ - start));
  co_await measureLatency(Approver::Floor);
}

Task<void> Trial::measureOperator() {
  const Instant start = clock_.now();
  const auto instance = fleet_.startOperator({"--leader-elect=false", "--components=approver"});
  const bool finished = co_await clock_.within(5min, untilApproved(floorCsrs_.size()));
  if (!finished) {
    throw Error("the operator approved {} CSRs:\n{}", approved_.size(),
                shorten(instance->log(), 3000));
  }
  figures_.add("burst_s", toSeconds(lastApproval_ - start));
  figures_.add("cpu_s", cpuSeconds(instance->pid()));
  figures_.addRatio("burst_s", "floor_s");
  figures_.addRatio("cpu_s", "floor_s");
  co_await measureLatency(Approver::Operator);
  figures_.addRatio("p50_ms", "floor_p50_ms");
  if (fleet_.shape().owners != "inventory") co_await measureLateAddress();
  figures_.add("rss_mib", memoryMib(instance->pid(), "VmHWM"));
}

Task<void> Trial::measureLatency(Approver approver) {
  const Host host = fleet_.host(0);
  const auto kubelet = fleet_.connectAs(host);
  std::vector<double> waits;
  for (size_t i = 0; i < samples_; ++i) {
    std::string csr = Fleet::csrOf(host, fmt::format("single-{}", i));
    co_await clock_.sleep(kBetweenSamples);
    const size_t before = approved_.size();
    const Instant sent = clock_.now();
    std::string stored = co_await send(*kubelet, "POST", api::kCsrs.path(), std::move(csr));
    if (approver == Approver::Floor) co_await approveUnchecked(Json::parse(std::move(stored)));
    co_await untilApproved(before + 1);
    waits.push_back(milliseconds(lastApproval_ - sent));
  }
  figures_.add(approver == Approver::Floor ? "floor_p50_ms" : "p50_ms", median(waits));
}

Task<void> Trial::measureLateAddress() {
  Host grown = fleet_.host(0);
  grown.addresses.emplace_back("ExternalIP", "203.0.113.9");
  const auto kubelet = fleet_.connectAs(grown);
  const size_t before = approved_.size();
  co_await send(*kubelet, "POST", api::kCsrs.path(), Fleet::csrOf(grown, "late"));
  co_await clock_.sleep(kLateBy);
  if (approved_.size() != before) {
    throw Error("a CSR was approved before its Machine had the address");
  }
  const Instant sent = clock_.now();
  co_await fleet_.updateMachine(grown);
  co_await untilApproved(before + 1);
  figures_.add("late_ms", milliseconds(lastApproval_ - sent));
  figures_.addRatio("late_ms", "floor_p50_ms");
  co_await fleet_.updateMachine(fleet_.host(0));
}

Task<void> Trial::removeApproved() {
  const Strings names(approved_.begin(), approved_.end());
  const auto remove = [&](size_t i) {
    return tell(fleet_.admin(), "DELETE", api::kCsrs.path({}, names[i]));
  };
  co_await forEachIndex(names.size(), kAtOnce, remove);
  co_await untilApproved(0);
}

}  // namespace

Task<void> measureApproval(Fleet& fleet, Effort effort, Figures& figures) {
  SystemClock clock;
  for (int run = 0; run < effort.runs; ++run) {
    Trial trial(fleet, effort.samples, figures);
    const bool finished = co_await clock.within(kLongestTrial, trial.measure());
    if (!finished) throw Error("a run did not finish");
  }
}

}  // namespace ccmigrate::testing::bench
