#pragma once

#include <map>
#include <set>
#include <string>

#include "controller/base/text.h"
#include "controller/policy/approval/verdict.h"
#include "reconcilers/approver/turns.h"

namespace ccmigrate::reconcilers {

// The CSRs that were judged and are still pending, each filed under the names and addresses whose
// changes could alter its verdict.
class WaitingRoom {
 public:
  // How far the one Event of a CSR has come.
  enum class Announcement : uint8_t { Undecided, Due, Over };

  struct Entry {
    WallTime created;
    Instant since;
    // The last verdict that was reported, and a hash of its address.
    const policy::Rule* rule = nullptr;
    size_t address = 0;
    Announcement announcement = Announcement::Undecided;
    std::vector<size_t> keys;
  };

  // The CSR's entry, which is new or has been filed anew.
  Entry& file(const Ticket& ticket, const Strings& keys, Instant now);
  void remove(const std::string& name);

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] bool contains(const std::string& name) const { return entries_.contains(name); }
  // Whether any is filed under a key, as refused and ignored CSRs are not.
  [[nodiscard]] bool anyWaits() const { return !filed_.empty(); }
  [[nodiscard]] Strings all() const;
  // The newest first.
  [[nodiscard]] Strings filedUnder(std::string_view key, size_t most) const;

 private:
  void unfile(const std::string& name, const Entry& entry);

  std::map<std::string, Entry> entries_;
  // By the key's hash: a collision only judges a CSR once more.
  std::set<std::pair<size_t, Ticket>> filed_;
};

}  // namespace ccmigrate::reconcilers
