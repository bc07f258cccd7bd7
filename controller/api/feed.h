#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "controller/api/meta.h"
#include "controller/api/table.h"
#include "controller/base/error.h"
#include "controller/base/json.h"

namespace ccmigrate::api {

// One object from its JSON. T has a `meta` and a decode(JsonView, T&). Throws Error.
template <class T>
T decodeObject(JsonView json) {
  T object;
  object.meta = decodeMeta(json);
  if (object.meta.name.empty()) throw Error("it has no name");
  decode(json, object);
  return object;
}

// Fills one table from JSON objects, for code that need not know the table's type.
class Feed {
 public:
  explicit Feed(TableState& table) : selection_(table.selection), table_(&table) {}
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  virtual ~Feed() = default;

  [[nodiscard]] const Selection& selection() const { return selection_; }
  // Not after detach().
  [[nodiscard]] const TableState& table() const { return *table_; }

  [[nodiscard]] bool isAbsent() const {
    return table_ != nullptr && table_->availability == Availability::Absent;
  }
  [[nodiscard]] virtual size_t size() const = 0;

  // A list replaces the table's objects, all at once when it is committed.
  void beginList();
  void stage(JsonView object);
  void commitList();

  // Single changes, from a watch.
  void put(JsonView object);
  void remove(JsonView object);

  // The table cannot be read. Absent empties it; otherwise it keeps objects not to be believed.
  void fail(Availability availability, std::string problem);
  // The table is up to date again after fail(), without a new list.
  void resume();
  // Empties the table quietly and never touches it again, so that it may be destroyed.
  void detach();
  // An object, or a file of them, named `what` could not be decoded.
  void noteDamage(std::string what, std::string cause);

  // Called after the table's availability has changed.
  std::function<void()> onAvailability;

 protected:
  // These two throw Error on an object that cannot be decoded.
  virtual void stageObject(JsonView object) = 0;
  virtual void putObject(JsonView object) = 0;
  virtual void removeObject(const std::string& key) = 0;
  virtual void discardStaged() = 0;
  virtual void replaceWithStaged() = 0;
  virtual void clearObjects() = 0;

 private:
  void setAvailability(Availability availability, std::string problem);

  Selection selection_;
  TableState* table_;
  StringMap damage_;
  bool listing_ = false;
};

template <class T>
class TableFeed final : public Feed {
 public:
  explicit TableFeed(Table<T>& table) : Feed(table), objects_(table.objects), trim_(table.trim) {}

  [[nodiscard]] size_t size() const override { return objects_.size(); }

  // Called after an object has changed in more than its resourceVersion. `before` is null for an
  // addition, `after` for a deletion; a new object of an old name is a deletion and an addition.
  std::function<void(const T* before, const T* after)> onChange;

 private:
  using Objects = decltype(Table<T>::objects);

  T decodeTrimmed(JsonView json) const {
    T object = decodeObject<T>(json);
    if (trim_ != nullptr) trim_(object);
    return object;
  }

  void stageObject(JsonView json) override {
    T object = decodeTrimmed(json);
    std::string key = object.meta.key();
    if (const auto current = objects_.find(key); current != objects_.end()) {
      // A relist repeats most objects; keeping no second copy of them halves its memory.
      if (current->second == object) {
        unchanged_.insert(std::move(key));
        return;
      }
    }
    staged_.insert_or_assign(std::move(key), std::move(object));
  }

  void putObject(JsonView json) override { store(decodeTrimmed(json)); }

  void removeObject(const std::string& key) override {
    const auto removed = objects_.extract(key);
    if (removed && onChange) onChange(&removed.mapped(), nullptr);
  }

  void discardStaged() override {
    staged_.clear();
    unchanged_.clear();
  }

  void replaceWithStaged() override {
    Strings gone;
    for (const auto& [key, object] : objects_) {
      if (!staged_.contains(key) && !unchanged_.contains(key)) gone.push_back(key);
    }
    for (const auto& key : gone) removeObject(key);
    while (!staged_.empty()) store(std::move(staged_.extract(staged_.begin()).mapped()));
    unchanged_.clear();
  }

  void clearObjects() override { objects_.clear(); }

  void store(T object) {
    std::string key = object.meta.key();
    const auto current = objects_.find(key);
    if (current != objects_.end() && current->second.meta.uid == object.meta.uid) {
      T before = std::exchange(current->second, std::move(object));
      before.meta.resourceVersion = current->second.meta.resourceVersion;
      if (onChange && before != current->second) onChange(&before, &current->second);
      return;
    }
    if (current != objects_.end()) removeObject(key);
    const T& added = objects_.emplace(std::move(key), std::move(object)).first->second;
    if (onChange) onChange(nullptr, &added);
  }

  Objects& objects_;
  void (*const& trim_)(T&);
  Objects staged_;
  std::set<std::string> unchanged_;
};

}  // namespace ccmigrate::api
