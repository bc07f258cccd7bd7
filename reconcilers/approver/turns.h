#pragma once

#include <functional>
#include <map>
#include <string>

#include "controller/runtime/work_queue.h"

namespace ccmigrate::reconcilers {

// Names one CSR. Tickets sort with the newest first, because a kubelet has only its newest key.
struct Ticket {
  WallTime created;
  std::string name;

  bool operator<(const Ticket& other) const {
    return std::tie(other.created, name) < std::tie(created, other.name);
  }
};

// A queue in which nodes take turns, one CSR at a time, so that none can hold up the others.
class Turns {
 public:
  // Gets the CSR's name and the time when it was added. False, or an Error, tries it again later.
  using Serve = std::function<Task<bool>(std::string csr, Instant added)>;

  Turns(std::string name, Clock& clock, metrics::Registry& registry);

  void add(const std::string& node, Ticket ticket);
  // Whether no CSR waits for its turn.
  [[nodiscard]] bool empty() const { return due_.empty(); }
  Task<void> run(size_t workers, Serve serve);

 private:
  using Place = std::pair<std::string, Ticket>;

  Task<runtime::Next> takeTurn(std::string node);

  Clock& clock_;
  runtime::WorkQueue queue_;
  std::map<Place, Instant> due_;
  Serve serve_;
};

}  // namespace ccmigrate::reconcilers
