#pragma once

#include <functional>
#include <string>

#include "controller/api/resource.h"
#include "controller/base/random.h"
#include "controller/kube/client.h"

namespace ccmigrate::kube {

struct WatchHandlers {
  // The server has accepted the watch. An ApiError from here ends it, as if it were the server's.
  std::function<void()> onOpen;
  std::function<void(bool deleted, JsonView object)> onObject;
};

struct WatchEnd {
  enum class Cause {
    // By the server, or by us after a long silence.
    Closed,
    // 410: the history from our resourceVersion is gone.
    Expired,
    // 403 or 404, or a stream that we cannot read: only a list tells how things stand.
    Refused,
    // 401, 429 or 5xx.
    Busy,
    Unreachable,
  };

  Cause cause = Cause::Closed;
  std::string problem;
  // Of the last event or bookmark.
  std::string resourceVersion;
  bool sawEvents = false;
};

// One watch request, to its end. With an empty `resourceVersion` it starts with what exists now.
Task<WatchEnd> watch(Client& client, Clock& clock, Random& random, api::Selection selection,
                     std::string resourceVersion, WatchHandlers handlers);

}  // namespace ccmigrate::kube
