#include "reconcilers/approver/waiting_room.h"

namespace ccmigrate::reconcilers {

WaitingRoom::Entry& WaitingRoom::file(const Ticket& ticket, const Strings& keys, Instant now) {
  Entry& entry = entries_.try_emplace(ticket.name, Entry{ticket.created, now}).first->second;
  unfile(ticket.name, entry);
  entry.created = ticket.created;
  entry.keys.clear();
  for (const std::string& key : keys) {
    entry.keys.push_back(std::hash<std::string_view>()(key));
    filed_.emplace(entry.keys.back(), ticket);
  }
  return entry;
}

void WaitingRoom::remove(const std::string& name) {
  if (const auto removed = entries_.extract(name)) unfile(name, removed.mapped());
}

void WaitingRoom::unfile(const std::string& name, const Entry& entry) {
  for (const size_t key : entry.keys) filed_.erase({key, {entry.created, name}});
}

Strings WaitingRoom::all() const {
  Strings names;
  for (const auto& [name, entry] : entries_) names.push_back(name);
  return names;
}

Strings WaitingRoom::filedUnder(std::string_view key, size_t most) const {
  const size_t hash = std::hash<std::string_view>()(key);
  Strings names;
  for (auto each = filed_.lower_bound({hash, {WallTime::max(), ""}});
       each != filed_.end() && each->first == hash && names.size() < most; ++each) {
    names.push_back(each->second.name);
  }
  return names;
}

}  // namespace ccmigrate::reconcilers
