#include "controller/runtime/events.h"

#include "controller/base/log.h"

namespace ccmigrate::runtime {
namespace {

constexpr api::Resource kEvents{"events.k8s.io", "v1", "events", "Event"};
constexpr size_t kMostWaitingOfAKind = 1000;
constexpr Duration kSpacing = 50ms;
// The API's own limits.
constexpr size_t kMostNoteBytes = 1024;
constexpr size_t kMostInstanceBytes = 128;

Json referenceTo(const api::Resource& resource, const api::Meta& meta) {
  return Json::object({{"apiVersion", resource.apiVersion()},
                       {"kind", resource.kind},
                       {"namespace", meta.ns},
                       {"name", meta.name},
                       {"uid", meta.uid}});
}

}  // namespace

EventRecorder::EventRecorder(Writer& writer, Clock& clock, Random& random, std::string instance)
    : writer_(writer), clock_(clock), random_(random), instance_(std::move(instance)) {}

void EventRecorder::record(Event event) {
  auto& waiting = waiting_[event.resource.kind];
  if (writer_.dryRun() || waiting.size() >= kMostWaitingOfAKind) return;

  // A CSR's name need not be a valid name for an Event, so the kind stands in for it.
  const uint64_t id = event.onceKey.empty()
                          ? random_.next()
                          : std::hash<std::string>()(event.regarding.uid + "/" + event.onceKey);
  const std::string name = fmt::format("{}.{:016x}", lowerCase(event.resource.kind), id);
  const Json body =
      Json::object({{"metadata", Json::object({{"name", name}})},
                    {"eventTime", formatMicroTime(clock_.wallNow())},
                    {"type", event.type == Event::Type::Normal ? "Normal" : "Warning"},
                    {"reportingController", "ccmigrate.io/operator"},
                    {"reportingInstance", shorten(instance_, kMostInstanceBytes)},
                    {"action", event.action},
                    {"reason", event.reason},
                    {"note", shorten(printable(event.note), kMostNoteBytes)},
                    {"regarding", referenceTo(event.resource, event.regarding)}});
  const std::string ns = event.regarding.ns.empty() ? "default" : event.regarding.ns;
  waiting.push_back(Write::create(kEvents.path(ns), body));
  ++unwritten_;
  changed_.notify();
}

Task<void> EventRecorder::run() {
  for (;;) {
    while (unwritten_ == 0) co_await changed_.wait();
    for (auto& [kind, waiting] : waiting_) {
      if (waiting.empty()) continue;
      const WriteResult result = co_await writer_.write(std::move(waiting.front()));
      waiting.pop_front();
      --unwritten_;
      changed_.notify();
      if (!result.done() && result.outcome != WriteResult::Outcome::Conflict) {
        log::warning("an Event was dropped", {{"kind", kind}, {"cause", result.message}});
      }
      co_await clock_.sleep(kSpacing);
    }
  }
}

Task<void> EventRecorder::drained() {
  while (unwritten_ > 0) co_await changed_.wait();
}

}  // namespace ccmigrate::runtime
