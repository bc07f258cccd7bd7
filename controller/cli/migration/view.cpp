#include "controller/cli/migration/view.h"

#include <algorithm>

#include <fmt/core.h>

#include "controller/cli/terminal.h"
#include "controller/policy/migration/journal.h"
#include "controller/policy/migration/kubernetes/driver.h"
#include "controller/runtime/election.h"

namespace ccmigrate::cli {
namespace {

using api::CloudMigration;
using api::HistoryEntry;
using api::MigrationStatus;
using api::Phase;
using policy::progressReason;

// The width of the labels on the left.
constexpr size_t kGutter = 10;
constexpr size_t kBarWidth = 30;
constexpr size_t kMostHoldsShown = 3;
constexpr size_t kMostRoutesShown = 8;
constexpr size_t kRecentEntries = 3;
// Stands for a space that must not be broken at. printable() lets none through.
constexpr char kGlue = '\x1f';

std::string labelled(std::string_view label, std::string indented) {
  return indented.replace(0, label.size(), label);
}

std::string row(std::string_view label, std::string_view text) {
  return labelled(label, paragraph(text, kGutter));
}

std::string commandRow(std::string_view label, std::string_view command) {
  return fmt::format("{:<{}}{}", label, kGutter, styled(Style::Bold, printable(command)));
}

std::string ago(WallTime then, WallTime now) { return formatAge(std::max(now - then, Duration())); }

std::string headline(const CloudMigration& migration, WallTime now) {
  const MigrationStatus& status = migration.status;
  if (!status.phase) return styled(Style::Bold, "Not begun");
  std::string line = styled(Style::Bold, nameOf(*status.phase));
  const auto entered =
      std::find_if(status.history.rbegin(), status.history.rend(),
                   [](const auto& entry) { return entry.kind == HistoryEntry::Kind::Phase; });
  if (entered != status.history.rend()) {
    line += fmt::format(status.ended() ? fmt::runtime(" {} ago") : fmt::runtime(" for {}"),
                        ago(entered->time, now));
  }
  if (status.held()) line += ", " + styled(Style::Red, "HELD");
  if (progressReason(status) == "Paused") line += ", " + styled(Style::Yellow, "PAUSED");
  if (migration.spec.abort && !status.ended()) line += ", " + styled(Style::Yellow, "ABORTING");
  if (migration.meta.deleting) line += ", " + styled(Style::Yellow, "BEING DELETED");
  const std::string_view driver = status.driver ? nameOf(*status.driver) : "no";
  return line + styled(Style::Dim, fmt::format("  ({} driver, mode {}, step {})", driver,
                                               nameOf(migration.spec.mode), status.step));
}

std::string phaseTrack(const MigrationStatus& status) {
  const auto current = status.abortedIn ? status.abortedIn : status.phase;
  Strings words;
  for (const Phase phase : api::kPhases) {
    if (phase > Phase::Completed) break;
    const std::string name(nameOf(phase));
    const bool passed = phase < current && current <= Phase::Completed;
    words.push_back(phase == current ? styled(Style::Bold, "[" + name + "]")
                                     : styled(passed ? Style::Green : Style::Dim, name));
  }
  return join(words, " > ");
}

void addNodes(const MigrationStatus& status, Strings& lines) {
  const auto [total, switched, updating] = status.nodes;
  if (total <= 0) return;
  const size_t filled = kBarWidth * std::clamp<int64_t>(switched, 0, total) / total;
  lines.push_back(fmt::format("{:<{}}[{}{}] {} of {} switched{}", "Nodes", kGutter,
                              styled(Style::Green, std::string(filled, '#')),
                              std::string(kBarWidth - filled, '.'), switched, total,
                              updating > 0 ? fmt::format(", {} updating", updating) : ""));
  if (!status.batch.empty()) lines.push_back(row("Batch", joinSome(status.batch, 6)));
}

// For how long is known only while something probes the route.
std::string healthOf(const api::RouteStatus& route, const Viewpoint& viewpoint) {
  if (route.healthy == api::Truth::Unknown) return styled(Style::Yellow, "no answer yet");
  const std::string word = route.healthy == api::Truth::True ? styled(Style::Green, "healthy")
                                                             : styled(Style::Red, "failing");
  if (!viewpoint.operatorRuns() && !viewpoint.probedHere) return word + " when last probed";
  return fmt::format("{} for {}", word, ago(route.since, viewpoint.now));
}

void addRoutes(const MigrationStatus& status, const Viewpoint& viewpoint, Strings& lines) {
  std::vector<api::RouteStatus> routes = status.routes;
  std::ranges::stable_partition(routes,
                                [](const auto& r) { return r.healthy == api::Truth::False; });
  const size_t shown = std::min(routes.size(), kMostRoutesShown);
  size_t width = 0;
  for (size_t i = 0; i < shown; ++i)
    width = std::max(width, std::min<size_t>(routes[i].name.size(), 40));
  for (size_t i = 0; i < shown; ++i) {
    const api::RouteStatus& route = routes[i];
    lines.push_back(fmt::format("{:<{}}{:<{}}  {}", i == 0 ? "Routes" : "", kGutter,
                                printable(shorten(route.name, 40)), width,
                                healthOf(route, viewpoint)));
    // A hold names the cause itself.
    if (!route.cause.empty() && status.holds.empty()) {
      lines.push_back(paragraph(route.cause, kGutter + 2));
    }
  }
  if (routes.size() > shown) lines.push_back(row("", "and more"));
}

void addHolds(const MigrationStatus& status, Strings& lines) {
  const size_t shown = std::min(status.holds.size(), kMostHoldsShown);
  for (size_t i = 0; i < shown; ++i) {
    const api::Hold& hold = status.holds[i];
    lines.push_back(row("Held", hold.message));
    const bool repeated = i + 1 < shown && status.holds[i + 1].remedy == hold.remedy;
    if (!hold.remedy.empty() && !repeated) lines.push_back(row("  mend", hold.remedy));
    if (!hold.id.empty())
      lines.push_back(commandRow("  or", "ccmigrate accept " + shellWord(hold.id)));
  }
  if (status.holds.size() > shown) {
    lines.push_back(row("", "`ccmigrate status -o json` shows further causes."));
  }
}

std::string evidence(const CloudMigration& migration, const Viewpoint& viewpoint) {
  const MigrationStatus& status = migration.status;
  if (!status.phase) return "none: no operator has seen the migration yet";
  const std::string written = ago(status.updated, viewpoint.now);
  if (status.ended()) return written + " old";
  if (status.observedGeneration < migration.meta.generation) {
    return written + " old, and from before the last change of the spec";
  }
  if (viewpoint.operatorRuns()) {
    const std::string& holder = viewpoint.lease->holder;
    return fmt::format("{} old, from the operator on {}; last change {} ago",
                       ago(std::max(viewpoint.lease->renewed, status.updated), viewpoint.now),
                       holder.substr(0, holder.rfind('_')), written);
  }
  return fmt::format("{} old: no operator holds the Lease{}", written,
                     viewpoint.probedHere ? "; the routes are probed live from here" : "");
}

void addNext(const CloudMigration& migration, const Viewpoint& viewpoint, Strings& lines) {
  const MigrationStatus& status = migration.status;
  const api::MigrationSpec& spec = migration.spec;
  const auto next = [&](std::string_view command, std::string_view why) {
    lines.push_back(commandRow("Next", command) + styled(Style::Dim, fmt::format("  ({})", why)));
  };
  if (status.phase == Phase::Completed) return next("ccmigrate report", "what happened");
  if (status.ended() && spec.abort) return next("ccmigrate start", "to take it up again");
  if (spec.abort || migration.meta.deleting || (status.abortedIn && !status.ended()))
    return next("ccmigrate abort", "to wind it down");
  if (spec.paused) return next("ccmigrate resume", "to go on");

  if (progressReason(status) == policy::kAwaitingCcm)
    return next("ccmigrate step", "to apply the CCM");
  const bool allowed = spec.mode == api::Mode::Auto || spec.allow.step > status.passedStep;
  const bool yours = status.held() || progressReason(status) == policy::kAwaitingAdministrator;
  if (viewpoint.operatorRuns() && allowed) {
    const char* outlook = yours ? "it goes on once that is done" : "it goes on by itself";
    viewpoint.watching ? lines.push_back(row("Next", outlook))
                       : next("ccmigrate status --watch", outlook);
  } else if (spec.mode == api::Mode::Step) {
    const char* purpose =
        status.step > status.passedStep ? "to go on with this step" : "to take the next step";
    next("ccmigrate step", yours ? "once that is done" : purpose);
  } else {
    next("ccmigrate run", "unless an operator is running already");
  }
  const bool nodesMayGo = status.driver == api::DriverKind::Kubernetes
                              ? status.phase == Phase::Nodes
                              : status.phase >= Phase::Handover;
  if (!status.holds.empty() && nodesMayGo) {
    lines.push_back(commandRow("  or", "ccmigrate step --force --node NAME"));
  }
  if (!status.holds.empty()) lines.push_back(commandRow("  or", "ccmigrate abort"));
}

}  // namespace

bool Viewpoint::operatorRuns() const {
  return lease != nullptr && !lease->holder.empty() && now - lease->renewed <= lease->duration;
}

api::Table<api::Lease> leaseTable() {
  const runtime::LeaseOptions lease;
  return api::Table<api::Lease>({api::kLeases, lease.ns, lease.name});
}

std::string paragraph(std::string_view text, size_t indent) {
  Strings lines;
  for (const std::string_view line : split(text, '\n')) {
    std::string safe = printable(line);
    // An indented line is to be pasted as it is.
    const bool verbatim = line.starts_with(' ');
    bool inCommand = false;
    for (char& c : safe) {
      if (c == '`') inCommand = !inCommand;
      if (c == ' ' && (inCommand || verbatim)) c = kGlue;
    }
    lines.push_back(std::move(safe));
  }
  std::string result =
      lines.empty() ? std::string(indent, ' ') : wrapped(join(lines, "\n"), indent);
  std::ranges::replace(result, kGlue, ' ');
  return result;
}

std::string describeEntry(const HistoryEntry& entry) {
  std::string text = entry.message;
  if (entry.kind == HistoryEntry::Kind::Phase) text = entry.subject + ": " + text;
  if (entry.kind == HistoryEntry::Kind::Held) text = "held: " + text;
  if (!entry.by.empty()) text += ", by " + entry.by;
  return row(formatTime(entry.time).substr(11), text);
}

std::string renderStatus(const CloudMigration& migration, const Viewpoint& viewpoint) {
  const MigrationStatus& status = migration.status;
  Strings lines{headline(migration, viewpoint.now), phaseTrack(status), ""};
  addNodes(status, lines);
  if (!status.ended()) addRoutes(status, viewpoint, lines);
  addHolds(status, lines);
  const api::Condition* progressing = findCondition(status.conditions, api::kProgressing);
  if (status.holds.empty() && progressing != nullptr && !progressing->message.empty()) {
    lines.push_back(row(status.ended() ? "Outcome" : "Now", progressing->message));
  }
  lines.push_back(row("Evidence", evidence(migration, viewpoint)));
  if (viewpoint.watching && status.holds.empty() && !status.ended()) {
    lines.emplace_back();
    const size_t first = status.history.size() - std::min(status.history.size(), kRecentEntries);
    for (size_t i = first; i < status.history.size(); ++i) {
      lines.push_back(describeEntry(status.history[i]));
    }
  }
  lines.emplace_back();
  addNext(migration, viewpoint, lines);
  return join(lines, "\n");
}

}  // namespace ccmigrate::cli
