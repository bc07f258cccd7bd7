#include "controller/kube/watch.h"

#include <array>

#include "controller/kube/framing.h"
#include "controller/kube/list.h"

namespace ccmigrate::kube {
namespace {

using Cause = WatchEnd::Cause;

// Spread out, so that watches which began together do not all return together.
constexpr Duration kShortestWatch = 5min;
constexpr Duration kLongestWatch = 10min;
constexpr Duration kTimeoutMargin = 5s;
// HTTP/1.1 has no ping, and a proxy can keep a dead connection open. Bookmarks come every 60 to
// 75 s, and watching again from where we are costs one request.
constexpr Duration kLongestSilence = 90s;

Cause causeOf(int64_t status) {
  if (status == 410) return Cause::Expired;
  // 504 is also how a server says that our resourceVersion is ahead of it, as after a restore.
  if (status == 504) return Cause::Refused;
  return status == 401 || status == 429 || status >= 500 ? Cause::Busy : Cause::Refused;
}

void dispatch(const Json& event, const WatchHandlers& handlers, WatchEnd& end) {
  const std::string_view type = event["type"].text();
  const JsonView object = event["object"];
  if (type == "ERROR") {
    throw ApiError(object["message"].string(),
                   static_cast<int>(object["code"].integer().value_or(500)));
  }
  // Watching on from no version would pass over the deletions in between.
  const std::string_view version = object["metadata"]["resourceVersion"].text();
  constexpr std::array kTypes{"ADDED", "MODIFIED", "DELETED", "BOOKMARK"};
  if (version.empty() || !contains(kTypes, type)) throw Error("the watch sent what is no event");
  if (type != "BOOKMARK") handlers.onObject(type == "DELETED", object);
  end.resourceVersion = version;
  end.sawEvents = true;
}

Task<void> stream(Client& client, http::Request request, WatchEnd& end) {
  try {
    const http::Response response = co_await client.send(std::move(request));
    if (!response.ok()) throw ApiError(refusalOf(response), response.status);
  } catch (const ApiError& error) {
    end.cause = causeOf(error.status);
    end.problem = error.what();
  } catch (const http::TransportError& error) {
    end.cause = Cause::Unreachable;
    end.problem = error.what();
  } catch (const Error& error) {
    end.cause = Cause::Refused;
    end.problem = error.what();
  }
}

Task<void> untilSilent(Clock& clock, const Instant& lastHeard) {
  while (clock.now() < lastHeard + kLongestSilence) {
    co_await clock.sleep(lastHeard + kLongestSilence - clock.now());
  }
}

}  // namespace

Task<WatchEnd> watch(Client& client, Clock& clock, Random& random, api::Selection selection,
                     std::string resourceVersion, WatchHandlers handlers) {
  const Duration length = random.between(kShortestWatch, kLongestWatch);
  const std::string query =
      fmt::format("allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}", length / 1s,
                  urlComponent(resourceVersion));
  WatchEnd end{.resourceVersion = std::move(resourceVersion)};
  LineSplitter splitter([&](std::string line) {
    dispatch(Json::parse(std::move(line), Json::TooDeep::ReadAsNull), handlers, end);
  });
  Instant lastHeard = clock.now();
  bool open = false;

  http::Request request = selectionRequest(selection, query, true);
  request.timeout = length + kTimeoutMargin;
  request.onBody = [&](std::string_view piece) {
    lastHeard = clock.now();
    if (!std::exchange(open, true) && handlers.onOpen) handlers.onOpen();
    splitter.feed(piece);
  };
  const bool ended =
      co_await race(stream(client, std::move(request), end), untilSilent(clock, lastHeard));
  if (!ended && !open) {
    end.cause = Cause::Unreachable;
    end.problem = "the API server does not answer";
  }
  co_return end;
}

}  // namespace ccmigrate::kube
