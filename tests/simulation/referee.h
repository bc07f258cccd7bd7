#pragma once

#include <map>
#include <string>

#include "tests/simulation/operator_pod.h"
#include "tests/simulation/world.h"

namespace ccmigrate::testing::simulation {

// No process can know at once what is true. It must know what has been so for this long: a probe's
// interval, or two delays of a watch.
inline constexpr Duration kTimeToNotice = 3 * kLongestDelay;

// The invariants that hold for every driver, judged by what is true in the world and never by what
// the operator believes.
class Referee {
 public:
  explicit Referee(World& world) : world_(world) {}

  // Every change, whoever made it.
  void observe(const MemoryServer::Change& change);
  // A change by the operator, which it decided on at `decided`.
  void judge(const MemoryServer::Change& change, Instant decided);

  void judgeSwitch(Instant decided);
  // `down` are the nodes that ccmigrate has released and that are not back, `node` among them.
  void judgeRelease(const std::string& node, const Strings& down, Instant decided);

  // Nothing that happened before this can be known to the operator.
  void blindUntil(Instant time) { blindUntil_ = std::max(blindUntil_, time); }
  // Whether something that began at `since` had to be known at `decided`.
  [[nodiscard]] bool knowable(Instant since, Instant decided) const;

 private:
  void judgeApproval(JsonView csr, Instant decided);
  void forbidDuring(Trouble::Bars bars, std::string_view invariant, std::string_view deed,
                    Instant decided);

  World& world_;
  Instant blindUntil_;
  // Of the last migration: a batch that was decided on may land after its deletion.
  int64_t batchSize_ = 1;
  // By node and address: since when its Machine has lacked one that it once listed.
  std::map<std::pair<std::string, std::string>, Instant> listedUntil_;
};

}  // namespace ccmigrate::testing::simulation
