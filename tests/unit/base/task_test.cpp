#include "controller/base/task.h"

#include <gtest/gtest.h>

#include "controller/base/error.h"
#include "controller/base/text.h"
#include "tests/support/fake_clock.h"

namespace ccmigrate {
namespace {

class Tasks : public ::testing::Test {
 protected:
  Task<void> nap(Duration length, std::string name) {
    const std::shared_ptr<void> onExit(nullptr, [&](void*) { trace.push_back(name + " left"); });
    co_await clock.sleep(length);
    trace.push_back(name + " woke");
  }

  Task<void> failAfter(Duration length) {
    co_await clock.sleep(length);
    throw Error("broken");
  }

  testing::FakeClock clock;
  Strings trace;
};

TEST_F(Tasks, TheLoserOfARaceIsGoneBeforeTheRaceEnds) {
  const auto test = [&]() { return race(nap(2s, "slow"), nap(1s, "fast")); };
  clock.run([](Task<bool> running, Strings& seen) -> Task<void> {
    seen.emplace_back(co_await std::move(running) ? "first" : "second");
  }(test(), trace));
  EXPECT_EQ(trace, (Strings{"fast woke", "fast left", "slow left", "second"}));
}

TEST_F(Tasks, AFailureCancelsTheOthersAndGoesOn) {
  TaskGroup group;
  group.spawn(nap(1h, "sibling"));
  group.spawn(failAfter(1s));
  EXPECT_THROW(clock.run(group.join()), Error);
  EXPECT_EQ(trace, Strings{"sibling left"});
  EXPECT_EQ(clock.elapsed(), 1s);
}

TEST_F(Tasks, CancellationReachesGrandchildren) {
  TaskGroup inner;
  inner.spawn(nap(1h, "grandchild"));
  TaskGroup outer;
  outer.spawn(inner.run());
  outer.spawn(failAfter(1s));
  EXPECT_THROW(clock.run(outer.run()), Error);
  EXPECT_EQ(trace, Strings{"grandchild left"});
}

TEST_F(Tasks, ForEachIndexKeepsToItsLimit) {
  clock.run(forEachIndex(10, 4, [&](size_t i) { return nap(1s, std::to_string(i)); }));
  EXPECT_EQ(trace.size(), 20);
  EXPECT_EQ(clock.elapsed(), 3s);
}

}  // namespace
}  // namespace ccmigrate
