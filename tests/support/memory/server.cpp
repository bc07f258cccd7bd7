#include "tests/support/memory/server.h"

#include <fmt/core.h>

#include "controller/api/meta.h"
#include "tests/support/objects.h"

namespace ccmigrate::testing {
namespace {

void copyMember(JsonRef to, JsonView from, std::string_view key) {
  from[key].exists() ? to.set(key, from[key]) : to.erase(key);
}

std::string keyOf(const Target& target) { return target.ns + "/" + target.name; }

}  // namespace

Api::Reply statusReply(int code, std::string_view message) {
  return {code, Json::object({{"kind", "Status"}, {"code", code}, {"message", message}}).dump()};
}

Api::Reply MemoryServer::call(Call call) {
  Target target = Target::parse(call.path);
  if (const auto refusal = refusals.find(target.resource); refusal != refusals.end()) {
    return statusReply(refusal->second, fmt::format("{} is refused", target.resource));
  }
  if (call.method == "GET" && target.name.empty()) return list(target);
  if (call.method == "POST" && target.name.empty()) {
    Json object = Json::parse(std::move(call.body));
    target.name = object["metadata"]["name"].text();
    return insert(target, std::move(object));
  }

  const auto found = objects_[target.resource].find(keyOf(target));
  if (found == objects_[target.resource].end()) return statusReply(404, call.path + " not found");
  const std::shared_ptr<const Json> current = found->second;
  if (call.method == "GET") return {200, current->dump()};
  if (target.subresource == "eviction") return evict(target, *current, Json::parse(call.body));
  if (call.method == "DELETE") return erase(target, *current);
  if (call.method == "PUT") return update(target, *current, Json::parse(std::move(call.body)));
  if (call.contentType != "application/merge-patch+json") return statusReply(415, call.contentType);
  Json wanted = JsonView(*current);
  merge(wanted, Json::parse(std::move(call.body)));
  return update(target, *current, wanted);
}

Api::Reply MemoryServer::list(const Target& target) {
  const auto limit = parseInteger(lookUp(target.query, "limit"));
  // A token is "VERSION,KEY". Later pages are newer than VERSION; a watch from it repeats the rest.
  const auto token = split(lookUp(target.query, "continue"), ',');
  const std::string version(token.empty() ? std::to_string(history_.size()) : token[0]);
  if (!token.empty() && std::stoul(version) < compactedTo) return statusReply(410, "token expired");
  const auto& all = objects_[target.resource];
  Strings items;
  auto next = token.empty() ? all.begin() : all.lower_bound(std::string(token[1]));
  for (; next != all.end() && std::ssize(items) != limit; ++next) {
    if (target.selects(*next->second)) items.push_back(next->second->dump());
  }
  return {
      200,
      fmt::format(
          R"({{"kind":"List","metadata":{{"resourceVersion":"{}","continue":"{}"}},"items":[{}]}})",
          version, next == all.end() ? "" : version + "," + next->first, join(items, ","))};
}

Api::Reply MemoryServer::insert(const Target& target, Json object) {
  if (objects_[target.resource].contains(keyOf(target))) return statusReply(409, "already exists");
  JsonRef meta = object.child("metadata");
  if (!target.ns.empty()) meta.set("namespace", target.ns);
  meta.set("uid", fmt::format("uid-{}", history_.size() + 1));
  meta.set("creationTimestamp", formatTime(clock_.wallNow()));
  meta.set("generation", 1);
  return {201, store(target, std::move(object)).body};
}

Api::Reply MemoryServer::update(const Target& target, const Json& current, const Json& wanted) {
  const JsonView meta = current["metadata"];
  for (const auto* guard : {"resourceVersion", "uid"}) {
    const JsonView given = wanted["metadata"][guard];
    if (given.exists() && given != meta[guard])
      return statusReply(409, "the object has been modified");
  }
  const bool statusOnly = !target.subresource.empty();
  Json next = statusOnly ? current : wanted;
  copyMember(next, statusOnly ? wanted : current, "status");
  for (const auto* kept : {"namespace", "uid", "creationTimestamp", "deletionTimestamp",
                           "generation", "resourceVersion"}) {
    copyMember(next.child("metadata"), meta, kept);
  }
  if (next == current) return {200, current.dump()};
  if (next["spec"] != current["spec"]) {
    next.child("metadata").set("generation", meta["generation"].integer().value_or(0) + 1);
  }
  const bool released =
      meta["deletionTimestamp"].exists() && next["metadata"]["finalizers"].size() == 0;
  return store(target, std::move(next), released);
}

Api::Reply MemoryServer::erase(const Target& target, const Json& current) {
  Json next = current;
  if (current["metadata"]["finalizers"].size() == 0) return store(target, std::move(next), true);
  if (current["metadata"]["deletionTimestamp"].exists()) return {200, current.dump()};
  next.child("metadata").set("deletionTimestamp", formatTime(clock_.wallNow()));
  return store(target, std::move(next));
}

// The pod is gone at once. A ready one takes a disruption from each budget that selects it.
Api::Reply MemoryServer::evict(const Target& target, const Json& pod, const Json& eviction) {
  const JsonView uid = eviction["deleteOptions"]["preconditions"]["uid"];
  if (uid.exists() && uid != pod["metadata"]["uid"]) return statusReply(409, "another pod's uid");
  const bool ready =
      statusOf(api::decodeConditions(pod["status"]["conditions"]), "Ready") == api::Truth::True;
  Target at{.resource = "poddisruptionbudgets.policy", .ns = target.ns};
  const auto budgets = objects_[at.resource];
  for (const auto& [key, stored] : budgets) {
    Json budget = *stored;
    const auto selector = api::decodeSelector(budget["spec"]["selector"]);
    if (!ready || !at.selects(budget) || !selector.matches(pod["metadata"]["labels"].stringMap())) {
      continue;
    }
    const int64_t allowed = budget["status"]["disruptionsAllowed"].integer().value_or(0);
    if (allowed == 0) return statusReply(429, "it would violate the pod's disruption budget");
    budget.child("status").set("disruptionsAllowed", allowed - 1);
    at.name = budget["metadata"]["name"].text();
    store(at, std::move(budget));
  }
  erase(target, pod);
  return statusReply(201, "evicted");
}

Api::Reply MemoryServer::store(const Target& target, Json object, bool deleted) {
  object.child("metadata").set("resourceVersion", std::to_string(history_.size() + 1));
  Reply reply{200, object.dump()};
  auto& slot = objects_[target.resource][keyOf(target)];
  Change change{target.resource, slot,
                deleted ? nullptr : std::make_shared<Json>(std::move(object))};
  slot = change.after;
  if (deleted) objects_[target.resource].erase(keyOf(target));
  history_.push_back(change);
  changed_[target.resource].notify();
  if (onChange) onChange(change);
  return reply;
}

}  // namespace ccmigrate::testing
