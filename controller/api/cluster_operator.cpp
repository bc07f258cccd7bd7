#include "controller/api/cluster_operator.h"

#include "controller/base/json.h"

namespace ccmigrate::api {

void decode(JsonView json, OwnClusterOperator& own) {
  for (const auto id : split(json["metadata"]["annotations"][kAcceptAnnotation].text(), ',')) {
    if (!trim(id).empty()) own.accepted.emplace_back(trim(id));
  }
  const JsonView status = json["status"];
  own.status.conditions = decodeConditions(status["conditions"]);
  for (const JsonView item : status["versions"].items()) {
    if (item["name"].text() == "operator") own.status.version = item["version"].text();
  }
  for (const JsonView item : status["relatedObjects"].items()) {
    own.status.related.push_back({item["group"].string(), item["resource"].string(),
                                  item["namespace"].string(), item["name"].string()});
  }
}

Json encode(const OwnClusterOperator::Status& status) {
  Json conditions = Json::array();
  for (const Condition& condition : status.conditions) {
    conditions.push(Json::object({{"type", condition.type},
                                  {"status", nameOf(condition.status)},
                                  {"reason", condition.reason},
                                  {"message", condition.message},
                                  {"lastTransitionTime", formatTime(condition.since)}}));
  }
  Json related = Json::array();
  for (const auto& [group, resource, ns, name] : status.related) {
    Json item = Json::object({{"group", group}, {"resource", resource}, {"name", name}});
    if (!ns.empty()) item.set("namespace", ns);
    related.push(item);
  }
  const Json version = Json::object({{"name", "operator"}, {"version", status.version}});
  return Json::object({{"conditions", conditions},
                       {"versions", Json::array({version})},
                       {"relatedObjects", related}});
}

}  // namespace ccmigrate::api
