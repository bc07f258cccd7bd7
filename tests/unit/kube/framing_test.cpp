#include "controller/kube/framing.h"

#include <gtest/gtest.h>

#include "controller/api/node.h"
#include "controller/base/json.h"
#include "controller/kube/recovery.h"
#include "metrics/registry.h"
#include "tests/support/fake_clock.h"

namespace ccmigrate::kube {
namespace {

// Full of what a scanner could take for structure.
Json randomValue(Random& random, int depth) {
  const Strings tricky{"\"items\":[", "}", "]", "\\", "\\\"", "{\"", "\n", "items"};
  if (depth == 0) return tricky[random.below(tricky.size())];
  const bool array = random.below(2) == 0;
  Json value = array ? Json::array() : Json::object();
  for (uint64_t i = random.below(4); i > 0; --i) {
    const Json child = randomValue(random, static_cast<int>(random.below(depth)));
    array ? value.push(child) : value.set(tricky[random.below(tricky.size())], child);
  }
  return value;
}

template <class Splitter>
void feedInPieces(Splitter& splitter, std::string_view text, Random& random) {
  for (size_t size = 0; !text.empty(); text.remove_prefix(size)) {
    size = std::min<size_t>(text.size(), random.below(20));
    splitter.feed(text.substr(0, size));
  }
}

TEST(Framing, GivesTheSameObjectsHoweverTheBytesAreCut) {
  for (uint64_t seed = 0; seed < 500; ++seed) {
    testing::SeededRandom random(seed);
    Json items = Json::array();
    std::string lines;
    for (uint64_t i = random.below(5); i > 0; --i) {
      const Json item = Json::object({{"items", randomValue(random, 4)}});
      items.push(item);
      lines += item.dump() + "\n";
    }
    const Json after = Json::array({randomValue(random, 3)});
    const Json list = Json::object(
        {{"metadata", Json::object({{"items", items}})}, {"items", items}, {"after", after}});

    Json fromList = Json::array();
    ListSplitter listSplitter(
        [&](std::string text) { fromList.push(Json::parse(std::move(text))); });
    feedInPieces(listSplitter, seed % 2 == 0 ? list.dump() : list.pretty(), random);
    ASSERT_EQ(fromList.dump(), items.dump()) << "seed " << seed;
    ASSERT_EQ(Json::parse(listSplitter.envelope())["after"].dump(), after.dump())
        << "seed " << seed;

    Json fromLines = Json::array();
    LineSplitter lineSplitter(
        [&](std::string text) { fromLines.push(Json::parse(std::move(text))); });
    feedInPieces(lineSplitter, lines, random);
    ASSERT_EQ(fromLines.dump(), items.dump()) << "seed " << seed;
  }
}

TEST(Framing, RefusesAnEndlessObject) {
  const std::string piece(size_t{1} << 20, 'x');
  const auto flood = [&](auto splitter, std::string_view start) {
    splitter.feed(start);
    for (size_t sent = 0; sent <= kMostObjectBytes; sent += piece.size()) splitter.feed(piece);
  };
  EXPECT_THROW(flood(LineSplitter({}), "{"), Error);
  EXPECT_THROW(flood(ListSplitter({}), R"({"items":[{"a":")"), Error);
}

// Answers a watch with the given lines, and closes it.
class WatchedLines final : public http::Transport {
 public:
  explicit WatchedLines(std::string lines) : lines_(std::move(lines)) {}

  Task<http::Response> send(http::Request request) override {
    request.onBody(lines_);
    http::Response response{200};
    co_return response;
  }

  WatchEnd end() {
    clock_.run(watchOnce());
    return end_;
  }

 private:
  Task<void> watchOnce() {
    metrics::Registry registry;
    testing::SeededRandom random;
    Client client(*this, clock_, registry);
    const api::Selection nodes{api::kNodes};
    const WatchHandlers handlers{.onObject = [](bool, JsonView) {}};
    end_ = co_await watch(client, clock_, random, nodes, "1", handlers);
  }

  std::string lines_;
  testing::FakeClock clock_;
  WatchEnd end_;
};

TEST(Watch, KeepsItsPlaceAndListsAgainAfterALineThatIsNoEvent) {
  const std::string event = R"({"type":"ADDED","object":{"metadata":{"resourceVersion":"7"}}})"
                            "\n";
  EXPECT_EQ(WatchedLines(event).end().cause, WatchEnd::Cause::Closed);
  for (const std::string& line :
       Strings{R"({"kind":"Status"})", R"({"type":"MODIFIED","object":{}})", "<html>",
               R"({"type":"NEW","object":{"metadata":{"resourceVersion":"8"}}})",
               std::string(kMostObjectBytes + 1, ' ')}) {
    const WatchEnd end = WatchedLines(event + line + "\n").end();
    EXPECT_EQ(end.cause, WatchEnd::Cause::Refused) << shorten(line, 80);
    EXPECT_EQ(end.resourceVersion, "7");
  }
}

TEST(Recovery, RelistsOnlyWhenAWatchCannotGoOn) {
  using Cause = WatchEnd::Cause;
  struct Row {
    Cause cause;
    Duration lasted;
    bool relist, stale, waits;
  };
  const std::vector<Row> rows{
      {Cause::Closed, 5min, false, false, false},    {Cause::Closed, 10ms, false, true, true},
      {Cause::Expired, 10ms, true, true, false},     {Cause::Refused, 10ms, true, true, true},
      {Cause::Busy, 10ms, false, true, true},        {Cause::Unreachable, 10ms, false, true, true},
      {Cause::Unreachable, 5min, false, true, false}};
  for (size_t i = 0; i < rows.size(); ++i) {
    testing::SeededRandom random;
    const auto plan = Recovery(random).afterWatch({rows[i].cause}, rows[i].lasted);
    EXPECT_EQ(std::tuple(plan.relist, plan.stale, plan.delay > 0s),
              std::tuple(rows[i].relist, rows[i].stale, rows[i].waits))
        << "row " << i;
  }
}

TEST(Recovery, DelaysGrowToACeiling) {
  testing::SeededRandom random;
  Recovery recovery(random);
  EXPECT_EQ(recovery.afterWatch({WatchEnd::Cause::Expired}, 1ms).delay, 0s);
  EXPECT_GT(recovery.afterWatch({WatchEnd::Cause::Expired}, 1ms).delay, 0s);
  for (int i = 0; i < 100; ++i) EXPECT_LE(recovery.backOff(), 6s);
  EXPECT_GE(recovery.backOff(), 3s);
  EXPECT_EQ(recovery.afterWatch({WatchEnd::Cause::Unreachable}, 1ms).delay, 2s);
}

}  // namespace
}  // namespace ccmigrate::kube
