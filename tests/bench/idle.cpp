#include "controller/base/clock.h"
#include "tests/bench/parts.h"
#include "tests/support/usage.h"

namespace ccmigrate::testing::bench {
namespace {

// The start is over after this long without a list.
constexpr Duration kQuiet = 2s;

auto listsSoFar(const Fleet& fleet) {
  return std::ranges::count_if(fleet.operatorRequests(),
                               [](const std::string& each) { return each.starts_with("list "); });
}

Task<void> watchIdleOperator(Fleet& fleet, Effort effort, Figures& figures) {
  SystemClock clock;
  const auto instance = fleet.startOperator({});
  instance->waitUntilReady();
  for (ptrdiff_t lists = 0; lists != listsSoFar(fleet);) {
    lists = listsSoFar(fleet);
    co_await clock.sleep(kQuiet);
  }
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
  figures.add("rss_mib", memoryMib(instance->pid(), "VmHWM"));
  // The next operator need not wait for the Lease then.
  instance->stop();
}

}  // namespace

Task<void> measureIdle(Fleet& fleet, Effort effort, Figures& figures) {
  Task<void> watching = watchIdleOperator(fleet, effort, figures);
  co_await race(std::move(watching), fleet.reportStatus());
}

}  // namespace ccmigrate::testing::bench
