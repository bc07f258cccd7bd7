#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <thread>

#include "config/kubeconfig.h"
#include "controller/http/connection.h"
#include "controller/http/message.h"
#include "tests/support/pki.h"

namespace ccmigrate::testing {

// The result of a task, run on a loop of its own.
template <class T>
T await(Task<T> task) {
  std::optional<T> result;
  runToCompletion([](Task<T> inner, std::optional<T>& out) -> Task<void> {
    out.emplace(co_await std::move(inner));
  }(std::move(task), result));
  return std::move(*result);
}

// One end of a connection, with blocking calls. They throw Error once the other end has gone.
class Peer {
 public:
  struct Request : http::Head {
    std::string body;
  };

  explicit Peer(http::Descriptor socket) : connection_(std::move(socket)) {}
  // Connects to that port of 127.0.0.1.
  explicit Peer(int port);

  void acceptTls(const KeyPair& identity, const std::string& clientCa = {});
  void startTls(const std::string& caBundle);
  Request readRequest();
  std::string take(size_t count);
  // All that comes until the other end closes.
  std::string readToEnd();
  void write(std::string_view bytes);
  // `fields` are whole header lines.
  void reply(int status, std::string_view body = {}, std::string_view fields = {});
  // Passes bytes both ways, to and from that port of 127.0.0.1.
  void relayTo(int port);
  void abort() { connection_.abort("the test is over"); }

 private:
  void block(Task<void> task);

  http::Connection connection_;
};

// Runs `script` on a thread of its own for each connection to 127.0.0.1, and then closes it.
class FakeServer {
 public:
  explicit FakeServer(std::function<void(Peer&)> script);
  ~FakeServer();

  [[nodiscard]] int port() const { return http::localPort(listener_); }
  [[nodiscard]] std::string url(std::string_view scheme = "https") const;
  [[nodiscard]] int connections() const { return accepted_; }
  [[nodiscard]] int closed() const { return closed_; }

 private:
  void serve(std::shared_ptr<Peer> peer);

  std::function<void(Peer&)> script_;
  http::Descriptor listener_ = http::listenTcp("127.0.0.1:0");
  std::atomic<int> accepted_ = 0;
  std::atomic<int> closed_ = 0;
  std::list<std::weak_ptr<Peer>> peers_;
  std::list<std::thread> scripts_;
  std::thread acceptor_;
};

// What a server has seen, for the test's thread to read.
class Journal {
 public:
  void add(std::string entry);
  [[nodiscard]] Strings entries() const;

 private:
  mutable std::mutex mutex_;
  Strings entries_;
};

const Authority& testCa();
// From testCa(), for loopback and for api.example.
const KeyPair& testIdentity();
// Answers each request with 200 and its Authorization header, over TLS.
void echoAuthorization(Peer& peer);
// To that server, trusting testCa().
config::ClusterAccess accessTo(const std::string& url);

}  // namespace ccmigrate::testing
