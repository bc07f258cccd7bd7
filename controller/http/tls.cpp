#include "controller/http/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "controller/base/ip.h"

namespace ccmigrate::http {
namespace {

using Cause = HandshakeError::Cause;

X509_STORE* systemRoots() {
  static X509_STORE* const store = [] {
    X509_STORE* loaded = X509_STORE_new();
    X509_STORE_set_default_paths(loaded);
    return loaded;
  }();
  return store;
}

bool isUnknownAuthority(long result) {
  return result == X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT ||
         result == X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY ||
         result == X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE ||
         result == X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT ||
         result == X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN ||
         result == X509_V_ERR_CERT_SIGNATURE_FAILURE;
}

int verifyWithSystemRootsToo(X509_STORE_CTX* first, void* /*unused*/) {
  if (X509_verify_cert(first) == 1) return 1;
  const std::unique_ptr<X509_STORE_CTX, decltype(&X509_STORE_CTX_free)> second(X509_STORE_CTX_new(),
                                                                               X509_STORE_CTX_free);
  if (X509_STORE_CTX_init(second.get(), systemRoots(), X509_STORE_CTX_get0_cert(first),
                          X509_STORE_CTX_get0_untrusted(first)) != 1 ||
      X509_VERIFY_PARAM_set1(X509_STORE_CTX_get0_param(second.get()),
                             X509_STORE_CTX_get0_param(first)) != 1) {
    return 0;
  }
  const bool trusted = X509_verify_cert(second.get()) == 1;
  if (trusted || isUnknownAuthority(X509_STORE_CTX_get_error(first))) {
    X509_STORE_CTX_set_error(first, X509_STORE_CTX_get_error(second.get()));
  }
  if (trusted) ERR_clear_error();
  return trusted ? 1 : 0;
}

void trust(SSL_CTX* context, const TlsContext::Options& options) {
  const auto authorities = Certificate::parseAll(options.caBundle);
  if (authorities.empty() && !options.caBundle.empty()) {
    throw Error("the CA bundle holds no PEM certificate");
  }
  addAuthorities(SSL_CTX_get_cert_store(context), authorities);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  if (options.systemRoots) {
    SSL_CTX_set_cert_verify_callback(context, verifyWithSystemRootsToo, nullptr);
  }
  // As in Go, the common name is no host name.
  X509_VERIFY_PARAM_set_hostflags(
      SSL_CTX_get0_param(context),
      X509_CHECK_FLAG_NEVER_CHECK_SUBJECT | X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
}

void present(SSL_CTX* context, const TlsContext::Options& options) {
  const auto chain = Certificate::parseAll(options.certificate);
  if (chain.empty()) throw Error("the certificate is not in PEM form");
  const std::unique_ptr<BIO, decltype(&BIO_free)> pem(
      BIO_new_mem_buf(options.key.data(), static_cast<int>(options.key.size())), BIO_free);
  // Without this OpenSSL would ask the terminal for a passphrase.
  const auto noPassphrase = [](char*, int, int, void*) { return -1; };
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(pem.get(), nullptr, noPassphrase, nullptr), EVP_PKEY_free);
  ERR_clear_error();
  if (!key) throw Error("the key is not an unencrypted private key in PEM form");
  if (SSL_CTX_use_cert_and_key(context, chain.front().native(), key.get(), nullptr, 1) != 1) {
    throw Error("the certificate and the key cannot be used together: {}", takeTlsError());
  }
  for (size_t i = 1; i < chain.size(); ++i) SSL_CTX_add1_chain_cert(context, chain[i].native());
}

}  // namespace

TlsContext::TlsContext(const Options& options) : context_(SSL_CTX_new(TLS_method()), SSL_CTX_free) {
  SSL_CTX* context = context_.get();
  if (context == nullptr) throw Error("cannot set up TLS: {}", takeTlsError());
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
  // A watch is idle for most of its life, and need not hold 34 KiB meanwhile.
  SSL_CTX_set_mode(
      context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_NO_AUTO_CHAIN);
  SSL_CTX_set_read_ahead(context, 1);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  if (options.verify) trust(context, options);
  if (!options.certificate.empty()) present(context, options);
  if (options.resumeSessions) {
    SSL_CTX_set_app_data(context, this);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_CLIENT | SSL_SESS_CACHE_NO_INTERNAL);
    SSL_CTX_sess_set_new_cb(context, keepSession);
  }
}

TlsContext::~TlsContext() = default;

// OpenSSL spoils a session that it has used, so it is only ever given copies.
int TlsContext::keepSession(SSL* ssl, SSL_SESSION* session) {
  auto* self = static_cast<TlsContext*>(SSL_CTX_get_app_data(SSL_get_SSL_CTX(ssl)));
  self->session_.reset(SSL_SESSION_dup(session), SSL_SESSION_free);
  return 0;
}

SSL* TlsContext::newClient(const std::string& name) const {
  std::unique_ptr<SSL, decltype(&SSL_free)> ssl(SSL_new(context_.get()), SSL_free);
  const std::string host = name.ends_with('.') ? name.substr(0, name.size() - 1) : name;
  const bool named =
      ssl && !host.empty() &&
      (Ip::parse(host) ? X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl.get()), host.c_str()) == 1
                       : SSL_set1_host(ssl.get(), host.c_str()) == 1 &&
                             SSL_set_tlsext_host_name(ssl.get(), host.c_str()) == 1);
  if (!named) throw HandshakeError(Cause::Other, "its name cannot be verified: " + takeTlsError());
  if (session_) {
    SSL_SESSION* copy = SSL_SESSION_dup(session_.get());
    SSL_set_session(ssl.get(), copy);
    SSL_SESSION_free(copy);
  }
  SSL_set_connect_state(ssl.get());
  return ssl.release();
}

SSL* TlsContext::newServer() const {
  SSL* ssl = SSL_new(context_.get());
  if (ssl == nullptr) throw HandshakeError(Cause::Other, takeTlsError());
  SSL_set_accept_state(ssl);
  return ssl;
}

HandshakeError handshakeErrorOf(const SSL* ssl) {
  const int reason = ERR_GET_REASON(ERR_peek_error());
  const std::string text = takeTlsError();
  if (reason == SSL_R_WRONG_VERSION_NUMBER || reason == SSL_R_PACKET_LENGTH_TOO_LONG) {
    return {Cause::NotTls, "it does not speak TLS"};
  }
  const long result = SSL_get_verify_result(ssl);
  if (SSL_get_verify_mode(ssl) == SSL_VERIFY_NONE || result == X509_V_OK) {
    return {Cause::Other, text};
  }
  if (isUnknownAuthority(result)) {
    return {Cause::UnknownAuthority, "its certificate is signed by an unknown authority"};
  }
  switch (result) {
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
      return {Cause::WrongName, "its certificate is for another name"};
    case X509_V_ERR_CERT_HAS_EXPIRED:
      return {Cause::OutOfDate, "its certificate or its CA has expired"};
    case X509_V_ERR_CERT_NOT_YET_VALID:
      return {Cause::OutOfDate, "its certificate or its CA is not valid yet"};
    default:
      return {Cause::Other, fmt::format("its certificate is invalid ({})",
                                        X509_verify_cert_error_string(result))};
  }
}

std::string takeTlsError() {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return reason == nullptr ? "unknown TLS error" : reason;
}

}  // namespace ccmigrate::http
