#pragma once

#include <optional>
#include <string>

#include "controller/base/clock.h"
#include "controller/base/json.h"
#include "controller/http/transport.h"

namespace ccmigrate::metrics {
class Registry;
struct ApiMetrics;
}  // namespace ccmigrate::metrics

namespace ccmigrate::kube {

// The API server answered, and said no.
class ApiError : public Error {
 public:
  ApiError(const std::string& message, int code) : Error(message), status(code) {}

  int status;
};

// The message of the Status in a refusal, else the HTTP status and the start of the body.
std::string refusalOf(const http::Response& response);

// Requests to one API server. Changes go through runtime::Writer.
class Client {
 public:
  Client(http::Transport& transport, Clock& clock, metrics::Registry& registry);
  ~Client();

  // Asks again while the server says Retry-After. Throws http::TransportError.
  Task<http::Response> send(http::Request request);
  // Nothing on 404. Throws ApiError or http::TransportError.
  Task<std::optional<Json>> get(std::string target);

 private:
  http::Transport& transport_;
  Clock& clock_;
  std::unique_ptr<metrics::ApiMetrics> metrics_;
};

}  // namespace ccmigrate::kube
