#pragma once

#include <string_view>
#include <vector>

// What a running process has used, as the kernel counts it. These throw Error.
namespace ccmigrate::testing {

double cpuSeconds(int pid);
// A field of /proc/PID/status, such as "VmHWM".
double memoryMib(int pid, std::string_view field);
double openDescriptors(int pid);

// Of one value or more.
double median(std::vector<double> values);

}  // namespace ccmigrate::testing
