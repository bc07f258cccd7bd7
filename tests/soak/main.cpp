// Runs the operator on a real API server while hosts come and go, and fails if it grows.

#include <thread>

#include "controller/cli/terminal.h"
#include "tests/soak/churn.h"
#include "tests/support/usage.h"

namespace ccmigrate::testing::soak {
namespace {

constexpr Duration kBetweenHosts = 500ms;
constexpr int kStepsBetweenScrapes = 10;
constexpr int kPeriods = 10;
// By then the fleet has its size, and the heap and the connection pool have settled.
constexpr int kWarmPeriod = 3;
constexpr Duration kShortest = 2min;
// Over 30 minutes, a leak of 100 bytes for each host exceeds this.
constexpr double kHeapSlackMib = 0.2;
constexpr double kDescriptorSlack = 2;

// Medians, since a buffer or a connection may be in use at any one instant.
struct Level {
  double heapMib = 0;
  double descriptors = 0;
};

Level churnFor(Duration period, Churn& churn, const Operator& running) {
  std::vector<double> heap;
  std::vector<double> descriptors;
  for (Duration spent{}; spent < period; spent += kBetweenHosts) {
    const Instant next = std::chrono::steady_clock::now() + kBetweenHosts;
    churn.step();
    if (churn.hosts() % kStepsBetweenScrapes == 0 && running.metric("ccmigrate_leader") != 1) {
      throw Error("the operator does not hold the Lease");
    }
    std::this_thread::sleep_until(next);
    heap.push_back(memoryMib(running.pid(), "RssAnon"));
    descriptors.push_back(openDescriptors(running.pid()));
  }
  return {median(heap), median(descriptors)};
}

void soak(Duration length, Churn& churn, const Operator& running) {
  cli::printLine("    time   hosts  approved  heap_mib  rss_mib  descriptors   cpu_s");
  Level warm;
  Level last;
  for (int period = 1; period <= kPeriods; ++period) {
    last = churnFor(length / kPeriods, churn, running);
    if (period == kWarmPeriod) warm = last;
    cli::printLine(fmt::format("{:>8}{:8}{:10}{:10.2f}{:9.2f}{:13.0f}{:8.1f}",
                               formatAge(length * period / kPeriods), churn.hosts(),
                               churn.approved(), last.heapMib, memoryMib(running.pid(), "VmRSS"),
                               last.descriptors, cpuSeconds(running.pid())));
    std::fflush(stdout);
  }
  churn.finish();
  if (last.heapMib > warm.heapMib + kHeapSlackMib) {
    throw Error("the heap grew from {:.2f} to {:.2f} MiB", warm.heapMib, last.heapMib);
  }
  if (last.descriptors > warm.descriptors + kDescriptorSlack) {
    throw Error("the descriptors grew from {} to {}", warm.descriptors, last.descriptors);
  }
  cli::printLine(
      fmt::format("Flat. All {} right CSRs were approved, and none of the {} wrong ones.",
                  churn.approved(), churn.leftPending()));
}

void soakNewOperator(Duration length) {
  ControlPlane plane({.crds = machineApiCrds() + clusterApiCrds()});
  const auto running = plane.ccmigrate().startOperator({});
  running->waitUntilReady();
  Churn churn(plane);
  try {
    soak(length, churn, *running);
  } catch (const Error& error) {
    const std::string log = running->log();
    throw Error("{}\nThe end of the operator's log:\n{}", error.what(),
                log.substr(log.size() - std::min(log.size(), size_t{3000})));
  }
}

}  // namespace
}  // namespace ccmigrate::testing::soak

int main(int argc, char** argv) {
  using namespace ccmigrate;
  const auto length = parseDuration(argc > 1 ? argv[1] : "30m");
  if (argc > 2 || !length || *length < testing::soak::kShortest) {
    cli::printProgress("usage: soak [TIME], such as 30m or 1h, and at least 2m");
    return 2;
  }
  try {
    testing::soak::soakNewOperator(*length);
  } catch (const Error& error) {
    cli::printProgress(std::string("error: ") + error.what());
    return 1;
  }
}
