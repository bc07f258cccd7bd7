#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "controller/api/meta.h"
#include "controller/api/probe.h"

namespace ccmigrate {
class Json;
}

// What is probed, and what the probes have shown.
namespace ccmigrate::api {

// Discovery takes the objects that have this label set to "true", unless told otherwise.
inline constexpr std::string_view kProbeLabel = "ccmigrate.io/probe";
inline constexpr size_t kMostUserProbes = 100;
inline constexpr Duration kShortestProbeInterval = 100ms;

// A URL that the administrator wants watched.
struct UserProbe {
  // https://, http:// or tcp://HOST:PORT.
  std::string url;
  // For messages and metrics. The default is the URL without its query.
  std::string name;
  std::string caBundle;
  bool insecureSkipVerify = false;
  // 0 takes any 2xx, after redirects.
  int status = 0;
  std::string bodyContains;
  Duration timeout = 5s;

  bool operator==(const UserProbe&) const = default;
};

// Healthy while the query returns at least one sample, and none that is 0.
struct PrometheusQuery {
  // Of the server, without /api/v1.
  std::string url;
  std::string query;
  std::string caBundle;

  bool operator==(const PrometheusQuery&) const = default;
};

struct HealthSpec {
  Duration interval = 1s;
  int failureThreshold = 3;
  std::vector<UserProbe> probes;
  // Chooses Routes, Ingresses, HTTPRoutes and LoadBalancer Services.
  LabelSelector selector{{{std::string(kProbeLabel), LabelSelector::Operator::In, {"true"}}}};
  std::optional<PrometheusQuery> prometheus;

  bool operator==(const HealthSpec&) const = default;
};

// A route that discovery has found.
struct RouteTarget {
  enum class Kind { Console, OAuth, Canary, Selected };

  Kind kind = Kind::Selected;
  // "console", or "ingress/shop/web".
  std::string name;
  std::string url;
  // For a Selected route: the routers and load balancers that its host may resolve to.
  Strings allowedHosts;

  bool operator==(const RouteTarget&) const = default;
};

struct LeftOutRoute {
  std::string name;
  std::string cause;

  bool operator==(const LeftOutRoute&) const = default;
};

// Enough to probe the cluster's routes without its API, which can fail together with them. The
// administrator's probes are not here: they follow the spec, so that a wrong one can be corrected.
struct RouteBaseline {
  std::vector<RouteTarget> targets;
  // The PEM certificates that the cluster's routers are trusted by.
  std::string caBundle;
  std::vector<LeftOutRoute> leftOut;

  bool operator==(const RouteBaseline&) const = default;
};

// One thing to probe, over and over.
struct HealthCheck {
  enum class Origin { Platform, User, Query, Selected };

  // Unique among the checks.
  std::string name;
  Origin origin = Origin::User;
  Probe probe;

  bool operator==(const HealthCheck&) const = default;
};

// What the probes of one check have shown since this process began them.
struct RouteEvidence {
  struct Span {
    Instant started;
    Instant ended;
  };

  std::string name;
  HealthCheck::Origin origin = HealthCheck::Origin::User;
  // Without its query.
  std::string url;
  Duration timeout = 5s;

  // The last probe that has ended.
  std::optional<Span> last;
  // When the probe that has not ended yet started.
  std::optional<Instant> unansweredSince;
  // When the first probe of an unbroken run of healthy ones started.
  std::optional<Instant> healthySince;
  int failuresInARow = 0;
  // When the latest failed probe ended, and why it failed: "status 503 Service Unavailable".
  std::optional<Instant> failedAt;
  std::string cause;
};

// What is missing takes its default. Throws Error, naming the field, on a value that is wrong.
HealthSpec decodeHealthSpec(JsonView health);
// Throws Error, naming the field. decodeHealthSpec() calls it; a spec built from flags needs it.
void validate(const HealthSpec& spec);
// Leaves out what has its default.
Json encode(const HealthSpec& spec);

// A query can hold a token, so this is the form for messages and metrics.
std::string_view withoutQuery(std::string_view url);

RouteBaseline decodeRouteBaseline(JsonView routes);
Json encode(const RouteBaseline& baseline);

// Why the body of Prometheus's answer to a PrometheusQuery is not healthy. Empty when it is.
std::string faultInQueryAnswer(std::string body);

}  // namespace ccmigrate::api
