#include "controller/cli/stock_approver.h"

#include "controller/base/error.h"
#include "controller/base/file.h"
#include "controller/base/log.h"

namespace ccmigrate::cli {
namespace {

constexpr int kMostParallelWrites = 256;
// By Kubernetes' convention.
constexpr int kDebugVerbosity = 4;

}  // namespace

std::vector<Option> StockApproverFlags::options(OperatorOptions& target) {
  runtime::LeaseOptions& lease = target.lease;
  std::vector<Option> options = target.machines.options();
  options.insert(
      options.end(),
      {{"--max-concurrent-reconciles", "Approvals in flight at once", &parallelWrites_, "COUNT"},
       {"--leader-elect-resource-name", "The Lease's name", &lease.name, "NAME"},
       {"--leader-elect-resource-namespace", "The Lease's namespace", &lease.ns, "NAME"},
       {"--leader-elect-lease-duration", "How long others wait for a silent holder",
        &lease.duration, "TIME"},
       {"--leader-elect-renew-deadline", "How long the holder acts without a renewal",
        &lease.renewDeadline, "TIME"},
       {"--leader-elect-retry-period", "The time between renewals", &lease.retryPeriod, "TIME"},
       {.names = "-v,--v", .target = &verbosity_, .hidden = true}});
  // The rest of klog's. Our log always goes to standard error, in one format.
  for (const char* name : {"--logtostderr", "--alsologtostderr", "--add_dir_header", "--one_output",
                           "--skip_headers", "--skip_log_headers"}) {
    options.push_back({.names = name, .target = &ignoredSwitch_, .hidden = true});
  }
  for (const char* name : {"--log_backtrace_at", "--log_dir", "--log_file", "--log_file_max_size",
                           "--stderrthreshold", "--vmodule"}) {
    options.push_back({.names = name, .target = &ignoredValue_, .hidden = true});
  }
  return options;
}

void StockApproverFlags::apply(OperatorOptions& target) const {
  if (parallelWrites_ < 1) throw Error("--max-concurrent-reconciles must be at least 1");
  target.parallelWrites = static_cast<size_t>(std::min(parallelWrites_, kMostParallelWrites));
  if (verbosity_ >= kDebugVerbosity) log::setLevel(log::Level::Debug);
}

std::string StockApproverFlags::metricsAddress(std::string fallback) {
  const std::string port = environmentVariable("METRICS_PORT");
  // The kubelet sets it to a URL in every pod beside a Service named "metrics".
  if (port.empty() || port.starts_with("tcp://")) return fallback;
  const std::string host = environmentVariable("METRICS_BIND_ADDRESS");
  const bool bareIpv6 = contains(host, ':') && !host.starts_with('[');
  return bareIpv6 ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

}  // namespace ccmigrate::cli
