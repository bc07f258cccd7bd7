#include "controller/cli/apply/report.h"

#include <array>

#include <fmt/core.h>

namespace ccmigrate::apply {
namespace {

constexpr std::array<std::pair<Change, std::string_view>, 7> kWords{{
    {Change::Created, "created"},
    {Change::Changed, "changed"},
    {Change::Unchanged, "unchanged"},
    {Change::Skipped, "skipped"},
    {Change::NotJudged, "not judged"},
    {Change::Failed, "failed"},
    {Change::NotApplied, "not applied"},
}};

std::string_view wordFor(Change change) {
  return std::ranges::find(kWords, change, &decltype(kWords)::value_type::first)->second;
}

std::string noteOn(const Result& result, bool dryRun) {
  if (result.change == Change::Skipped) return " (the cluster does not serve this kind)";
  if (result.change == Change::NotJudged) return " (needs " + result.waitedFor + " applied first)";
  if (!result.waitedFor.empty()) return " (judged once " + result.waitedFor + " was applied)";
  return dryRun ? " (dry run)" : "";
}

std::string summaryOf(const Report& report) {
  Strings counts;
  for (const auto& [change, word] : kWords) {
    if (const size_t count = report.count(change))
      counts.push_back(fmt::format("{} {}", count, word));
  }
  std::string summary =
      fmt::format("{}: {}.", countOf(report.results.size(), "object"), join(counts));
  if (report.interrupted) return summary + " Once the cluster answers, run the same command again.";
  if (report.dryRun) return summary + " This was a dry run; nothing was written.";
  if (report.ok()) return summary;
  const bool wrote = report.count(Change::Created) + report.count(Change::Changed) > 0;
  return summary + (wrote ? " What was written stays." : " Nothing was written.") +
         " Mend the faults and run the same command again.";
}

}  // namespace

void Result::fail(int at, std::string message) {
  change = Change::Failed;
  faults.push_back({at, std::move(message)});
}

size_t Report::count(Change change) const {
  return static_cast<size_t>(std::ranges::count(results, change, &Result::change));
}

Strings Report::faults() const {
  Strings lines;
  for (const Result& result : results) {
    for (const auto& [line, message] : result.faults) {
      lines.push_back(
          printable(fmt::format("{}:{}: {}: {}", result.source, line, result.label(), message)));
    }
  }
  return lines;
}

std::string Report::text() const {
  std::string text;
  for (const Result& result : results) {
    if (result.change == Change::Failed || result.change == Change::NotApplied) continue;
    text += printable(
        fmt::format("{} {}{}", result.label(), wordFor(result.change), noteOn(result, dryRun)));
    text += '\n';
    for (const std::string& warning : result.warnings) {
      text += "  warning: " + printable(warning) + '\n';
    }
  }
  for (const std::string& fault : faults()) text += fault + '\n';
  return text + summaryOf(*this) + '\n';
}

Json Report::json() const {
  Json json = Json::object({{"ok", ok()}, {"dryRun", dryRun}, {"objects", Json::array()}});
  for (const Result& result : results) {
    Json object = Json::object({{"apiVersion", result.apiVersion},
                                {"kind", result.kind},
                                {"namespace", result.ns},
                                {"name", result.name},
                                {"file", result.source},
                                {"line", result.line},
                                {"result", wordFor(result.change)}});
    if (!result.waitedFor.empty()) object.set("waitedFor", result.waitedFor);
    if (!result.warnings.empty()) object.set("warnings", result.warnings);
    for (const auto& [line, message] : result.faults) {
      object.child("faults").push(Json::object({{"line", line}, {"message", message}}));
    }
    json.child("objects").push(object);
  }
  return json;
}

}  // namespace ccmigrate::apply
