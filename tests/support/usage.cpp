#include "tests/support/usage.h"

#include <algorithm>
#include <ctime>
#include <filesystem>

#include "controller/base/error.h"
#include "controller/base/file.h"
#include "controller/base/time.h"

namespace ccmigrate::testing {

double cpuSeconds(int pid) {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0) {
    throw Error("cannot read the CPU time of process {}", pid);
  }
  return toSeconds(1s * used.tv_sec + 1ns * used.tv_nsec);
}

double memoryMib(int pid, std::string_view field) {
  const std::string status = readFile(fmt::format("/proc/{}/status", pid), size_t{1} << 16);
  const size_t line = status.find(fmt::format("\n{}:", field));
  if (line == std::string::npos) throw Error("process {} has no {}", pid, field);
  return std::stod(status.substr(status.find(':', line) + 1)) / 1024;
}

double openDescriptors(int pid) {
  std::error_code failure;
  const std::filesystem::directory_iterator entries(fmt::format("/proc/{}/fd", pid), failure);
  if (failure) throw Error("cannot count the descriptors of process {}", pid);
  return static_cast<double>(std::distance(entries, {}));
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

}  // namespace ccmigrate::testing
