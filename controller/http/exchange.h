#pragma once

#include "controller/http/pool.h"
#include "controller/http/tls.h"
#include "controller/http/transport.h"

namespace ccmigrate::http {

// A body that is gathered whole. One that goes to Request::onBody has no limit.
inline constexpr size_t kMostResponseBytes = size_t{256} * 1024 * 1024;

// No connection could be made.
class UnreachableError : public TransportError {
 public:
  UnreachableError(const std::string& message, const NetworkError& cause);

  Fault fault;
  // When it was the server's TLS handshake that failed.
  std::optional<HandshakeError::Cause> handshake;
};

// One request and its response, on a connection of `pool`. When a reused connection turns out dead
// it takes another, but only for a read or a request that provably did not arrive.
// Throws TransportError.
Task<Response> exchange(Pool& pool, const Endpoint& endpoint, const Request& request);

}  // namespace ccmigrate::http
