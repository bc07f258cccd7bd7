#include "reconcilers/migration/action_writer.h"

#include "config/embedded.h"
#include "controller/base/log.h"
#include "controller/base/yaml.h"
#include "reconcilers/migration.h"

namespace ccmigrate::reconcilers {
namespace {

using runtime::Write;
using Outcome = runtime::WriteResult::Outcome;

constexpr std::string_view kFenceAnnotation = "ccmigrate.io/left-off-after";
// An object that is created and deleted between two lists is never seen.
constexpr Duration kTimeToSeeCreation = 10s;

Json annotations(std::initializer_list<std::pair<std::string_view, Json>> values) {
  return Json::object({{"annotations", Json::object(values)}});
}

template <class T>
std::function<std::string()> versionIn(const api::Table<T>& table, std::string key) {
  return [&table, key = std::move(key)] {
    const T* object = table.find(key);
    return object == nullptr ? std::string() : object->meta.resourceVersion;
  };
}

}  // namespace

Write createMigrationCrd() {
  constexpr std::string_view kFile = "config/deploy/crd.yaml";
  const auto documents = parseDocuments(std::string(config::embeddedFile(kFile)), kFile);
  return Write::create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
                       documents.front().root);
}

template <class T>
ActionWriter::Change ActionWriter::patch(std::string attempt, const api::Table<T>& table,
                                         const api::Meta& seen, Json change,
                                         std::string_view subresource) const {
  return {std::move(attempt),
          Write::guardedPatch(table.selection.resource, seen, std::move(change), subresource),
          &table, versionIn(table, seen.key()), seen.resourceVersion};
}

template <class T>
ActionWriter::Change ActionWriter::create(std::string attempt, const api::Table<T>& table,
                                          const Json& object) const {
  const api::Meta meta = api::decodeMeta(object);
  return {std::move(attempt), Write::create(table.selection.resource.path(meta.ns), object), &table,
          versionIn(table, meta.key())};
}

ActionWriter::Change ActionWriter::changeFor(const policy::SetFinalizers& action) const {
  api::Meta seen = action.migration;
  if (seen.resourceVersion == versionSeen_) seen.resourceVersion = versionWritten_;
  return patch("set the finalizers of the CloudMigration", migrations_, seen,
               Json::object({{"metadata", Json::object({{"finalizers", action.finalizers}})}}));
}

ActionWriter::Change ActionWriter::changeFor(const policy::OpenMigration& action) const {
  if (migrations_.availability == api::Availability::Absent) {
    return {"create the CRD of CloudMigration", createMigrationCrd()};
  }
  if (action.migration.name.empty()) {
    return create("create the CloudMigration", migrations_, api::newMigration(Json::object()));
  }
  return patch("take the aborted CloudMigration up again", migrations_, action.migration,
               Json::object({{"spec", Json::object({{"abort", false}, {"allow", nullptr}})}}));
}

ActionWriter::Change ActionWriter::changeFor(const policy::SaveBaseline& action) const {
  const std::string attempt = "store the baseline in " + baseline_.selection.text();
  Json data = encode(action.record);
  if (!action.record.meta.name.empty()) {
    return patch(attempt, baseline_, action.record.meta, Json::object({{"data", data}}));
  }
  // A null in a new object would be stored as an empty text.
  if (!action.record.after) data.erase("after.json");
  const Json meta = Json::object({{"name", api::kBaselineName},
                                  {"namespace", api::kBaselineNamespace},
                                  {"labels", StringMap{{"app.kubernetes.io/name", "ccmigrate"}}}});
  return create(attempt, baseline_, Json::object({{"metadata", meta}, {"data", data}}));
}

ActionWriter::Change ActionWriter::changeFor(const policy::PausePool& action) const {
  return patch("pause MachineConfigPool " + action.pool.name, context_.snapshot.pools, action.pool,
               Json::object({{"metadata", annotations({{api::kPausedByAnnotation, action.by},
                                                       {api::kPausedAtAnnotation, action.at}})},
                             {"spec", Json::object({{"paused", true}})}}));
}

ActionWriter::Change ActionWriter::changeFor(const policy::ResumePool& action) const {
  return patch("resume MachineConfigPool " + action.pool.name, context_.snapshot.pools, action.pool,
               Json::object({{"metadata", annotations({{api::kPausedByAnnotation, nullptr},
                                                       {api::kPausedAtAnnotation, nullptr}})},
                             {"spec", Json::object({{"paused", false}})}}));
}

ActionWriter::Change ActionWriter::changeFor(const policy::ConfirmPool& action) const {
  return patch("confirm MachineConfigPool " + action.pool.name, context_.snapshot.pools,
               action.pool, Json::object());
}

ActionWriter::Change ActionWriter::changeFor(const policy::TurnGateOn& action) const {
  const Strings& disabled = action.gates.disabled;
  const Json gates = Json::object(
      {{"enabled", action.gates.enabled}, {"disabled", disabled.empty() ? Json() : disabled}});
  const Json spec = Json::object({{"featureSet", "CustomNoUpgrade"}, {"customNoUpgrade", gates}});
  return patch("turn the feature gate on", context_.snapshot.featureGate, action.featureGate,
               Json::object({{"spec", spec}}));
}

ActionWriter::Change ActionWriter::changeFor(const policy::FenceGate& action) const {
  const Json meta = annotations({{kFenceAnnotation, action.featureGate.resourceVersion}});
  return patch("confirm that the feature gate is off", context_.snapshot.featureGate,
               action.featureGate, Json::object({{"metadata", meta}}));
}

ActionWriter::Change ActionWriter::changeFor(const policy::SetDesiredConfig& action) const {
  const Json meta = annotations({{api::kDesiredConfigAnnotation, action.config}});
  return patch("release node " + action.node.name, context_.snapshot.nodes, action.node,
               Json::object({{"metadata", meta}}));
}

ActionWriter::Change ActionWriter::patchNode(std::string_view verb, const api::Meta& node,
                                             Json change) const {
  return patch(fmt::format("{} node {}", verb, node.name), context_.snapshot.nodes, node,
               std::move(change));
}

Task<ActionWriter::Result> ActionWriter::writeStatus(api::Meta migration,
                                                     api::MigrationStatus status) {
  Json body = Json::object();
  body.set("status", encode(status));
  Change change = patch("write the status of the CloudMigration", migrations_, migration,
                        std::move(body), "/status");
  Result result = co_await send(std::move(change));
  if (result.done()) {
    versionSeen_ = migration.resourceVersion;
    versionWritten_ = api::decodeMeta(result.object()).resourceVersion;
  }
  co_return result;
}

Task<ActionWriter::Result> ActionWriter::perform(policy::Actions actions) {
  Result result;
  result.outcome = Outcome::Done;
  for (const policy::Action& action : actions) {
    if (const auto* eviction = std::get_if<policy::EvictPod>(&action)) {
      result = co_await evict(*eviction);
      if (!result.done()) break;
      continue;
    }
    Change change = std::visit([this](const auto& each) { return changeFor(each); }, action);
    result = co_await send(std::move(change));
    if (!result.done()) break;
    if (!std::holds_alternative<policy::ConfirmPool>(action)) {
      log::info("changed the cluster", {{"action", result.attempt}});
    }
  }
  co_return result;
}

Task<ActionWriter::Result> ActionWriter::send(Change change) {
  Result result;
  result.attempt = change.attempt;
  static_cast<runtime::WriteResult&>(result) =
      co_await context_.cluster.writer.write(std::move(change.write));
  // When the outcome is unknown there is nothing to wait for; the guard then stops a second write.
  if (result.done() && change.table != nullptr &&
      api::decodeMeta(result.object()).resourceVersion != change.replaces) {
    change.made = context_.clock.now();
    unseen_.push_back(std::move(change));
  }
  co_return result;
}

// Each write was guarded, so any version but the one that it replaced is its own or a later one.
bool ActionWriter::cachesCaughtUp() {
  std::erase_if(unseen_, [&](const Change& change) {
    return change.cachedVersion() != change.replaces ||
           (change.replaces.empty() && context_.clock.now() - change.made > kTimeToSeeCreation);
  });
  // A table that cannot be read is not acted on anyway, and that has to be reported.
  return std::ranges::none_of(unseen_,
                              [](const Change& change) { return change.table->readable(); });
}

}  // namespace ccmigrate::reconcilers
