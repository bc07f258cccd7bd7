#include "controller/runtime/caches.h"

#include <algorithm>

#include "controller/base/log.h"
#include "controller/kube/reflector.h"
#include "metrics/runtime_metrics.h"

namespace ccmigrate::runtime {
namespace {

using api::Availability;

void logAvailability(const api::TableState& table) {
  const std::string cache = table.selection.text();
  const std::string_view state = api::nameOf(table.availability);
  if (table.complete()) {
    log::debug("cache is in step", {{"cache", cache}, {"state", state}});
  } else {
    log::warning("cache is not in step; trying again",
                 {{"cache", cache}, {"state", state}, {"cause", table.problem}});
  }
}

// Owns what the watch needs, since its entry can end at any moment.
Task<void> keep(std::shared_ptr<api::Feed> feed, std::shared_ptr<TaskGroup> task) {
  co_await task->join();
  feed.reset();
}

}  // namespace

Caches::Entry::Entry(std::shared_ptr<api::Feed> tableFeed) : feed(std::move(tableFeed)) {
  feed->onAvailability = [this] {
    logAvailability(feed->table());
    availability.notify();
  };
}

Caches::Entry::~Entry() {
  feed->detach();
  task->stop();
}

Caches::Caches(kube::Client& client, Clock& clock, Random& random, metrics::Registry& registry)
    : client_(client),
      clock_(clock),
      random_(random),
      registry_(registry),
      scrapes_(registry.beforeScrape([this] { refreshMetrics(); })) {}

std::shared_ptr<Caches::Entry> Caches::find(const api::TableState& table) const {
  for (const auto& weak : entries_) {
    auto entry = weak.lock();
    if (entry && &entry->feed->table() == &table) return entry;
  }
  return nullptr;
}

void Caches::start(const std::shared_ptr<Entry>& entry) {
  std::erase_if(entries_, [](const auto& weak) { return weak.expired(); });
  entries_.push_back(entry);
  entry->task->spawn(kube::reflect(client_, clock_, random_, registry_, *entry->feed));
  watches_.spawn(keep(entry->feed, entry->task));
}

bool Caches::synced() const {
  return std::ranges::none_of(tables(), [](const api::TableState* table) {
    return table->availability == Availability::Unsynced;
  });
}

std::vector<const api::TableState*> Caches::tables() const {
  std::vector<const api::TableState*> tables;
  for (const auto& weak : entries_) {
    if (const auto entry = weak.lock()) tables.push_back(&entry->feed->table());
  }
  return tables;
}

Task<void> Caches::run() { return watches_.run(); }

void Caches::refreshMetrics() {
  const metrics::WatchMetrics metrics(registry_);
  const auto objects = [&](const std::string& resource) -> prometheus::Gauge& {
    return metrics.objects.Add({{"resource", resource}});
  };
  const auto state = [&](const std::string& resource, Availability value) -> prometheus::Gauge& {
    return metrics.state.Add({{"resource", resource}, {"state", std::string(api::nameOf(value))}});
  };
  for (const auto* table : tables()) reported_.insert(table->selection.resource.fullName());
  for (const std::string& resource : reported_) {
    objects(resource).Set(0);
    for (const auto each : {Availability::Unsynced, Availability::Synced, Availability::Absent,
                            Availability::Forbidden, Availability::Damaged}) {
      state(resource, each).Set(0);
    }
  }
  for (const auto& weak : entries_) {
    const auto entry = weak.lock();
    if (!entry) continue;
    const std::string resource = entry->feed->selection().resource.fullName();
    objects(resource).Increment(static_cast<double>(entry->feed->size()));
    state(resource, entry->feed->table().availability).Increment();
  }
}

}  // namespace ccmigrate::runtime
