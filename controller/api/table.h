#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "controller/api/resource.h"

namespace ccmigrate::api {

enum class Availability {
  // Not read yet, or the last attempt failed.
  Unsynced,
  Synced,
  // The cluster does not serve the resource, so there are no such objects.
  Absent,
  // We may not read it.
  Forbidden,
  // Some objects could not be decoded; the table holds the rest.
  Damaged,
};

std::string_view nameOf(Availability availability);

// What every table has, whatever its objects.
struct TableState {
  Selection selection;
  Availability availability = Availability::Unsynced;
  // Why it is not Synced, for a person.
  std::string problem;

  // Whether an object that the table lacks is known not to exist.
  [[nodiscard]] bool complete() const {
    return availability == Availability::Synced || availability == Availability::Absent;
  }
  // Whether what the table holds may be believed, even if some objects are missing.
  [[nodiscard]] bool readable() const {
    return complete() || availability == Availability::Damaged;
  }
};

// The selected objects, by Meta::key(), filled from a watch, a list or a dump.
template <class T>
struct Table : TableState {
  explicit Table(Selection selected) { selection = std::move(selected); }

  std::map<std::string, T, std::less<>> objects;
  // Applied to each object before it is stored, to drop what this process will never read.
  void (*trim)(T&) = nullptr;

  [[nodiscard]] const T* find(std::string_view key) const {
    const auto found = objects.find(key);
    return found == objects.end() ? nullptr : &found->second;
  }
  // The object of a table that selects one by name.
  [[nodiscard]] const T* one() const {
    return objects.empty() ? nullptr : &objects.begin()->second;
  }
};

}  // namespace ccmigrate::api
