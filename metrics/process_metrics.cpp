#include "metrics/process_metrics.h"

#include <ctime>
#include <filesystem>

#include <unistd.h>

#include "controller/base/file.h"
#include "controller/base/text.h"

namespace ccmigrate::metrics {
namespace {

double residentBytes() {
  const std::string pageCounts = readFile("/proc/self/statm", 1024);
  return static_cast<double>(parseInteger(split(pageCounts, ' ').at(1)).value_or(0) *
                             getpagesize());
}

double openDescriptors() {
  return static_cast<double>(
      std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}));
}

}  // namespace

Subscription reportProcess(Registry& registry, const std::string& version) {
  registry.gauges("ccmigrate_build_info", "Always 1; the label has the version and the commit.")
      .Add({{"version", version}})
      .Set(1);
  registry.gauges("ccmigrate_process_start_time_seconds", "When the process started, in Unix time.")
      .Add({})
      .SetToCurrentTime();
  auto& cpu = registry.counters("ccmigrate_process_cpu_seconds_total", "CPU time used.").Add({});
  auto& memory =
      registry.gauges("ccmigrate_process_resident_memory_bytes", "Resident memory.").Add({});
  auto& descriptors =
      registry.gauges("ccmigrate_process_open_fds", "Open file descriptors.").Add({});
  return registry.beforeScrape([&] {
    cpu.Increment(static_cast<double>(std::clock()) / CLOCKS_PER_SEC - cpu.Value());
    memory.Set(residentBytes());
    descriptors.Set(openDescriptors());
  });
}

}  // namespace ccmigrate::metrics
