// Times CSR approval on a real API server, beside the floor that the server itself sets.
// docs/performance.md defines the figures.

#include <array>

#include "controller/base/error.h"
#include "controller/cli/terminal.h"
#include "tests/bench/trial.h"

namespace ccmigrate::testing::bench {
namespace {

constexpr const char* kUsage =
    "usage: bench [--nodes 1000] [--owners machine-api|cluster-api|inventory] [--dual-stack]\n"
    "             [--status-every TIME] [--flood COUNT] [--runs 3] [--samples 100]";
// numberedHost() has distinct addresses for this many.
constexpr int kMostNodes = 15'000;

struct Options {
  Shape shape;
  int runs = 3;
  int samples = 100;
};

int countIn(const std::string& flag, const std::string& text) {
  const auto count = parseInteger(text);
  if (!count || *count < 1 || *count > kMostNodes) {
    throw Error("{} takes a number from 1 to {}, not \"{}\"", flag, kMostNodes, text);
  }
  return static_cast<int>(*count);
}

Options parseOptions(const Strings& arguments) {
  Options options;
  const std::map<std::string, int*> counts{{"--nodes", &options.shape.nodes},
                                           {"--flood", &options.shape.flood},
                                           {"--runs", &options.runs},
                                           {"--samples", &options.samples}};
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& flag = arguments[i];
    if (flag == "--dual-stack") {
      options.shape.dualStack = true;
      continue;
    }
    const std::string value = ++i < arguments.size() ? arguments[i] : "";
    if (counts.contains(flag)) {
      *counts.at(flag) = countIn(flag, value);
    } else if (flag == "--status-every" && parseDuration(value)) {
      options.shape.statusEvery = *parseDuration(value);
    } else if (flag == "--owners" &&
               contains(Strings{"machine-api", "cluster-api", "inventory"}, value)) {
      options.shape.owners = value;
    } else {
      throw Error("cannot use \"{} {}\"\n{}", flag, value, kUsage);
    }
  }
  return options;
}

// Each ratio is taken within its own run, since the floor moves from one to the next.
void addRatios(Figures& figures) {
  constexpr std::array<std::array<const char*, 2>, 4> kRatios{{{"burst_s", "floor_s"},
                                                               {"cpu_s", "floor_s"},
                                                               {"p50_ms", "floor_p50_ms"},
                                                               {"late_ms", "floor_p50_ms"}}};
  for (const auto& [figure, floor] : kRatios) {
    if (!figures.contains(figure)) continue;
    figures[fmt::format("{} / {}", figure, floor)] = figures.at(figure) / figures.at(floor);
  }
}

void printTable(const std::vector<Figures>& runs) {
  cli::printLine(fmt::format("{:<24}{:>9}   each run", "", "median"));
  for (const auto& [name, first] : runs.front()) {
    std::vector<double> values;
    std::string each;
    for (const Figures& run : runs) {
      values.push_back(run.at(name));
      each += fmt::format(" {:8.3f}", values.back());
    }
    cli::printLine(fmt::format("{:<24}{:9.3f}  {}", name, median(values), each));
  }
}

Task<void> benchmark(Fleet& fleet, Options options) {
  co_await fleet.populate();
  std::vector<Figures> runs;
  for (int run = 1; run <= options.runs; ++run) {
    cli::printProgress(fmt::format("Run {} of {}", run, options.runs));
    Trial trial(fleet, options.samples);
    Figures figures = co_await trial.run();
    addRatios(figures);
    runs.push_back(std::move(figures));
  }
  printTable(runs);
}

}  // namespace
}  // namespace ccmigrate::testing::bench

int main(int argc, char** argv) {
  using namespace ccmigrate;
  using namespace ccmigrate::testing::bench;
  try {
    const Options options = parseOptions(Strings(argv + 1, argv + argc));
    cli::printProgress(fmt::format("Starting a control plane with {} ({})",
                                   countOf(options.shape.nodes, "node"), options.shape.owners));
    Fleet fleet(options.shape);
    runToCompletion(benchmark(fleet, options));
  } catch (const Error& error) {
    cli::printProgress(std::string("error: ") + error.what());
    return 2;
  }
}
