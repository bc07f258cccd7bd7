#include <gtest/gtest.h>

#include "controller/base/error.h"
#include "tests/fuzz/targets.h"
#include "tests/support/fake_clock.h"

namespace ccmigrate::testing {
namespace {

// Overwrites a byte, or repeats or drops a run of them.
void mutate(std::string& text, Random& random) {
  if (text.empty()) return;
  const size_t at = random.below(text.size());
  const std::string run = text.substr(random.below(text.size()), random.below(12));
  switch (random.below(4)) {
    case 0:
      text[at] = static_cast<char>(random.next());
      break;
    case 1:
      text[at] = text[random.below(text.size())];
      break;
    case 2:
      text.insert(at, run);
      break;
    default:
      text.erase(at, run.size());
  }
}

class Mutations : public ::testing::TestWithParam<FuzzTarget> {};

TEST_P(Mutations, AreReadOrRefusedWithACause) {
  const FuzzTarget& target = GetParam();
  for (const std::string& sample : target.samples) ASSERT_NO_THROW(target.run(sample)) << sample;
  int read = 0;
  for (uint64_t seed = 0; seed < 2000; ++seed) {
    SeededRandom random(seed);
    std::string input = target.samples[seed % target.samples.size()];
    for (uint64_t i = random.below(3); i < 3; ++i) mutate(input, random);
    try {
      target.run(input);
      ++read;
    } catch (const Error& refusal) {
      EXPECT_STRNE(refusal.what(), "") << "seed " << seed;
    } catch (const std::exception& fault) {
      FAIL() << "seed " << seed << ": " << fault.what() << ": " << printable(input);
    }
  }
  EXPECT_GT(read, 20) << "nearly every mutation is refused, so little is tested";
}

INSTANTIATE_TEST_SUITE_P(Parsers, Mutations, ::testing::ValuesIn(fuzzTargets()),
                         [](const auto& row) {
                           std::string name(row.param.name);
                           std::erase(name, '-');
                           return name;
                         });

}  // namespace
}  // namespace ccmigrate::testing
