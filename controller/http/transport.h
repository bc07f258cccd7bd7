#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "controller/base/error.h"
#include "controller/base/task.h"
#include "controller/base/time.h"

namespace ccmigrate::http {

struct Request {
  std::string method = "GET";
  // The path and query, escaped.
  std::string target;
  std::string body;
  std::string contentType = "application/json";
  std::string accept = "application/json";
  // For the whole exchange, from asking for a connection to the last byte.
  Duration timeout = 30s;
  // Asked once a connection is in hand, just before the first byte is sent. False sends nothing.
  std::function<bool()> mayProceed;
  // Takes the body of a 2xx response piece by piece, in place of Response::body. Its first call,
  // with an empty piece, says that the header has arrived. What it throws ends the exchange and
  // comes out of send().
  std::function<void(std::string_view)> onBody;
  // Takes the PEM certificates that the server shows now, for which a new connection is made.
  std::function<void(std::string)> onCertificates;
};

struct Response {
  int status = 0;
  std::string body;
  std::optional<Duration> retryAfter;
  // What the server accepts but advises against.
  std::vector<std::string> warnings;

  [[nodiscard]] bool ok() const { return status >= 200 && status < 300; }
};

// No whole response came.
class TransportError : public Error {
 public:
  enum class Delivery { NotSent, MaybeSent };

  TransportError(const std::string& message, Delivery delivered)
      : Error(message), delivery(delivered) {}

  Delivery delivery;
};

// The way to one server, with its credentials. A simulation supplies its own.
class Transport {
 public:
  virtual ~Transport() = default;
  // Any status is a Response. Throws TransportError. May be called many times at once.
  virtual Task<Response> send(Request request) = 0;
};

}  // namespace ccmigrate::http
