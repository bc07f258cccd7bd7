#include "controller/cli/report/story.h"

#include <set>

namespace ccmigrate::cli::report {
namespace {

using api::HistoryEntry;
using Kind = HistoryEntry::Kind;
using History = std::vector<HistoryEntry>;

Period periodFrom(const HistoryEntry& entry) {
  return {entry.subject, entry.message, entry.by, entry.time};
}

// One at a time: each ends where the next begins, or at an entry of the kind `ends`.
std::vector<Period> successive(const History& history, Kind begins, Kind ends) {
  std::vector<Period> periods;
  for (const HistoryEntry& entry : history) {
    if (entry.kind != begins && entry.kind != ends) continue;
    if (!periods.empty() && !periods.back().until) periods.back().until = entry.time;
    if (entry.kind == begins) periods.push_back(periodFrom(entry));
  }
  return periods;
}

// Side by side: each ends at the entry of the kind `ends` with its subject.
std::vector<Period> bySubject(const History& history, Kind begins, Kind ends) {
  std::vector<Period> periods;
  std::map<std::string_view, size_t> open;
  for (const HistoryEntry& entry : history) {
    if (entry.kind == begins) {
      open[entry.subject] = periods.size();
      periods.push_back(periodFrom(entry));
    } else if (entry.kind == ends) {
      if (const auto ended = open.extract(entry.subject))
        periods[ended.mapped()].until = entry.time;
    }
  }
  return periods;
}

Strings routesOf(const Story& story) {
  Strings routes;
  std::set<std::string_view> seen;
  for (const Period& outage : story.outages) {
    if (seen.insert(outage.subject).second) routes.push_back(outage.subject);
  }
  for (const api::RouteStatus& route : story.migration.status.routes) {
    if (route.healthy != api::Truth::Unknown && seen.insert(route.name).second) {
      routes.push_back(route.name);
    }
  }
  return routes;
}

StringMap nodeAddresses(const api::Baseline& baseline) {
  StringMap addresses;
  for (const auto& [name, node] : baseline.nodes) addresses.emplace(name, node.address);
  return addresses;
}

// With `onlyChanges`, what `after` does not name has stayed as it was.
std::vector<AddressChange> compare(const StringMap& before, const StringMap& after,
                                   bool onlyChanges) {
  std::vector<AddressChange> changes;
  for (const auto& [name, address] : before) {
    const bool same = onlyChanges && !after.contains(name);
    changes.push_back({name, address, same ? address : std::string(lookUp(after, name))});
  }
  for (const auto& [name, address] : after) {
    if (!before.contains(name)) changes.push_back({name, "", address});
  }
  std::ranges::sort(changes, {}, [](const AddressChange& each) {
    return std::pair(!each.changed(), std::string_view(each.name));
  });
  return changes;
}

void addAddresses(const api::BaselineRecord* record, const std::optional<api::Baseline>& now,
                  Story& story) {
  const WallTime taken = story.migration.status.baselineTaken;
  if (taken == WallTime()) {
    story.addressNote = "No baseline has been recorded yet.";
  } else if (record == nullptr || record->taken != taken) {
    story.addressNote =
        "The baseline of this migration, ConfigMap kube-system/ccmigrate-baseline, "
        "could not be read.";
  } else if (!record->after && !now) {
    story.addressNote = "The present Nodes and Services could not be read.";
  } else {
    const bool final = record->after.has_value();
    const api::Baseline& after = final ? *record->after : *now;
    story.addresses = {compare(nodeAddresses(record->before), nodeAddresses(after), final),
                       compare(record->before.loadBalancers, after.loadBalancers, final)};
    story.addressNote = "Before is the baseline of " + formatTime(taken) + "; after is " +
                        (final ? "the end of the migration." : "the cluster as it is now.");
  }
}

}  // namespace

Story storyOf(const api::CloudMigration& migration, const api::BaselineRecord* record,
              const std::optional<api::Baseline>& now) {
  const api::MigrationStatus& status = migration.status;
  const History& history = status.history;
  Story story{.migration = migration,
              .start = history.empty() ? migration.meta.created : history.front().time,
              .phases = successive(history, Kind::Phase, Kind::Phase),
              .steps = bySubject(history, Kind::StepStarted, Kind::StepPassed),
              .holds = successive(history, Kind::Held, Kind::HoldEnded),
              .outages = bySubject(history, Kind::RouteFailed, Kind::RouteRecovered)};
  story.end = history.empty() ? story.start : history.back().time;
  if (!status.ended()) story.end = std::max(story.end, status.updated);
  story.routes = routesOf(story);
  addAddresses(record, now, story);
  return story;
}

}  // namespace ccmigrate::cli::report
