#include "controller/kube/client.h"

#include "metrics/runtime_metrics.h"

namespace ccmigrate::kube {
namespace {

// As in client-go.
constexpr int kMostRetries = 10;
constexpr Duration kLongestRetryAfter = 1min;
constexpr size_t kBodyBytesShown = 200;

// A 429 was turned away before it did anything; a write that got a 5xx may have been made.
bool maySendAgain(const http::Request& request, const http::Response& response) {
  return response.retryAfter && *response.retryAfter <= kLongestRetryAfter &&
         (response.status == 429 || (response.status >= 500 && request.method == "GET"));
}

std::string statusMessage(const std::string& body) {
  try {
    return Json::parse(body)["message"].string();
  } catch (const Error&) {
    return {};  // a load balancer's page, say
  }
}

}  // namespace

std::string refusalOf(const http::Response& response) {
  if (response.status == 401) {
    return "the API server does not accept the credentials (401 Unauthorized); log in again, or "
           "use another kubeconfig";
  }
  std::string message = statusMessage(response.body);
  if (!message.empty()) return message;
  return fmt::format("HTTP {} {}", response.status, shorten(trim(response.body), kBodyBytesShown));
}

Client::Client(http::Transport& transport, Clock& clock, metrics::Registry& registry)
    : transport_(transport),
      clock_(clock),
      metrics_(std::make_unique<metrics::ApiMetrics>(registry)) {}

Client::~Client() = default;

Task<http::Response> Client::send(http::Request request) {
  for (int retries = 0;; ++retries) {
    const Instant start = clock_.now();
    http::Response response;
    try {
      response = co_await transport_.send(request);
    } catch (const http::TransportError&) {
      metrics_->requests.Add({{"method", request.method}, {"code", "error"}}).Increment();
      throw;
    }
    metrics_->requests.Add({{"method", request.method}, {"code", std::to_string(response.status)}})
        .Increment();
    if (!request.onBody) {
      metrics_->duration.Add({{"method", request.method}}, metrics::latencyBuckets())
          .Observe(toSeconds(clock_.now() - start));
    }
    if (retries == kMostRetries || !maySendAgain(request, response)) co_return response;
    co_await clock_.sleep(*response.retryAfter);
  }
}

Task<std::optional<Json>> Client::get(std::string target) {
  http::Request request{.target = target};
  http::Response response = co_await send(std::move(request));
  if (response.status == 404) co_return std::nullopt;
  if (!response.ok()) {
    throw ApiError(fmt::format("cannot read {}: {}", target, refusalOf(response)), response.status);
  }
  co_return Json::parse(std::move(response.body), Json::TooDeep::ReadAsNull);
}

}  // namespace ccmigrate::kube
