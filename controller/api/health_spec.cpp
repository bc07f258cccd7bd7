#include <algorithm>

#include <boost/url/parse.hpp>
#include <boost/url/url_view.hpp>

#include "controller/api/health.h"
#include "controller/api/selector.h"
#include "controller/base/error.h"
#include "controller/base/json.h"

namespace ccmigrate::api {
namespace {

constexpr size_t kMostUrlBytes = 2048;
constexpr Duration kLongestTimeout = 1min;

std::string probeField(size_t index) { return fmt::format("health.probes[{}]", index); }

Duration decodeDuration(JsonView value, std::string_view field, Duration fallback) {
  if (!value.exists()) return fallback;
  if (const auto duration = parseDuration(value.text())) return *duration;
  throw Error("{}: {} is not a duration; write one such as 5s", field, shorten(value.dump(), 40));
}

int decodeNumber(JsonView value, std::string_view field, int fallback) {
  if (!value.exists()) return fallback;
  const auto number = value.integer();
  if (number && *number == static_cast<int>(*number)) return static_cast<int>(*number);
  throw Error("{}: {} is not a whole number", field, shorten(value.dump(), 40));
}

UserProbe decodeProbe(JsonView item, const std::string& field) {
  return {.url = std::string(trim(item["url"].text())),
          .name = item["name"].string(),
          .caBundle = item["caBundle"].string(),
          .insecureSkipVerify = item["insecureSkipVerify"].boolean().value_or(false),
          .status = decodeNumber(item["status"], field + ".status", 0),
          .bodyContains = item["bodyContains"].string(),
          .timeout = decodeDuration(item["timeout"], field + ".timeout", UserProbe().timeout)};
}

void validateUrl(const std::string& text, const std::string& field, const Strings& schemes) {
  if (text.size() > kMostUrlBytes) throw Error("{} is over {} bytes long", field, kMostUrlBytes);
  const auto url = boost::urls::parse_uri(text);
  if (url && url->has_userinfo()) {
    throw Error(
        "{} holds a user name or password, and probes carry no credentials; use a URL "
        "that needs none",
        field);
  }
  // What cannot be parsed may still hold a password.
  const std::string shown =
      text.find('@') == std::string::npos ? fmt::format("\"{}\"", withoutQuery(text)) : "it";
  if (!url || url->encoded_host().empty() || !contains(schemes, lowerCase(url->scheme()))) {
    throw Error("{}: {} is not a URL such as https://HOST/PATH; the schemes are {}", field, shown,
                join(schemes));
  }
  if ((url->has_port() || lowerCase(url->scheme()) == "tcp") && url->port_number() == 0) {
    throw Error("{}: {} needs a port from 1 to 65535", field, shown);
  }
}

void validateTrust(const std::string& bundle, const std::string& field) {
  if (bundle.find("PRIVATE KEY-----") != std::string::npos) {
    throw Error("{}.caBundle holds a private key; give the certificates alone", field);
  }
  if (!bundle.empty() && bundle.find("-----BEGIN CERTIFICATE-----") == std::string::npos) {
    throw Error("{}.caBundle holds no certificate; give PEM text, not base64 or a path", field);
  }
}

void validateProbe(const UserProbe& probe, const std::string& field) {
  validateUrl(probe.url, field + ".url", {"https", "http", "tcp"});
  validateTrust(probe.caBundle, field);
  if (probe.status != 0 && (probe.status < 100 || probe.status > 599)) {
    throw Error("{}.status: {} is no HTTP status", field, probe.status);
  }
  if (probe.timeout < 1ms || probe.timeout > kLongestTimeout) {
    throw Error("{}.timeout must be from 1ms to {}", field, formatDuration(kLongestTimeout));
  }
}

void validateQuery(const PrometheusQuery& query) {
  validateUrl(query.url, "health.prometheus.url", {"https", "http"});
  validateTrust(query.caBundle, "health.prometheus");
  if (withoutQuery(query.url) != query.url) {
    throw Error("health.prometheus.url must name the server alone, with nothing after a ? or #");
  }
  if (trim(query.query).empty()) throw Error("health.prometheus.query is missing");
}

void setIfAny(Json& object, std::string_view key, const std::string& text) {
  if (!text.empty()) object.set(key, text);
}

Json encodeProbe(const UserProbe& probe) {
  Json item = Json::object({{"url", probe.url}});
  setIfAny(item, "name", probe.name);
  setIfAny(item, "caBundle", probe.caBundle);
  setIfAny(item, "bodyContains", probe.bodyContains);
  if (probe.insecureSkipVerify) item.set("insecureSkipVerify", true);
  if (probe.status != 0) item.set("status", probe.status);
  if (probe.timeout != UserProbe().timeout) item.set("timeout", formatDuration(probe.timeout));
  return item;
}

}  // namespace

HealthSpec decodeHealthSpec(JsonView health) {
  HealthSpec spec;
  spec.interval = decodeDuration(health["interval"], "health.interval", spec.interval);
  spec.failureThreshold =
      decodeNumber(health["failureThreshold"], "health.failureThreshold", spec.failureThreshold);
  for (const JsonView item : health["probes"].items()) {
    spec.probes.push_back(decodeProbe(item, probeField(spec.probes.size())));
  }
  if (health["selector"].exists()) spec.selector = decodeSelector(health["selector"]);
  if (const JsonView query = health["prometheus"]; query.exists()) {
    spec.prometheus = PrometheusQuery{std::string(trim(query["url"].text())),
                                      query["query"].string(), query["caBundle"].string()};
  }
  validate(spec);
  return spec;
}

void validate(const HealthSpec& spec) {
  if (spec.interval < kShortestProbeInterval || spec.interval > 1h) {
    throw Error("health.interval must be from {} to 1h", formatDuration(kShortestProbeInterval));
  }
  if (spec.failureThreshold < 1) throw Error("health.failureThreshold must be at least 1");
  if (spec.probes.size() > kMostUserProbes) {
    throw Error(
        "health.probes has {} entries, and the limit is {}; choose more routes by "
        "health.selector",
        spec.probes.size(), kMostUserProbes);
  }
  for (size_t i = 0; i < spec.probes.size(); ++i) validateProbe(spec.probes[i], probeField(i));
  validate(spec.selector);
  if (spec.prometheus) validateQuery(*spec.prometheus);
}

Json encode(const HealthSpec& spec) {
  const HealthSpec defaults;
  Json health = Json::object();
  if (spec.interval != defaults.interval) health.set("interval", formatDuration(spec.interval));
  if (spec.failureThreshold != defaults.failureThreshold) {
    health.set("failureThreshold", spec.failureThreshold);
  }
  for (const UserProbe& probe : spec.probes) health.child("probes").push(encodeProbe(probe));
  if (spec.selector != defaults.selector) health.set("selector", encode(spec.selector));
  if (spec.prometheus) {
    Json query = Json::object({{"url", spec.prometheus->url}, {"query", spec.prometheus->query}});
    setIfAny(query, "caBundle", spec.prometheus->caBundle);
    health.set("prometheus", query);
  }
  return health;
}

}  // namespace ccmigrate::api
