#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "controller/api/table.h"
#include "controller/base/text.h"
#include "controller/base/time.h"

namespace ccmigrate::policy {

// One reason why a gate is not green.
struct Concern {
  // "kind:subject". It tells one concern from another, and is what `accept` takes.
  std::string id;
  // Names the thing and the cause. It stays the same while they do, so it holds no countdown.
  std::string message;
  // The way out, other than accepting it.
  std::string remedy;
  bool acceptable = true;
  // How long it may last before it turns the gate red.
  Duration patience{};
  // Until then it is ordinary life, such as a node that is joining, and does not stop a step.
  bool ordinary = false;
};
using Concerns = std::vector<Concern>;

// An accepted id covers those that go on from it at a colon: "node-address" covers
// "node-address:worker-1", and that covers "node-address:worker-1:10.0.0.7".
[[nodiscard]] bool isAccepted(const Strings& accepted, std::string_view id);
[[nodiscard]] bool isAccepted(const Strings& accepted, const Concern& concern);

// Unknown is not healthy: a concern for each of the tables that cannot be believed.
[[nodiscard]] Concerns unreadable(const std::vector<const api::TableState*>& tables);

void append(Concerns& concerns, Concerns more);

struct Judgement {
  // Those that hold.
  Concerns red;
  // Those that stop a step, but may still pass by themselves.
  Concerns pending;
  // When the next concern runs out of patience.
  std::optional<Duration> changesIn;

  [[nodiscard]] bool green() const { return red.empty() && pending.empty(); }
};

// Remembers how long each concern has lasted, and how long there has been none.
class Patience {
 public:
  // `concerns` is all that there are now.
  Judgement judge(Concerns concerns, const Strings& accepted, Instant now);
  // The first of an unbroken run of green judgements.
  [[nodiscard]] std::optional<Instant> greenSince() const { return greenSince_; }

 private:
  std::map<std::string, Instant> firstSeen_;
  std::optional<Instant> greenSince_;
};

}  // namespace ccmigrate::policy
