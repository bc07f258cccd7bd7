#include "controller/http/server.h"

#include <list>

#include "config/file_watch.h"
#include "config/kubeconfig.h"
#include "controller/base/clock.h"
#include "controller/base/log.h"
#include "controller/http/connection.h"
#include "controller/http/message.h"

namespace ccmigrate::http {
namespace {

constexpr Duration kAcceptRetry = 100ms;

std::string serialize(const Page& page, bool withBody, bool keepAlive) {
  return fmt::format("HTTP/1.1 {}\r\n{}Content-Length: {}\r\n{}{}\r\n{}", statusText(page.status),
                     headerLine("Content-Type", page.contentType), page.body.size(),
                     page.status == 405 ? "Allow: GET, HEAD\r\n" : "",
                     keepAlive ? "" : "Connection: close\r\n",
                     withBody ? std::string_view(page.body) : std::string_view());
}

Task<void> awaitInput(Connection& connection) {
  if (connection.input().empty()) co_await connection.read();
}

}  // namespace

class Server::State {
 public:
  State(Options options, Handler handler)
      : options_(std::move(options)),
        handler_(std::move(handler)),
        certificateWatch_({options_.certificateFile, options_.keyFile}) {
    if (options_.certificateFile.empty() != options_.keyFile.empty()) {
      throw Error("serving TLS needs both a certificate and a key");
    }
    if (!options_.certificateFile.empty()) loadCertificate();
    listener_ = listenTcp(options_.address);
  }

  [[nodiscard]] int port() const { return localPort(listener_); }

  Task<void> run() {
    const std::unique_ptr<Descriptor, void (*)(Descriptor*)> leaveAtEnd(
        &listener_, [](Descriptor* listener) { listener->leaveLoop(); });
    TaskGroup tasks;
    tasks.spawn(accept(tasks));
    co_await tasks.run();
  }

 private:
  void loadCertificate() {
    try {
      const TlsContext::Options options{
          .verify = false,
          .certificate = config::Material{options_.certificateFile}.read(),
          .key = config::Material{options_.keyFile}.read()};
      if (options.certificate.empty()) throw Error("the certificate is empty");
      tls_ = std::make_shared<TlsContext>(options);
    } catch (const Error& error) {
      if (!tls_)
        throw Error("cannot serve TLS from {}: {}", options_.certificateFile, error.what());
      log::warning("keeping the previous serving certificate", {{"cause", error.what()}});
    }
  }

  Task<void> accept(TaskGroup& tasks) {
    while (true) {
      try {
        Descriptor socket = co_await acceptTcp(listener_);
        tasks.spawn(serve(admit(std::move(socket))));
        continue;
      } catch (const Error& error) {
        log::debug("cannot accept a connection", {{"cause", error.what()}});
      }
      co_await clock_.sleep(kAcceptRetry);
    }
  }

  std::shared_ptr<Connection> admit(Descriptor socket) {
    clients_.remove_if([](const auto& client) { return client.expired(); });
    if (clients_.size() >= options_.mostClients) {
      if (const auto oldest = clients_.front().lock()) oldest->abort("there are too many clients");
      clients_.pop_front();
    }
    auto connection = std::make_shared<Connection>(std::move(socket));
    clients_.push_back(connection);
    return connection;
  }

  Task<void> serve(std::shared_ptr<Connection> connection) {
    try {
      bool open = true;
      if (tls_) {
        if (certificateWatch_.changed()) loadCertificate();
        open = co_await clock_.within(options_.requestTimeout, connection->acceptTls(tls_));
      }
      while (open) {
        co_await clock_.within(options_.idleTimeout, awaitInput(*connection));
        open = false;
        if (connection->input().empty()) break;
        co_await clock_.within(options_.requestTimeout, answer(*connection, open));
        co_await yield();
      }
    } catch (const Error& error) {
      log::debug("dropped an HTTP client", {{"cause", error.what()}});
    }
  }

  Task<void> answer(Connection& connection, bool& keepAlive) {
    MessageReader reader(connection, MessageReader::Kind::Request);
    const Head head = co_await reader.readHead();
    // A request with a body is answered unread, and is then not reusable.
    const std::string bytes = serialize(pageFor(head), head.method != "HEAD", reader.reusable());
    co_await connection.write(bytes);
    keepAlive = reader.reusable();
  }

  [[nodiscard]] Page pageFor(const Head& head) const {
    if (head.method != "GET" && head.method != "HEAD") {
      return {405, "text/plain", "only GET and HEAD are served\n"};
    }
    return handler_(std::string_view(head.target).substr(0, head.target.find('?')));
  }

  Options options_;
  Handler handler_;
  config::FileWatch certificateWatch_;
  std::shared_ptr<const TlsContext> tls_;
  Descriptor listener_;
  SystemClock clock_;
  // The oldest is first.
  std::list<std::weak_ptr<Connection>> clients_;
};

Server::Server(Options options, Handler handler)
    : state_(std::make_unique<State>(std::move(options), std::move(handler))) {}

Server::~Server() = default;

int Server::port() const { return state_->port(); }

Task<void> Server::run() { return state_->run(); }

}  // namespace ccmigrate::http
