#include "tests/simulation/referee.h"

#include "controller/api/csr.h"
#include "controller/api/feed.h"
#include "controller/api/machine.h"
#include "controller/api/node.h"

namespace ccmigrate::testing::simulation {
namespace {

using Bars = Trouble::Bars;

// A preflight reads some twenty tables, and only then is the switch decided on.
constexpr Duration kTimeForPreflight = 12 * kLongestDelay;

bool isOf(const MemoryServer::Change& change, const api::Resource& resource) {
  return change.resource == resource.fullName();
}

}  // namespace

void Referee::observe(const MemoryServer::Change& change) {
  if (isOf(change, api::kCloudMigrations) && change.after) {
    batchSize_ = (*change.after)["spec"]["batchSize"].integer().value_or(1);
  }
  if (!isOf(change, api::kOpenShiftMachines)) return;
  for (const auto& state : {change.before, change.after}) {
    if (!state) continue;
    const JsonView status = (*state)["status"];
    for (const JsonView address : status["addresses"].items()) {
      listedUntil_[{status["nodeRef"]["name"].string(), address["address"].string()}] =
          state == change.after ? Instant::max() : world_.clock.now();
    }
  }
}

void Referee::judge(const MemoryServer::Change& change, Instant decided) {
  const bool machine = isOf(change, api::kOpenShiftMachines);
  if ((machine || isOf(change, api::kNodes)) && !change.after) {
    return world_.violate("untouchable", "one of the " + change.resource + " was deleted");
  }
  if (machine && change.before && (*change.before)["spec"] != (*change.after)["spec"]) {
    return world_.violate("untouchable", "a Machine's spec was written");
  }
  if (isOf(change, api::kCsrs) && change.after) judgeApproval(*change.after, decided);
}

void Referee::judgeApproval(JsonView object, Instant decided) {
  const auto csr = api::decodeObject<api::Csr>(object);
  const api::Identity& identity = csr.request.get().identity;
  Strings requested = identity.dnsNames;
  for (const Ip& ip : identity.ips) requested.push_back(ip.text());
  for (const std::string& address : requested) {
    const auto listed = listedUntil_.find({std::string(csr.requestingNode()), address});
    if (listed == listedUntil_.end() || knowable(listed->second, decided)) {
      world_.violate("approval",
                     fmt::format("{} was approved for {}, which the Machine of {} lacks",
                                 csr.meta.name, address, csr.requestingNode()));
    }
  }
}

bool Referee::knowable(Instant since, Instant decided) const {
  return std::max(since, blindUntil_) < decided - kTimeToNotice;
}

void Referee::forbidDuring(Bars bars, std::string_view invariant, std::string_view deed,
                           Instant decided) {
  for (const Trouble& trouble : world_.troubles) {
    if (trouble.bars != bars && trouble.bars != Bars::Both) continue;
    const Instant readAt = decided - (trouble.bars == Bars::TheSwitch ? kTimeForPreflight : 0s);
    if (knowable(trouble.since, readAt) && (!trouble.lasts || trouble.lasts())) {
      world_.violate(invariant, fmt::format("{} while {}", deed, trouble.name));
    }
  }
}

void Referee::judgeSwitch(Instant decided) {
  forbidDuring(Bars::TheSwitch, "switch", "the switch was thrown", decided);
}

void Referee::judgeRelease(const std::string& node, const Strings& down, Instant decided) {
  forbidDuring(Bars::Releases, "red gate", node + " was released", decided);
  const auto isControlPlane = [&](const std::string& name) {
    return api::decodeObject<api::Node>(world_.stored(api::kNodes, "", name)).isControlPlane();
  };
  if (std::ssize(down) > (std::ranges::any_of(down, isControlPlane) ? 1 : batchSize_)) {
    world_.violate("batch size", fmt::format("{} are down at once", join(down)));
  }
}

}  // namespace ccmigrate::testing::simulation
