#include "tests/support/openshift/router.h"

#include <atomic>
#include <csignal>
#include <list>
#include <optional>
#include <thread>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include "tests/support/loopback.h"
#include "tests/support/openssl.h"
#include "tests/support/pki.h"

namespace ccmigrate::testing {
namespace {

struct RequestLine {
  std::string method;
  std::string target;
};

// Byte by byte, so that nothing of a TLS handshake behind a CONNECT is taken.
std::optional<RequestLine> readRequest(BIO* stream) {
  std::string header;
  while (!header.ends_with("\r\n\r\n")) {
    char byte = 0;
    if (BIO_read(stream, &byte, 1) != 1) return std::nullopt;
    header += byte;
  }
  const auto words = split(header, ' ');
  if (words.size() < 3) return std::nullopt;
  return RequestLine{std::string(words[0]), std::string(words[1])};
}

void respond(BIO* stream, const Routes::Answer& answer) {
  BIO_puts(stream, fmt::format("HTTP/1.1 {} -\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{}",
                               answer.status, answer.body.size(), answer.body)
                       .c_str());
}

Owned<SSL_CTX> serverContext(const Authority& authority) {
  const KeyPair pair = authority.issue({.commonName = "router", .dnsNames = {Routes::hostOf("*")}});
  Owned<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX_use_certificate(context.get(), readCertificate(pair.certificate).get());
  SSL_CTX_use_PrivateKey(context.get(), readKey(pair.key).get());
  return context;
}

struct Connection {
  Descriptor socket;
  std::atomic<bool> ended = false;
  std::jthread thread;

  explicit Connection(Descriptor accepted) : socket(std::move(accepted)) {}
  ~Connection() { shutdown(socket.get(), SHUT_RDWR); }
};

}  // namespace

struct Router::Parts {
  Routes& routes;
  Authority authority{"ingress-ca"};
  Owned<SSL_CTX> published = serverContext(authority);
  Owned<SSL_CTX> unpublished = serverContext(Authority("unknown-ca"));
  int port = freePort();
  Descriptor listener = listenOn(port);
  std::jthread acceptor{[this] { acceptAll(); }};

  explicit Parts(Routes& served) : routes(served) {}
  ~Parts() { shutdown(listener.get(), SHUT_RDWR); }

  void acceptAll() {
    // A probe may hang up at any moment. The threads below inherit this.
    sigset_t brokenPipe;
    sigemptyset(&brokenPipe);
    sigaddset(&brokenPipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &brokenPipe, nullptr);

    std::list<Connection> connections;
    for (int accepted = 0; (accepted = accept(listener.get(), nullptr, nullptr)) >= 0;) {
      const int yes = 1;
      setsockopt(accepted, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
      connections.remove_if([](const Connection& each) { return each.ended.load(); });
      Connection& connection = connections.emplace_back(Descriptor(accepted, "accept"));
      connection.thread = std::jthread([this, &connection] {
        serveProxy(connection.socket.get());
        shutdown(connection.socket.get(), SHUT_RDWR);
        connection.ended = true;
      });
    }
  }

  void serveProxy(int socket) {
    const Owned<BIO> plain(BIO_new_socket(socket, BIO_NOCLOSE), BIO_free_all);
    const auto request = readRequest(plain.get());
    if (!request) return;
    const bool tunnel = request->method == "CONNECT";
    std::string_view target = request->target;
    if (target.starts_with("http://")) target.remove_prefix(std::string_view("http://").size());
    const std::string host(target.substr(0, target.find_first_of(":/")));
    const std::string_view path = target.substr(std::min(target.find('/'), target.size()));

    if (routes.faultOf(host) == RouteFault::Unreachable) return respond(plain.get(), {502, ""});
    if (!tunnel) return serveRoute(plain.get(), host, path);
    BIO_puts(plain.get(), "HTTP/1.1 200 Connection established\r\n\r\n");
    if (target.ends_with(":443")) return serveTls(socket, host);
    if (const auto inner = readRequest(plain.get())) serveRoute(plain.get(), host, inner->target);
  }

  void serveTls(int socket, const std::string& host) {
    const bool stranger = routes.faultOf(host) == RouteFault::BadCertificate;
    const Owned<BIO> tls(BIO_new_ssl((stranger ? unpublished : published).get(), 0), BIO_free_all);
    BIO_push(tls.get(), BIO_new_socket(socket, BIO_NOCLOSE));
    if (const auto request = readRequest(tls.get())) serveRoute(tls.get(), host, request->target);
  }

  void serveRoute(BIO* stream, const std::string& host, std::string_view path) {
    const RouteFault fault = routes.faultOf(host);
    if (fault == RouteFault::Hang) {
      readRequest(stream);  // Ends when the client gives up.
    } else if (fault != RouteFault::Eof) {
      respond(stream, routes.answer(host, path));
    }
  }
};

Router::Router(Routes& routes) : parts_(std::make_unique<Parts>(routes)) {}

Router::~Router() = default;

const std::string& Router::ca() const { return parts_->authority.certificate(); }

int Router::port() const { return parts_->port; }

StringMap Router::environment() const {
  const std::string url = fmt::format("http://127.0.0.1:{}", port());
  return {{"HTTPS_PROXY", url}, {"HTTP_PROXY", url}, {"NO_PROXY", "127.0.0.1"}};
}

}  // namespace ccmigrate::testing
