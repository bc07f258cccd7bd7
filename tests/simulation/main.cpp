// simulation FIRST [COUNT]: runs those seeds, and prints the trace of one alone or of the first
// that fails.

#include <fmt/core.h>

#include "controller/base/log.h"
#include "tests/simulation/run.h"

int main(int argc, char** argv) {
  using namespace ccmigrate;
  using testing::simulation::runSeed;
  const int64_t first = argc > 1 ? parseInteger(argv[1]).value_or(-1) : -1;
  const int64_t count = argc > 2 ? parseInteger(argv[2]).value_or(0) : 1;
  if (first < 0 || count < 1) {
    fmt::print(stderr, "usage: simulation FIRST_SEED [COUNT]\n");
    return 2;
  }
  log::setLevel(log::Level::Off);

  constexpr int kMostFailures = 10;
  int failed = 0;
  int passed = 0;
  size_t changes = 0;
  for (int64_t seed = first; seed < first + count && failed < kMostFailures; ++seed) {
    const auto result = runSeed(seed, false);
    changes += result.changes;
    if (count == 1 || (result.violation && failed == 0)) {
      const auto again = runSeed(seed, true);
      fmt::print("{}\n", join(again.trace, "\n"));
      if (again.changes != result.changes) fmt::print("seed {} did not repeat itself\n", seed);
    }
    if (result.violation) fmt::print("seed {} broke {}\n", seed, *result.violation);
    ++(result.violation ? failed : passed);
  }
  fmt::print("from seed {}: {} passed, {} failed, {} changes checked\n", first, passed, failed,
             changes);
  return failed == 0 ? 0 : 1;
}
