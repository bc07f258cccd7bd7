#include "controller/api/health.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "controller/base/error.h"
#include "controller/base/json.h"

namespace ccmigrate::api {
namespace {

// In the order of RouteTarget::Kind. Selected, the commonest, is stored as no kind at all.
constexpr std::array<std::string_view, 3> kKindNames{"Console", "OAuth", "Canary"};

RouteTarget::Kind decodeKind(std::string_view name) {
  return static_cast<RouteTarget::Kind>(std::ranges::find(kKindNames, name) - kKindNames.begin());
}

size_t indexAdding(std::vector<Strings>& lists, const Strings& list) {
  const auto index = static_cast<size_t>(std::ranges::find(lists, list) - lists.begin());
  if (index == lists.size()) lists.push_back(list);
  return index;
}

// A sample is [time, "value"].
bool isTrue(JsonView sample) {
  const double value = std::strtod(sample.at(1).string().c_str(), nullptr);
  return value != 0 && !std::isnan(value);
}

std::string faultInResult(JsonView data) {
  const JsonView result = data["result"];
  const std::string_view type = data["resultType"].text();
  if (type == "scalar") return isTrue(result) ? "" : "the query returned 0";
  if (type != "vector") return "the query must return an instant vector or a scalar";
  if (result.size() == 0) return "the query returned no sample";
  for (const JsonView series : result.items()) {
    if (!isTrue(series["value"])) {
      return fmt::format("the query returned {} for {}", series["value"].at(1).text(),
                         series["metric"].dump());
    }
  }
  return "";
}

}  // namespace

std::string_view withoutQuery(std::string_view url) {
  return url.substr(0, url.find_first_of("?#"));
}

RouteBaseline decodeRouteBaseline(JsonView routes) {
  RouteBaseline baseline{.caBundle = routes["caBundle"].string()};
  for (const JsonView item : routes["targets"].items()) {
    RouteTarget target{decodeKind(item["kind"].text()), item["name"].string(),
                       item["url"].string()};
    if (const auto via = item["via"].integer()) {
      target.allowedHosts = routes["frontDoors"].at(static_cast<size_t>(*via)).strings();
    }
    baseline.targets.push_back(std::move(target));
  }
  for (const JsonView item : routes["leftOut"].items()) {
    baseline.leftOut.push_back({item["name"].string(), item["cause"].string()});
  }
  return baseline;
}

Json encode(const RouteBaseline& baseline) {
  Json routes = Json::object();
  // A thousand routes share a handful of routers, so each list of them is stored once.
  std::vector<Strings> frontDoors;
  for (const RouteTarget& target : baseline.targets) {
    Json item = Json::object({{"name", target.name}, {"url", target.url}});
    if (target.kind != RouteTarget::Kind::Selected) {
      item.set("kind", kKindNames.at(static_cast<size_t>(target.kind)));
    }
    if (!target.allowedHosts.empty()) item.set("via", indexAdding(frontDoors, target.allowedHosts));
    routes.child("targets").push(item);
  }
  for (const Strings& hosts : frontDoors) routes.child("frontDoors").push(hosts);
  if (!baseline.caBundle.empty()) routes.set("caBundle", baseline.caBundle);
  for (const auto& [name, cause] : baseline.leftOut) {
    routes.child("leftOut").push(Json::object({{"name", name}, {"cause", cause}}));
  }
  return routes;
}

std::string faultInQueryAnswer(std::string body) {
  const bool looksRight = body.starts_with(R"({"status":)");
  try {
    const Json answer = Json::parse(std::move(body));
    if (answer["status"].text() == "success") return faultInResult(answer["data"]);
    if (answer["error"].isString()) return "Prometheus says: " + answer["error"].string();
  } catch (const Error&) {
    if (looksRight) return "the answer is too long; aggregate the query, with min() say";
  }
  return "the answer is not from Prometheus's query API";
}

}  // namespace ccmigrate::api
