#include "controller/api/feed.h"

#include <array>

namespace ccmigrate::api {
namespace {

// Also of an object whose other metadata cannot be decoded.
std::string keyOf(JsonView object) {
  const JsonView meta = object["metadata"];
  return Meta{.name = meta["name"].string(), .ns = meta["namespace"].string()}.key();
}

}  // namespace

std::string_view nameOf(Availability availability) {
  constexpr std::array kNames{"Unsynced", "Synced", "Absent", "Forbidden", "Damaged"};
  return kNames.at(static_cast<size_t>(availability));
}

void Feed::beginList() {
  discardStaged();
  damage_.clear();
  listing_ = true;
}

void Feed::stage(JsonView object) {
  if (table_ == nullptr) return;
  try {
    stageObject(object);
  } catch (const Error& error) {
    noteDamage(keyOf(object), error.what());
  }
}

void Feed::commitList() {
  if (table_ == nullptr) return;
  replaceWithStaged();
  listing_ = false;
  resume();
}

void Feed::put(JsonView object) {
  if (table_ == nullptr) return;
  try {
    putObject(object);
    if (!damage_.empty() && damage_.erase(keyOf(object)) > 0) resume();
  } catch (const Error& error) {
    // What we knew of the object is out of date now.
    const std::string key = keyOf(object);
    noteDamage(key, error.what());
    removeObject(key);
  }
}

void Feed::remove(JsonView object) {
  if (table_ == nullptr) return;
  const std::string key = keyOf(object);
  removeObject(key);
  if (damage_.erase(key) > 0) resume();
}

void Feed::fail(Availability availability, std::string problem) {
  if (table_ == nullptr) return;
  discardStaged();
  listing_ = false;
  if (availability == Availability::Absent) replaceWithStaged();
  setAvailability(availability, std::move(problem));
}

void Feed::detach() {
  clearObjects();
  table_->availability = Availability::Unsynced;
  table_->problem.clear();
  table_ = nullptr;
}

void Feed::noteDamage(std::string what, std::string cause) {
  damage_.insert_or_assign(std::move(what), std::move(cause));
  if (!listing_) resume();
}

void Feed::resume() {
  Strings causes;
  for (const auto& [what, cause] : damage_) causes.push_back(fmt::format("{}: {}", what, cause));
  setAvailability(causes.empty() ? Availability::Synced : Availability::Damaged, joinSome(causes));
}

void Feed::setAvailability(Availability availability, std::string problem) {
  if (table_ == nullptr) return;
  // An Unsynced table that gains a problem has news too: its first attempt has failed.
  const bool changed =
      availability != table_->availability || problem.empty() != table_->problem.empty();
  table_->availability = availability;
  table_->problem = std::move(problem);
  if (changed && onAvailability) onAvailability();
}

}  // namespace ccmigrate::api
