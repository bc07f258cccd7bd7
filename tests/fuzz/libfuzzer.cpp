// libFuzzer's entry points. $FUZZ_TARGET picks the target, and the last argument is its corpus.

#include <fstream>

#include "controller/base/error.h"
#include "controller/base/file.h"
#include "tests/fuzz/targets.h"

namespace {

using namespace ccmigrate;

const testing::FuzzTarget& target() {
  static const testing::FuzzTarget& chosen = []() -> const testing::FuzzTarget& {
    const auto& targets = testing::fuzzTargets();
    const auto found =
        std::ranges::find(targets, environmentVariable("FUZZ_TARGET"), &testing::FuzzTarget::name);
    if (found != targets.end()) return *found;
    for (const auto& each : targets) fmt::print("{}\n", each.name);
    std::exit(0);
  }();
  return chosen;
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  for (size_t i = 0; i < target().samples.size(); ++i) {
    std::ofstream(fmt::format("{}/sample-{}", (*argv)[*argc - 1], i)) << target().samples[i];
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  try {
    target().run({data, size});
  } catch (const Error& refusal) {
    if (*refusal.what() == '\0') throw;
  }
  return 0;
}
