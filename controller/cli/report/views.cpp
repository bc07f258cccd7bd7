#include "controller/cli/report/views.h"

#include <fmt/core.h>

namespace ccmigrate::cli::report {
namespace {

using Kind = api::HistoryEntry::Kind;

// What changed is always shown in full.
constexpr size_t kMostUnchangedShown = 50;
constexpr size_t kMostRoutesDrawn = 30;

Json periodsJson(const std::vector<Period>& periods, std::string_view subjectKey) {
  Json list = Json::array();
  for (const Period& period : periods) {
    list.push(
        Json::object({{subjectKey, period.subject},
                      {"message", period.message},
                      {"by", period.by},
                      {"from", formatTime(period.from)},
                      {"until", period.until ? formatTime(*period.until) : Json()},
                      {"took", period.until ? formatAge(*period.until - period.from) : Json()}}));
  }
  return list;
}

Json entriesJson(const Story& story, bool (*wanted)(Kind)) {
  Json list = Json::array();
  for (const api::HistoryEntry& entry : story.migration.status.history) {
    if (!wanted(entry.kind)) continue;
    list.push(Json::object({{"time", formatTime(entry.time)},
                            {"kind", nameOf(entry.kind)},
                            {"subject", entry.subject},
                            {"message", entry.message},
                            {"by", entry.by}}));
  }
  return list;
}

bool isDecision(Kind kind) {
  return kind == Kind::Accepted || kind == Kind::Forced || kind == Kind::Paused ||
         kind == Kind::Resumed;
}

Json changesJson(const std::vector<AddressChange>& changes, size_t most) {
  Json list = Json::array();
  for (const AddressChange& change : changes) {
    if (!change.changed() && most-- == 0) break;
    list.push(Json::object({{"name", change.name},
                            {"before", change.before},
                            {"after", change.after},
                            {"changed", change.changed()}}));
  }
  return list;
}

Json addressTable(std::string_view heading, const std::vector<AddressChange>& changes) {
  const Json rows = changesJson(changes, kMostUnchangedShown);
  const size_t hidden = changes.size() - rows.size();
  return Json::object({{"heading", heading},
                       {"rows", rows},
                       {"changes", std::ranges::count_if(changes, &AddressChange::changed)},
                       {"total", changes.size()},
                       {"hidden", hidden > 0 ? Json(hidden) : Json()}});
}

class Timeline {
 public:
  explicit Timeline(const Story& story)
      : start_(story.start), end_(std::max(story.end, story.start + 1s)) {}

  void addTrack(std::string_view name) {
    tracks_.push(Json::object({{"name", name}, {"spans", Json::array()}}));
  }

  // To the last track.
  void addSpan(const Period& period, std::string_view tone, std::string_view label) {
    const double left = percentAt(period.from);
    const double width = std::max(0.0, percentAt(period.until.value_or(end_)) - left);
    tracks_.item(tracks_.size() - 1)
        .child("spans")
        .push(Json::object({{"left", fmt::format("{:.2f}", left)},
                            {"width", fmt::format("{:.2f}", width)},
                            {"tone", tone},
                            {"label", label},
                            {"hint", formatTime(period.from) + " " + period.message}}));
  }

  [[nodiscard]] Json json() const {
    constexpr int kIntervals = 4;
    Strings ticks;
    for (int i = 0; i <= kIntervals; ++i) {
      const std::string time = formatTime(start_ + (end_ - start_) / kIntervals * i);
      ticks.push_back(end_ - start_ < 24h ? time.substr(11, 8) : time.substr(0, 16));
    }
    return Json::object({{"tracks", tracks_}, {"ticks", ticks}});
  }

 private:
  [[nodiscard]] double percentAt(WallTime time) const {
    return 100 * toSeconds(std::clamp(time, start_, end_) - start_) / toSeconds(end_ - start_);
  }

  WallTime start_;
  WallTime end_;
  Json tracks_ = Json::array();
};

// From where on a route without a recorded failure is known to have been healthy.
WallTime watchedSince(const Story& story, std::string_view name) {
  const auto& routes = story.migration.status.routes;
  const auto route = std::ranges::find(routes, name, &api::RouteStatus::name);
  WallTime since = route != routes.end() ? route->since : story.end;
  const auto outage = std::ranges::find(story.outages, name, &Period::subject);
  if (outage == story.outages.end()) return since;
  since = std::min(since, outage->from);
  // Every route was healthy at the baseline; what came after may have been dropped.
  const WallTime baseline = story.migration.status.baselineTaken;
  const bool whole = story.migration.status.historyDropped == 0 && baseline != WallTime();
  return whole ? std::min(since, baseline) : since;
}

Json timelineOf(const Story& story) {
  Timeline timeline(story);
  timeline.addTrack("Phase");
  for (const Period& phase : story.phases) {
    if (phase.from < phase.until.value_or(story.end))
      timeline.addSpan(phase, "idle", phase.subject);
  }
  timeline.addTrack("Step");
  for (const Period& step : story.steps) timeline.addSpan(step, "note", step.subject);
  timeline.addTrack("Hold");
  for (const Period& hold : story.holds) timeline.addSpan(hold, "warn", "held");
  for (size_t i = 0; i < std::min(story.routes.size(), kMostRoutesDrawn); ++i) {
    const std::string& route = story.routes[i];
    timeline.addTrack(route);
    timeline.addSpan({.message = "healthy", .from = watchedSince(story, route)}, "good", "");
    for (const Period& outage : story.outages) {
      if (outage.subject == route) timeline.addSpan(outage, "bad", "down");
    }
  }
  return timeline.json();
}

std::string verdictOf(const Story& story) {
  const api::MigrationStatus& status = story.migration.status;
  if (!status.phase) return "Not begun: nothing has taken the migration up yet.";
  const std::string_view phase = nameOf(*status.phase);
  const std::string age = formatAge(story.end - story.start);
  const std::string state =
      status.ended() ? fmt::format("{} after {}", phase, age)
                     : fmt::format("{} in phase {}", status.held() ? "Held" : "Under way", phase);
  return fmt::format("{}: {} of {} switched, {}, {}.", state, status.nodes.switched,
                     countOf(static_cast<size_t>(status.nodes.total), "node"),
                     countOf(story.holds.size(), "hold"),
                     countOf(story.outages.size(), "route outage"));
}

std::string_view toneOf(const api::MigrationStatus& status) {
  if (status.held()) return "bad";
  if (status.phase == api::Phase::Completed) return "good";
  return status.ended() ? "warn" : "note";
}

}  // namespace

Json toJson(const Story& story) {
  const api::MigrationStatus& status = story.migration.status;
  Json addresses;
  if (story.addresses) {
    addresses =
        Json::object({{"nodes", changesJson(story.addresses->nodes, SIZE_MAX)},
                      {"loadBalancers", changesJson(story.addresses->loadBalancers, SIZE_MAX)}});
  }
  return Json::object({{"source", story.source},
                       {"phase", status.phase ? nameOf(*status.phase) : ""},
                       {"held", status.held()},
                       {"driver", status.driver ? nameOf(*status.driver) : ""},
                       {"started", formatTime(story.start)},
                       {"ended", status.ended() ? formatTime(story.end) : Json()},
                       {"nodes", Json::object({{"total", status.nodes.total},
                                               {"switched", status.nodes.switched}})},
                       {"steps", periodsJson(story.steps, "step")},
                       {"holds", periodsJson(story.holds, "id")},
                       {"outages", periodsJson(story.outages, "route")},
                       {"decisions", entriesJson(story, isDecision)},
                       {"addresses", addresses},
                       {"history", entriesJson(story, [](Kind) { return true; })},
                       {"historyDropped", status.historyDropped}});
}

Json toView(const Story& story) {
  const api::MigrationSpec& spec = story.migration.spec;
  const api::MigrationStatus& status = story.migration.status;
  Json view = toJson(story);
  view.set("title", "Cloud migration report");
  view.set("verdict", verdictOf(story));
  view.set("tone", toneOf(status));
  view.set("settings", fmt::format("mode {}, soak {}, settle {}, batch size {}", nameOf(spec.mode),
                                   formatDuration(spec.soak), formatDuration(spec.settle),
                                   spec.batchSize.text()));
  view.set("asOf", formatTime(story.end));
  view.set("dropped", status.historyDropped > 0 ? Json(status.historyDropped) : Json());
  view.set("addressNote", story.addressNote);
  view.set("addresses", Json::array());
  if (story.addresses) {
    view.child("addresses").push(addressTable("Nodes", story.addresses->nodes));
    view.child("addresses").push(addressTable("Load balancers", story.addresses->loadBalancers));
  }
  view.set("timeline", timelineOf(story));
  const size_t undrawn = story.routes.size() - std::min(story.routes.size(), kMostRoutesDrawn);
  view.set("undrawn", undrawn > 0 ? countOf(undrawn, "further route") : "");
  return view;
}

}  // namespace ccmigrate::cli::report
