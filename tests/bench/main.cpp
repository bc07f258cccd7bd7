// Times ccmigrate on a real API server, beside kubectl and the floor that the server itself sets.
// docs/performance.md defines the figures.

#include <array>
#include <set>

#include "controller/base/error.h"
#include "controller/cli/terminal.h"
#include "tests/bench/parts.h"

namespace ccmigrate::testing::bench {
namespace {

constexpr const char* kUsage =
    "usage: bench [--nodes 10,1000] [--parts approval,idle,commands,migration,apply]\n"
    "             [--owners machine-api|cluster-api|inventory] [--dual-stack] [--proxy]\n"
    "             [--status-every TIME] [--flood COUNT] [--routes 1000]\n"
    "             [--runs 3] [--samples 50] [--window 3s]";
// numberedHost() has distinct addresses for this many.
constexpr int kMostNodes = 15'000;

struct Part {
  std::string_view name;
  Task<void> (*measure)(Fleet&, Effort, Figures&);
};
constexpr auto kParts = std::to_array<Part>({{"approval", measureApproval},
                                             {"idle", measureIdle},
                                             {"commands", measureCommands},
                                             {"migration", measureMigration},
                                             {"apply", measureApply}});

struct Options {
  std::set<int> sizes{10, 1000};
  std::set<std::string_view> parts;
  Shape shape;
  Effort effort;
};

int countIn(const std::string& flag, std::string_view text) {
  const auto count = parseInteger(text);
  if (!count || *count < 1 || *count > kMostNodes) {
    throw Error("{} takes a number from 1 to {}, not \"{}\"", flag, kMostNodes, text);
  }
  return static_cast<int>(*count);
}

std::string_view partNamed(std::string_view name) {
  const auto* part = std::ranges::find(kParts, name, &Part::name);
  if (part == kParts.end()) throw Error("there is no part \"{}\"\n{}", name, kUsage);
  return part->name;
}

void setOption(Options& options, const std::string& flag, const std::string& value) {
  const std::map<std::string, int*> counts{{"--flood", &options.shape.flood},
                                           {"--routes", &options.shape.routes},
                                           {"--runs", &options.effort.runs},
                                           {"--samples", &options.effort.samples}};
  const std::map<std::string, Duration*> times{{"--status-every", &options.shape.statusEvery},
                                               {"--window", &options.effort.window}};
  if (counts.contains(flag)) {
    *counts.at(flag) = countIn(flag, value);
  } else if (times.contains(flag) && parseDuration(value) > 0s) {
    *times.at(flag) = *parseDuration(value);
  } else if (flag == "--nodes" && !value.empty()) {
    options.sizes.clear();
    for (const auto size : split(value, ',')) options.sizes.insert(countIn(flag, size));
  } else if (flag == "--parts" && !value.empty()) {
    for (const auto name : split(value, ',')) options.parts.insert(partNamed(name));
  } else if (flag == "--owners" &&
             contains(Strings{"machine-api", "cluster-api", "inventory"}, value)) {
    options.shape.owners = value;
  } else {
    throw Error("cannot use \"{} {}\"\n{}", flag, value, kUsage);
  }
}

Options parseOptions(const Strings& arguments) {
  Options options;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& flag = arguments[i];
    if (flag == "--dual-stack" || flag == "--proxy") {
      (flag == "--proxy" ? options.shape.proxy : options.shape.dualStack) = true;
    } else if (const size_t sign = flag.find('='); sign != std::string::npos) {
      setOption(options, flag.substr(0, sign), flag.substr(sign + 1));
    } else {
      setOption(options, flag, ++i < arguments.size() ? arguments[i] : "");
    }
  }
  // Only OpenShift's side is simulated here, and squid would stand between it and its routes.
  const bool canMigrate = options.shape.onOpenShift() && !options.shape.proxy;
  if (options.parts.contains("migration") && !canMigrate) {
    throw Error("the part migration needs --owners machine-api, and no --proxy");
  }
  if (options.parts.empty()) {
    for (const Part& part : kParts) options.parts.insert(part.name);
    if (!canMigrate) options.parts.erase("migration");
  }
  return options;
}

using Results = std::map<std::string_view, Figures>;

void benchmark(Options options, Results& results) {
  for (const int nodes : options.sizes) {
    cli::printProgress("Starting a control plane with " + countOf(nodes, "node"));
    options.shape.nodes = nodes;
    Fleet fleet(options.shape);
    runToCompletion(fleet.populate());
    for (const auto& [name, measure] : kParts) {
      if (!options.parts.contains(name)) continue;
      cli::printProgress(fmt::format("Measuring {}", name));
      results[name].beginColumn(nodes);
      runToCompletion(measure(fleet, options.effort, results[name]));
    }
  }
}

void printTables(const Results& results) {
  for (const Part& part : kParts) {
    if (!results.contains(part.name)) continue;
    cli::print(fmt::format("\n{}\n\n{}", part.name, results.at(part.name).table()));
  }
}

}  // namespace
}  // namespace ccmigrate::testing::bench

int main(int argc, char** argv) {
  using namespace ccmigrate;
  using namespace ccmigrate::testing::bench;
  Results results;
  try {
    const Strings arguments(argv + 1, argv + argc);
    if (contains(arguments, "--help")) {
      cli::printLine(kUsage);
    } else {
      benchmark(parseOptions(arguments), results);
      printTables(results);
    }
  } catch (const Error& error) {
    printTables(results);
    cli::printProgress(std::string("error: ") + error.what());
    return 2;
  }
}
