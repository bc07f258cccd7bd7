#pragma once

#include <functional>
#include <memory>
#include <set>
#include <type_traits>
#include <vector>

#include "controller/api/feed.h"
#include "controller/base/random.h"
#include "controller/base/subscription.h"
#include "controller/kube/client.h"

namespace ccmigrate::runtime {

// Keeps tables in step with one API server, each for as long as someone subscribes to it.
//
// A table changes at any co_await: copy what you need, and keep no pointer into it across one.
// While its watch is broken a table keeps its objects and is Unsynced.
class Caches {
 public:
  template <class T>
  using OnChange = std::type_identity_t<std::function<void(const T* before, const T* after)>>;

  Caches(kube::Client& client, Clock& clock, Random& random, metrics::Registry& registry);

  // Starts the table's watch, unless it runs already. `onChange` is called for the objects that the
  // table holds now, as additions, and then as api::TableFeed describes; `onAvailability` when the
  // table's availability changes. They only update indexes and enqueue keys. When its last
  // subscription ends, the watch stops and the table is emptied.
  template <class T>
  [[nodiscard]] Subscription watch(api::Table<T>& table, OnChange<T> onChange = {},
                                   std::function<void()> onAvailability = {});

  // Whether every watched table has had an answer from the server, even a refusal.
  [[nodiscard]] bool synced() const;
  // The watched tables, oldest first.
  [[nodiscard]] std::vector<const api::TableState*> tables() const;

  // Runs the watches until it is cancelled.
  Task<void> run();

 private:
  // One watched table. Its subscriptions own it.
  struct Entry {
    explicit Entry(std::shared_ptr<api::Feed> tableFeed);
    ~Entry();

    std::shared_ptr<api::Feed> feed;
    // Holds the watch, which is cancelled soon after the entry is gone.
    std::shared_ptr<TaskGroup> task = std::make_shared<TaskGroup>();
    Observers<> availability;
  };

  template <class T>
  struct EntryOf : Entry {
    explicit EntryOf(const std::shared_ptr<api::TableFeed<T>>& tableFeed) : Entry(tableFeed) {
      tableFeed->onChange = [this](const T* before, const T* after) {
        changes.notify(before, after);
      };
    }

    Observers<const T*, const T*> changes;
  };

  [[nodiscard]] std::shared_ptr<Entry> find(const api::TableState& table) const;
  void start(const std::shared_ptr<Entry>& entry);
  void refreshMetrics();

  kube::Client& client_;
  Clock& clock_;
  Random& random_;
  metrics::Registry& registry_;
  std::vector<std::weak_ptr<Entry>> entries_;
  TaskGroup watches_;
  // Every resource that has been watched, so that its gauges return to zero.
  std::set<std::string> reported_;
  Subscription scrapes_;
};

template <class T>
Subscription Caches::watch(api::Table<T>& table, OnChange<T> onChange,
                           std::function<void()> onAvailability) {
  auto entry = std::static_pointer_cast<EntryOf<T>>(find(table));
  if (!entry) {
    entry = std::make_shared<EntryOf<T>>(std::make_shared<api::TableFeed<T>>(table));
    start(entry);
  }
  auto held = std::make_shared<std::vector<Subscription>>();
  held->push_back(entry);
  if (onAvailability) held->push_back(entry->availability.add(std::move(onAvailability)));
  if (onChange) {
    for (const auto& [key, object] : table.objects) onChange(nullptr, &object);
    held->push_back(entry->changes.add(std::move(onChange)));
  }
  return held;
}

}  // namespace ccmigrate::runtime
