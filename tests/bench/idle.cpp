#include "controller/base/clock.h"
#include "tests/bench/parts.h"
#include "tests/support/usage.h"

namespace ccmigrate::testing::bench {
namespace {

// For the watches that start only once nothing is left to approve.
constexpr Duration kStartUp = 2s;

Task<void> watchIdleOperator(Fleet& fleet, Effort effort, Figures& figures) {
  SystemClock clock;
  const auto instance = fleet.startOperator({});
  instance->waitUntilReady();
  co_await clock.sleep(kStartUp);
  for (int run = 0; run < effort.runs; ++run) {
    const size_t earlier = fleet.operatorRequests().size();
    const double cpu = cpuSeconds(instance->pid());
    co_await clock.sleep(effort.window);
    figures.add("cpu_percent",
                (cpuSeconds(instance->pid()) - cpu) / toSeconds(effort.window) * 100);

    Strings requests = fleet.operatorRequests();
    requests.erase(requests.begin(), requests.begin() + static_cast<ptrdiff_t>(earlier));
    const auto take = [&](const auto& matches) {
      return static_cast<double>(std::erase_if(requests, matches));
    };
    figures.add("new_watches", take([](const auto& each) { return each.starts_with("watch "); }));
    figures.add("lease_requests", take([](const auto& each) { return each.ends_with(" leases"); }));
    figures.add("other_requests", static_cast<double>(requests.size()));
    if (!requests.empty()) fmt::print(stderr, "While idle: {}\n", joinSome(requests));
  }
  // The next operator need not wait for the Lease then.
  instance->stop();
}

}  // namespace

Task<void> measureIdle(Fleet& fleet, Effort effort, Figures& figures) {
  Task<void> watching = watchIdleOperator(fleet, effort, figures);
  co_await race(std::move(watching), fleet.reportStatus());
}

}  // namespace ccmigrate::testing::bench
