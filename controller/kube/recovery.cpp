#include "controller/kube/recovery.h"

#include <algorithm>
#include <utility>

namespace ccmigrate::kube {
namespace {

// Each delay gets up to as much again as jitter. The ceiling is far below client-go's, because no
// node can join while a cache waits, and one operator with a few watches is no load.
constexpr Duration kFirstDelay = 200ms;
constexpr Duration kLongestDelay = 3s;
constexpr int kDoublingsToLongest = 4;
// A refused connection costs the server nothing.
constexpr Duration kLongestReconnectDelay = 2s;
// A watch that lasted so long shows that the server is well.
constexpr Duration kHealthyWatch = 30s;
// A watch that ends sooner, with no event, has failed.
constexpr Duration kShortestRealWatch = 1s;

}  // namespace

Recovery::Plan Recovery::afterWatch(const WatchEnd& end, Duration lasted) {
  using Cause = WatchEnd::Cause;
  if (lasted >= kHealthyWatch) reset();
  const bool worked = end.sawEvents || lasted >= kShortestRealWatch;
  const bool expiredBefore = std::exchange(expiredLastTime_, end.cause == Cause::Expired);
  switch (end.cause) {
    case Cause::Closed:
      return worked ? Plan{} : Plan{.stale = true, .delay = backOff()};
    case Cause::Expired:
      return {.relist = true, .stale = true, .delay = expiredBefore && !worked ? backOff() : 0s};
    case Cause::Refused:
      return {.relist = true, .stale = true, .delay = backOff()};
    case Cause::Busy:
      return {.stale = true, .delay = backOff()};
    case Cause::Unreachable:
      break;
  }
  // A connection that a load balancer has cut says little, so the first new one is tried at once.
  return {.stale = true,
          .delay = lasted >= kHealthyWatch ? 0s : std::min(backOff(), kLongestReconnectDelay)};
}

Duration Recovery::backOff() {
  const Duration delay = std::min(kFirstDelay * (1 << failures_), kLongestDelay);
  failures_ = std::min(failures_ + 1, kDoublingsToLongest);
  return random_.between(delay, 2 * delay);
}

}  // namespace ccmigrate::kube
