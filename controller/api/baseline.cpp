#include "controller/api/baseline.h"

#include "controller/base/error.h"
#include "controller/base/json.h"

namespace ccmigrate::api {
namespace {

// A node is "name": "address flag flag", which keeps a large cluster small and still reads well.
constexpr std::string_view kNotReady = "not-ready";
constexpr std::string_view kNoNetwork = "no-network";
constexpr std::string_view kMachine = "machine";
constexpr std::string_view kAwaitsCertificate = "awaits-certificate";

std::string encodeNode(const Baseline::Node& node) {
  Strings words{node.address};
  if (!node.ready) words.emplace_back(kNotReady);
  if (node.networkUnavailable) words.emplace_back(kNoNetwork);
  if (node.hasMachine) words.emplace_back(kMachine);
  if (node.awaitsCertificate) words.emplace_back(kAwaitsCertificate);
  return join(words, " ");
}

Baseline::Node decodeNode(std::string_view text) {
  const auto words = split(text, ' ');
  return {.address = std::string(text.substr(0, text.find(' '))),
          .ready = !contains(words, kNotReady),
          .networkUnavailable = contains(words, kNoNetwork),
          .hasMachine = contains(words, kMachine),
          .awaitsCertificate = contains(words, kAwaitsCertificate)};
}

std::string encodeBaseline(const Baseline& baseline) {
  Json nodes = Json::object();
  for (const auto& [name, node] : baseline.nodes) nodes.addMember(name).assign(encodeNode(node));
  Json operators = Json::object();
  for (const auto& [name, state] : baseline.operators) {
    operators.set(name,
                  Json::object({{"available", state.available}, {"degraded", state.degraded}}));
  }
  return Json::object({{"nodes", std::move(nodes)},
                       {"loadBalancers", baseline.loadBalancers},
                       {"operators", std::move(operators)}})
      .dump();
}

Baseline decodeBaseline(JsonView text) {
  const Json json = Json::parse(text.string());
  Baseline baseline{.loadBalancers = json["loadBalancers"].stringMap()};
  for (const auto& [name, node] : json["nodes"].members()) {
    baseline.nodes.emplace(name, decodeNode(node.text()));
  }
  for (const auto& [name, state] : json["operators"].members()) {
    baseline.operators[std::string(name)] = {state["available"].boolean().value_or(true),
                                             state["degraded"].boolean().value_or(false)};
  }
  return baseline;
}

}  // namespace

void decode(JsonView json, BaselineRecord& record) {
  const JsonView data = json["data"];
  try {
    record.before = decodeBaseline(data["before.json"]);
    record.routes = decodeRouteBaseline(Json::parse(data["routes.json"].string()));
    if (data["after.json"].exists()) record.after = decodeBaseline(data["after.json"]);
    record.taken = decodeTime(data["taken"]);
  } catch (const Error&) {
    // A spoilt record must stay visible, with its resourceVersion, so that it can be replaced.
    record = {.meta = record.meta};
  }
}

Json encode(const BaselineRecord& record) {
  return Json::object(
      {{"taken", formatTime(record.taken)},
       {"before.json", encodeBaseline(record.before)},
       {"routes.json", encode(record.routes).dump()},
       {"after.json", record.after ? Json(encodeBaseline(*record.after)) : Json()}});
}

}  // namespace ccmigrate::api
