#pragma once

#include <memory>
#include <optional>
#include <string>

#include "controller/base/certificate.h"
#include "controller/http/network_error.h"

struct ssl_session_st;

namespace ccmigrate::http {

// What one side of a TLS connection trusts and presents. It must outlive its connections.
class TlsContext {
 public:
  struct Options {
    // PEM.
    std::string caBundle;
    // Beside the bundle. They cost 30 ms and 1.4 MiB, so they are loaded only once it has failed.
    bool systemRoots = false;
    bool verify = true;
    // PEM.
    std::string certificate;
    std::string key;
    // Spares later connections the signatures. Only for a context that talks to one server.
    bool resumeSessions = false;

    bool operator==(const Options&) const = default;
  };

  // Throws Error.
  explicit TlsContext(const Options& options);
  TlsContext(const TlsContext&) = delete;
  TlsContext& operator=(const TlsContext&) = delete;
  ~TlsContext();

  // The caller owns these. `name` is a DNS name or an IP address.
  [[nodiscard]] SSL* newClient(const std::string& name) const;
  [[nodiscard]] SSL* newServer() const;
  // So that the next client sees the server's certificate anew.
  void forgetSession() const { session_.reset(); }

 private:
  static int keepSession(SSL* ssl, ssl_session_st* session);

  std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context_;
  mutable std::shared_ptr<ssl_session_st> session_;
};

// A TLS handshake failed. The message is the bare cause; the caller knows the peer and the remedy.
class HandshakeError : public NetworkError {
 public:
  enum class Cause { UnknownAuthority, WrongName, OutOfDate, NotTls, Other };

  HandshakeError(Cause why, const std::string& message)
      : NetworkError(Fault::Tls, message), cause(why) {}

  Cause cause;
};

// From the state of `ssl` and OpenSSL's error queue.
HandshakeError handshakeErrorOf(const SSL* ssl);
// Empties OpenSSL's error queue, and returns the first reason in it.
std::string takeTlsError();

}  // namespace ccmigrate::http
