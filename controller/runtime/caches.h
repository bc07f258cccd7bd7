#pragma once

#include <functional>
#include <map>
#include <memory>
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
  ~Caches();

  // Starts the table's watch, unless it runs already. `onChange` is called for the objects that the
  // table holds now, as additions, and then as api::TableFeed describes; `onAvailability` when the
  // table's availability changes. They only update indexes and enqueue keys. When its last
  // subscription ends, the watch stops and the table is emptied.
  template <class T>
  [[nodiscard]] Subscription watch(api::Table<T>& table, OnChange<T> onChange = {},
                                   std::function<void()> onAvailability = {});

  // Whether every watched table has had an answer from the server, even a refusal.
  [[nodiscard]] bool synced() const;
  // The watched tables, ordered by what they select.
  [[nodiscard]] std::vector<const api::TableState*> tables() const;

  // Runs the watches until it is cancelled.
  Task<void> run();

 private:
  class Entry;
  template <class T>
  class TypedEntry;
  struct State;

  [[nodiscard]] std::shared_ptr<Entry> find(const api::TableState& table) const;
  void start(const std::shared_ptr<Entry>& entry, std::shared_ptr<api::Feed> feed);

  std::unique_ptr<State> state_;
};

}  // namespace ccmigrate::runtime
