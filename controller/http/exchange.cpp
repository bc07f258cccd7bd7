#include "controller/http/exchange.h"

#include <iomanip>
#include <sstream>

#include "controller/http/connection.h"
#include "controller/http/message.h"

namespace ccmigrate::http {
namespace {

using Delivery = TransportError::Delivery;

// Of a refusal, which is all that a request with onBody gathers.
constexpr size_t kMostRefusalBytes = size_t{4} * 1024 * 1024;
constexpr int64_t kLongestRetryAfterSeconds = 3600;

std::string serialize(const Endpoint& endpoint, const Request& request) {
  std::string bytes = requestStart(request.method, endpoint.server.target + request.target,
                                   endpoint.server.authority());
  bytes += endpoint.headers;
  bytes += headerLine("Accept", request.accept);
  if (!request.body.empty()) bytes += headerLine("Content-Type", request.contentType);
  if (request.method != "GET") {
    bytes += headerLine("Content-Length", std::to_string(request.body.size()));
  }
  bytes += "\r\n";
  bytes += request.body;
  return bytes;
}

std::optional<Duration> retryAfterOf(const Head& head) {
  const auto seconds = parseInteger(lookUp(head.fields, "retry-after"));
  if (!seconds || *seconds < 0) return std::nullopt;
  return std::chrono::seconds(std::min(*seconds, kLongestRetryAfterSeconds));
}

// Kubernetes sends each as `299 - "text"`. Other codes are a cache's.
Strings warningsOf(const Head& head) {
  Strings warnings;
  for (const std::string_view line : split(lookUp(head.fields, "warning"), '\n')) {
    if (!line.starts_with("299 ")) continue;
    std::string skipped;
    std::istringstream(std::string(line)) >> skipped >> skipped >>
        std::quoted(warnings.emplace_back());
  }
  return warnings;
}

// The request's fate on one connection.
struct Attempt {
  Attempt(Connection& connection, const Request& asked)
      : request(asked), reader(connection, MessageReader::Kind::Response) {}

  Task<void> run(Connection& connection, std::string_view bytes) {
    // Here and no earlier, so that nothing can run between the answer and the first byte.
    if (request.mayProceed && !request.mayProceed()) {
      throw TransportError("the request was withheld", Delivery::NotSent);
    }
    co_await connection.write(bytes);
    written = true;
    const Head head = co_await reader.readHead();
    response.status = head.status;
    response.retryAfter = retryAfterOf(head);
    response.warnings = warningsOf(head);
    if (streaming()) request.onBody({});
    MessageReader::OnPiece onPiece = std::bind_front(&Attempt::takePiece, this);
    co_await reader.readBody(std::move(onPiece));
  }

  [[nodiscard]] bool streaming() const { return request.onBody && response.ok(); }

  bool takePiece(std::string_view piece) {
    if (streaming()) {
      request.onBody(piece);
      return true;
    }
    const size_t limit = response.ok() ? kMostResponseBytes : kMostRefusalBytes;
    if (response.body.size() + piece.size() > limit) {
      throw NetworkError(Fault::Body, fmt::format("the answer is over {} MiB", limit >> 20));
    }
    response.body += piece;
    return true;
  }

  const Request& request;
  MessageReader reader;
  Response response;
  bool written = false;
};

TransportError failure(const Endpoint& endpoint, std::string_view cause, Delivery delivery) {
  return {fmt::format("{} the API server {}: {}",
                      delivery == Delivery::NotSent ? "cannot reach" : "no whole answer from",
                      endpoint.server.origin(), cause),
          delivery};
}

}  // namespace

UnreachableError::UnreachableError(const std::string& message, const NetworkError& cause)
    : TransportError(message, Delivery::NotSent), fault(cause.fault) {
  if (const auto* tls = dynamic_cast<const HandshakeError*>(&cause)) handshake = tls->cause;
}

Task<Response> exchange(Pool& pool, const Endpoint& endpoint, const Request& request) {
  SystemClock clock;
  const Instant deadline = clock.now() + request.timeout;
  std::string bytes;
  while (true) {
    Pool::Loan loan;
    try {
      if (bytes.empty()) bytes = serialize(endpoint, request);
      loan = co_await pool.borrow(endpoint, deadline, request.onCertificates != nullptr);
    } catch (const NetworkError& error) {
      throw UnreachableError(failure(endpoint, error.what(), Delivery::NotSent).what(), error);
    } catch (const Error& error) {
      throw failure(endpoint, error.what(), Delivery::NotSent);
    }

    if (request.onCertificates)
      request.onCertificates(toPem(loan.connection->serverCertificates()));

    if (request.onBody) pool.noteStream(endpoint, loan);
    Attempt attempt(*loan.connection, request);
    try {
      const bool ended =
          co_await clock.within(deadline - clock.now(), attempt.run(*loan.connection, bytes));
      if (!ended) {
        // Whatever silenced this connection has probably silenced its idle siblings.
        pool.closeIdle();
        throw failure(endpoint, "timeout after " + formatDuration(request.timeout),
                      Delivery::MaybeSent);
      }
      if (attempt.reader.reusable()) pool.giveBack(std::move(loan));
      co_return std::move(attempt.response);
    } catch (const NetworkError& error) {
      const bool answered = attempt.reader.begun();
      const bool lost = !answered && (!attempt.written || loan.connection->closedBeforeDelivery());
      if (!loan.reused || answered || !(lost || request.method == "GET")) {
        throw failure(endpoint, error.what(), lost ? Delivery::NotSent : Delivery::MaybeSent);
      }
      pool.closeIdle();
    }
  }
}

}  // namespace ccmigrate::http
