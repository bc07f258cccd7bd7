// Taking, keeping and closing a migration's baseline.

#include <fmt/core.h>

#include "controller/policy/migration/pass.h"

namespace ccmigrate::policy {
namespace {

// A record that was saved longer ago than this, and never used, is taken again.
constexpr Duration kBaselineFreshness = 30s;
constexpr Duration kDiscoveryPatience = 30s;
// The record and the status that names it come by different watches.
constexpr Duration kRecordPatience = 5s;

std::string lostId(const api::MigrationStatus& status) {
  return fmt::format("baseline-lost:{}", status.baselineTaken.time_since_epoch() / 1s);
}

}  // namespace

Concerns Pass::discoveryConcerns() const {
  const Discovery* discovery = facts_.discovery;
  if (discovery == nullptr || discovery->pending) {
    return {{.id = "routes",
             .message = "the routes have not been read yet",
             .remedy = "Check the API server, and the one that serves Routes.",
             .acceptable = false,
             .patience = kDiscoveryPatience}};
  }
  Concerns concerns;
  for (const std::string& problem : discovery->problems) {
    concerns.push_back({.id = "routes", .message = problem, .acceptable = false});
  }
  return concerns;
}

Concerns Pass::baselineConcerns() {
  Concerns concerns = unreadable({&facts_.baseline});
  const api::BaselineRecord* record = baselineInUse(status_, facts_.baseline);
  if (record != nullptr) {
    if (std::exchange(memory_.baselineTaken, record->taken) != record->taken) {
      memory_.gates.setBaseline(record->before);
    }
    append(concerns, memory_.gates.concerns(facts_.snapshot, disturbance()));
    forgetRetiredNodes(*record);
  } else if (status_.baselineTaken == WallTime()) {
    append(concerns, unreadable(gateTables(facts_.snapshot)));
    append(concerns, discoveryConcerns());
  } else if (concerns.empty()) {
    concerns.push_back(
        {.id = lostId(status_),
         .message = fmt::format("the baseline in ConfigMap {}/{} is gone or was replaced",
                                api::kBaselineNamespace, api::kBaselineName),
         .remedy =
             "Restore it. Accepting the loss takes the cluster as it is now for the baseline.",
         .patience = kRecordPatience});
  }

  const bool routesKnown = record != nullptr || discoveryConcerns().empty();
  if (routesKnown &&
      nothingToProbe(record != nullptr ? record->routes : facts_.discovery->routes, spec_.health)) {
    concerns.push_back({.id = "nothing-to-probe",
                        .message = "there is no route to probe, so nothing would show an outage",
                        .remedy = "Name a URL that the cluster serves: ccmigrate start --probe URL",
                        .acceptable = false});
  }
  return concerns;
}

// The next process could not tell them from nodes that were lost.
void Pass::forgetRetiredNodes(const api::BaselineRecord& record) {
  const size_t retired = memory_.gates.retiredWithoutMachine();
  if (retired == memory_.retiredWhenSaved) return;
  api::BaselineRecord amended = record;
  const auto gone = [&](const auto& node) {
    return !memory_.gates.baseline().nodes.contains(node.first);
  };
  if (std::erase_if(amended.before.nodes, gone) > 0) return act({SaveBaseline{amended}});
  memory_.retiredWhenSaved = retired;
}

// From the switch on there must be a baseline, however the cluster is.
void Pass::keepBaseline() {
  if (rollout_ == nullptr || !facts_.baseline.complete()) return;
  if (baselineInUse(status_, facts_.baseline) != nullptr) return;
  if (status_.baselineTaken == WallTime() || isAccepted(spec_.accept, lostId(status_))) {
    recordBaseline();
  }
}

// True once the status names a record that is stored.
bool Pass::recordBaseline() {
  const api::BaselineRecord* stored = facts_.baseline.one();
  // After the switch, an old record is better than a new one: it may be a deleted migration's.
  if (stored != nullptr && stored->open() &&
      (begun_ || std::chrono::abs(facts_.wallNow - stored->taken) <= kBaselineFreshness)) {
    status_.baselineTaken = stored->taken;
    if (status_.phase <= Phase::Baseline) driver_.remember(status_);
    if (!stored->routes.leftOut.empty()) {
      Strings routes;
      for (const auto& [name, cause] : stored->routes.leftOut) {
        routes.push_back(fmt::format("{} ({})", name, cause));
      }
      journal_.record(Kind::RouteLeftOut, stored->routes.leftOut.front().name,
                      "not probed: " + joinSome(routes));
    }
    return true;
  }
  if (!unreadable(gateTables(facts_.snapshot)).empty() || !discoveryConcerns().empty()) {
    return false;
  }
  const RouteVerdict routes = askRoutes(memory_.changeEnded, spec_.settle);
  api::BaselineRecord record{.meta = stored != nullptr ? stored->meta : api::Meta(),
                             .taken = facts_.wallNow,
                             .before = takeBaseline(facts_.snapshot),
                             .routes = leaveOut(facts_.discovery->routes, routes.leftOut)};
  waitFor("Checking", "waiting for the baseline to be stored");
  act({SaveBaseline{std::move(record)}});
  return false;
}

// True once no later migration can mistake the record for its own.
bool Pass::closeBaseline() {
  // Without the right to read it, nothing was recorded, and that must not stop an abort.
  if (facts_.baseline.availability == api::Availability::Unsynced) return false;
  const api::BaselineRecord* stored = facts_.baseline.one();
  if (stored == nullptr || !stored->open()) return true;
  api::BaselineRecord record = *stored;
  record.after = changedAddresses(record.before, takeBaseline(facts_.snapshot));
  act({SaveBaseline{std::move(record)}});
  return false;
}

}  // namespace ccmigrate::policy
