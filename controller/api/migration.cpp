#include "controller/api/migration.h"

#include <array>

#include "controller/base/error.h"
#include "controller/base/json.h"

namespace ccmigrate::api {
namespace {

template <size_t Count>
using Names = std::array<std::string_view, Count>;

constexpr Names<2> kDriverNames{"OpenShift", "Kubernetes"};
constexpr Names<2> kModeNames{"Auto", "Step"};
constexpr Names<9> kPhaseNames{"Preflight", "Baseline",  "Switch",  "Handover",  "Soak",
                               "Nodes",     "Completed", "Aborted", "RolledBack"};
constexpr Names<3> kTruthNames{"Unknown", "False", "True"};
constexpr Names<13> kEntryNames{
    "Phase",       "StepStarted",    "StepPassed",   "Forced", "Accepted", "Held",   "HoldEnded",
    "RouteFailed", "RouteRecovered", "RouteLeftOut", "Paused", "Resumed",  "Noticed"};

template <class Enum, size_t Count>
std::optional<Enum> named(const Names<Count>& names, JsonView name) {
  const auto* found = std::ranges::find(names, name.text());
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

void readDuration(JsonView spec, std::string_view field, Duration& duration) {
  if (!spec[field].exists()) return;
  const auto parsed = parseDuration(spec[field].text());
  if (!parsed) throw Error("spec.{}: {} is not a duration such as 90s", field, spec[field].dump());
  duration = *parsed;
}

// The brakes are read first, so that they work even when the rest is wrong.
void decodeSpec(JsonView json, MigrationSpec& spec) {
  spec.paused = json["paused"].boolean().value_or(false);
  spec.abort = json["abort"].boolean().value_or(false);
  spec.driver = named<DriverKind>(kDriverNames, json["driver"]);
  spec.mode = named<Mode>(kModeNames, json["mode"]).value_or(Mode::Auto);
  spec.accept = json["accept"].strings();
  spec.allow = {.step = json["allow"]["step"].integer().value_or(0),
                .node = json["allow"]["node"].string(),
                .force = json["allow"]["force"].boolean().value_or(false)};
  readDuration(json, "soak", spec.soak);
  readDuration(json, "settle", spec.settle);
  readDuration(json, "deadline", spec.deadline);
  if (json["batchSize"].exists()) {
    const auto size = decodeCountOrPercent(json["batchSize"]);
    if (!size || size->value == 0) {
      throw Error("spec.batchSize: {} is neither a count from 1 nor a percentage",
                  json["batchSize"].dump());
    }
    spec.batchSize = *size;
  }
  spec.health = decodeHealthSpec(json["health"]);
}

// Several managers can own parts of one field; the latest of them made the last change.
StringMap decodeAuthors(JsonView managedFields) {
  StringMap authors;
  std::map<std::string, WallTime, std::less<>> times;
  for (const JsonView manager : managedFields.items()) {
    const WallTime time = decodeTime(manager["time"]);
    for (const auto& [key, owned] : manager["fieldsV1"]["f:spec"].members()) {
      if (!key.starts_with("f:")) continue;
      const std::string field(key.substr(2));
      if (field == "allow" && !owned["f:step"].exists()) continue;
      if (time < times[field]) continue;
      times[field] = time;
      authors[field] = manager["manager"].text();
    }
  }
  return authors;
}

ManagerPlan decodePlan(JsonView json) {
  return {json["hosts"].strings(), json["flags"].strings(),
          json["leaderMigration"].boolean() == true, json["inTreeVolumes"].boolean() == true,
          json["ccmBefore"].boolean() == true};
}

MigrationStatus decodeStatus(JsonView json) {
  const auto number = [](JsonView value) { return value.integer().value_or(0); };
  MigrationStatus status{
      .observedGeneration = number(json["observedGeneration"]),
      .phase = named<Phase>(kPhaseNames, json["phase"]),
      .driver = named<DriverKind>(kDriverNames, json["driver"]),
      .updated = decodeTime(json["updated"]),
      .step = number(json["step"]),
      .passedStep = number(json["passedStep"]),
      .waitingSince = decodeTime(json["waitingSince"]),
      .stage = number(json["stage"]),
      .batch = json["batch"].strings(),
      .forced = json["forced"].string(),
      .finishing = json["finishing"].boolean().value_or(false),
      .abortedIn = named<Phase>(kPhaseNames, json["abortedIn"]),
      .baselineTaken = decodeTime(json["baselineTaken"]),
      .managers = decodePlan(json["managers"]),
      .nodes = {number(json["nodes"]["total"]), number(json["nodes"]["switched"]),
                number(json["nodes"]["updating"])},
      .accepted = json["accepted"].strings(),
      .historyDropped = number(json["historyDropped"]),
      .conditions = decodeConditions(json["conditions"])};
  for (const JsonView pool : json["pools"].items()) {
    status.configsBefore[pool["name"].string()] = pool["configBefore"].text();
  }
  for (const JsonView hold : json["holds"].items()) {
    status.holds.push_back(
        {hold["id"].string(), hold["message"].string(), hold["remedy"].string()});
  }
  for (const JsonView route : json["routes"].items()) {
    status.routes.push_back({route["name"].string(), route["url"].string(),
                             named<Truth>(kTruthNames, route["healthy"]).value_or(Truth::Unknown),
                             route["cause"].string(), decodeTime(route["since"])});
  }
  for (const JsonView entry : json["history"].items()) {
    const auto kind = named<HistoryEntry::Kind>(kEntryNames, entry["kind"]);
    status.history.push_back({decodeTime(entry["time"]), kind.value_or(HistoryEntry::Kind::Noticed),
                              entry["subject"].string(), entry["message"].string(),
                              entry["by"].string()});
  }
  return status;
}

Json timeOrNull(WallTime time) { return time == WallTime() ? Json() : Json(formatTime(time)); }

template <class Enum>
Json nameOrNull(const std::optional<Enum>& value) {
  return value ? Json(nameOf(*value)) : Json();
}

// Null when it is empty, which removes the field.
template <class Range, class Encode>
Json listOf(const Range& items, Encode encodeItem) {
  Json list;
  for (const auto& item : items) list.push(encodeItem(item));
  return list;
}

Json listOf(const Strings& items) { return items.empty() ? Json() : Json(items); }

Json withoutEmpty(std::initializer_list<std::pair<std::string_view, std::string_view>> fields) {
  Json object = Json::object();
  for (const auto& [key, value] : fields) {
    if (!value.empty()) object.set(key, value);
  }
  return object;
}

Json encodeHold(const Hold& hold) {
  return withoutEmpty({{"id", hold.id}, {"message", hold.message}, {"remedy", hold.remedy}});
}

Json encodeRoute(const RouteStatus& route) {
  return withoutEmpty({{"name", route.name},
                       {"url", route.url},
                       {"healthy", nameOf(route.healthy)},
                       {"cause", route.cause},
                       {"since", formatTime(route.since)}});
}

Json encodeEntry(const HistoryEntry& entry) {
  return withoutEmpty({{"time", formatTime(entry.time)},
                       {"kind", nameOf(entry.kind)},
                       {"subject", entry.subject},
                       {"message", entry.message},
                       {"by", entry.by}});
}

Json encodeCondition(const Condition& condition) {
  return Json::object({{"type", condition.type},
                       {"status", nameOf(condition.status)},
                       {"reason", condition.reason},
                       {"message", condition.message},
                       {"lastTransitionTime", formatTime(condition.since)}});
}

Json encodePlan(const ManagerPlan& plan) {
  if (plan == ManagerPlan()) return {};
  return Json::object({{"hosts", plan.hosts},
                       {"flags", plan.flags},
                       {"leaderMigration", plan.leaderMigration},
                       {"inTreeVolumes", plan.inTreeVolumes},
                       {"ccmBefore", plan.ccmBefore}});
}

Json encodePool(const StringMap::value_type& pool) {
  return Json::object({{"name", pool.first}, {"configBefore", pool.second}});
}

}  // namespace

std::string_view nameOf(DriverKind driver) { return kDriverNames.at(static_cast<size_t>(driver)); }
std::string_view nameOf(Mode mode) { return kModeNames.at(static_cast<size_t>(mode)); }
std::string_view nameOf(Phase phase) { return kPhaseNames.at(static_cast<size_t>(phase)); }
std::string_view nameOf(HistoryEntry::Kind kind) {
  return kEntryNames.at(static_cast<size_t>(kind));
}

void decode(JsonView json, CloudMigration& migration) {
  migration.finalizers = json["metadata"]["finalizers"].strings();
  migration.authors = decodeAuthors(json["metadata"]["managedFields"]);
  migration.status = decodeStatus(json["status"]);
  try {
    decodeSpec(json["spec"], migration.spec);
  } catch (const Error& error) {
    migration.specProblem = error.what();
  }
}

Json encode(const MigrationStatus& status) {
  return Json::object({
      {"observedGeneration", status.observedGeneration},
      {"phase", nameOrNull(status.phase)},
      {"driver", nameOrNull(status.driver)},
      {"updated", timeOrNull(status.updated)},
      {"step", status.step},
      {"passedStep", status.passedStep},
      {"waitingSince", timeOrNull(status.waitingSince)},
      {"stage", status.stage},
      {"batch", listOf(status.batch)},
      {"forced", status.forced.empty() ? Json() : Json(status.forced)},
      {"finishing", status.finishing},
      {"abortedIn", nameOrNull(status.abortedIn)},
      {"baselineTaken", timeOrNull(status.baselineTaken)},
      {"pools", listOf(status.configsBefore, encodePool)},
      {"managers", encodePlan(status.managers)},
      {"nodes", Json::object({{"total", status.nodes.total},
                              {"switched", status.nodes.switched},
                              {"updating", status.nodes.updating}})},
      {"holds", listOf(status.holds, encodeHold)},
      {"routes", listOf(status.routes, encodeRoute)},
      {"accepted", listOf(status.accepted)},
      {"history", listOf(status.history, encodeEntry)},
      {"historyDropped", status.historyDropped},
      {"conditions", listOf(status.conditions, encodeCondition)},
  });
}

Json newMigration(Json spec) {
  return Json::object({{"apiVersion", kCloudMigrations.apiVersion()},
                       {"kind", kCloudMigrations.kind},
                       {"metadata", Json::object({{"name", kMigrationName}})},
                       {"spec", std::move(spec)}});
}

}  // namespace ccmigrate::api
