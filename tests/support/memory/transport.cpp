#include "tests/support/memory/transport.h"

namespace ccmigrate::testing {
namespace {

using Delivery = http::TransportError::Delivery;

std::string eventLine(std::string_view type, JsonView object) {
  return fmt::format("{{\"type\":\"{}\",\"object\":{}}}\n", type, object.dump());
}

// Empty when the watch does not see that change.
std::string eventLine(const Target& target, const MemoryServer::Change& change, size_t version) {
  if (change.resource != target.resource) return {};
  const bool was = change.before && target.selects(*change.before);
  if (change.after && target.selects(*change.after)) {
    return eventLine(was ? "MODIFIED" : "ADDED", *change.after);
  }
  if (!was) return {};
  Json last = *change.before;
  last.child("metadata").set("resourceVersion", std::to_string(version));
  return eventLine("DELETED", last);
}

}  // namespace

Task<http::Response> MemoryTransport::send(http::Request request) {
  requests.push_back(request.method + " " + request.target);
  const Fate chosen = fate ? fate(request) : Fate::Delivered;
  co_await clock_.sleep(delay(request));
  if (chosen == Fate::Unreachable)
    throw http::TransportError("connection refused", Delivery::NotSent);
  if (request.mayProceed && !request.mayProceed()) {
    throw http::TransportError("the Lease has lapsed", Delivery::NotSent);
  }
  if (chosen == Fate::Silent) {
    co_await clock_.sleep(request.timeout);
    throw http::TransportError("timed out", Delivery::MaybeSent);
  }
  http::Response response{429, statusReply(429, "too many requests").body, 1s};
  if (chosen == Fate::Throttled) co_return response;

  const Target target = Target::parse(request.target);
  if (target.query.contains("watch") && !server_.refusals.contains(target.resource)) {
    co_return co_await watch(request, target);
  }
  if (onArrival) onArrival(request);
  Api::Reply reply =
      server_.call({request.method, request.target, request.body, request.contentType});
  if (onAnswer) onAnswer(request, reply.status);
  co_await clock_.sleep(delay(request));
  if (chosen == Fate::ReplyLost)
    throw http::TransportError("connection reset", Delivery::MaybeSent);
  response = {reply.status, std::move(reply.body)};
  if (request.onBody && response.ok()) {
    request.onBody({});
    request.onBody(std::exchange(response.body, {}));
  }
  co_return response;
}

void MemoryTransport::cutWatches() { cut_.notify(); }

Task<http::Response> MemoryTransport::watch(const http::Request& request, const Target& target) {
  const Duration length = 1s * parseInteger(lookUp(target.query, "timeoutSeconds")).value_or(0);
  Task<void> open = [](Clock& clock, Duration limit, Task<void> stream) -> Task<void> {
    co_await clock.within(limit, std::move(stream));
  }(clock_, length, streamChanges(request, target));
  const bool cut = co_await race(cut_.wait(), std::move(open));
  if (cut) {
    throw http::TransportError("connection reset", Delivery::MaybeSent);
  }
  http::Response response{200};
  co_return response;
}

Task<void> MemoryTransport::streamChanges(const http::Request& request, const Target& target) {
  request.onBody({});
  const auto from = parseInteger(lookUp(target.query, "resourceVersion"));
  size_t seen = from ? static_cast<size_t>(*from) : server_.history().size();
  if (seen < server_.compactedTo) {
    request.onBody(eventLine("ERROR", Json::parse(statusReply(410, "too old").body)));
    co_return;
  }
  for (const auto& [key, object] : server_.objects(target.resource)) {
    if (!from && target.selects(*object)) request.onBody(eventLine("ADDED", *object));
  }
  for (;;) {
    while (seen == server_.history().size()) co_await server_.changed(target.resource).wait();
    const size_t batchEnd = server_.history().size();
    co_await clock_.sleep(delay(request));
    for (; seen < batchEnd; ++seen) {
      const std::string line = eventLine(target, server_.history()[seen], seen + 1);
      if (!line.empty()) request.onBody(line);
    }
  }
}

}  // namespace ccmigrate::testing
