#include "tests/unit/http/fake_server.h"

#include <poll.h>
#include <sys/socket.h>

namespace ccmigrate::testing {
namespace {

Task<http::Descriptor> dial(int port) {
  http::Descriptor socket = co_await http::connectTcp(*Ip::parse("127.0.0.1"), port);
  socket.leaveLoop();
  co_return socket;
}

Task<void> thenRest(Task<void> task, http::Connection& connection) {
  const std::unique_ptr<http::Connection, void (*)(http::Connection*)> rest(
      &connection, [](http::Connection* each) { each->rest(); });
  co_await std::move(task);
}

Task<void> receive(http::Connection& connection, Peer::Request& request) {
  http::MessageReader reader(connection, http::MessageReader::Kind::Request);
  static_cast<http::Head&>(request) = co_await reader.readHead();
  http::MessageReader::OnPiece gather = [&](std::string_view piece) {
    request.body += piece;
    return true;
  };
  co_await reader.readBody(std::move(gather));
}

Task<void> takeInto(http::Connection& connection, size_t count, std::string& bytes) {
  bytes = co_await connection.take(count);
}

Task<void> drain(http::Connection& connection) {
  for (bool open = true; open;) open = co_await connection.read();
}

Task<void> pump(http::Connection& from, http::Connection& to) {
  while (true) {
    const bool open = co_await from.read();
    if (!open) co_return;
    const std::string bytes = co_await from.take(from.input().size());
    co_await to.write(bytes);
  }
}

Task<void> relay(http::Connection& client, int port) {
  http::Connection server(co_await dial(port));
  co_await race(pump(client, server), pump(server, client));
}

}  // namespace

Peer::Peer(int port) : Peer(await(dial(port))) {}

void Peer::block(Task<void> task) { runToCompletion(thenRest(std::move(task), connection_)); }

void Peer::acceptTls(const KeyPair& identity, const std::string& clientCa) {
  block(connection_.acceptTls(std::make_shared<http::TlsContext>(
      http::TlsContext::Options{.caBundle = clientCa,
                                .verify = !clientCa.empty(),
                                .certificate = identity.certificate,
                                .key = identity.key})));
}

void Peer::startTls(const std::string& caBundle) {
  block(connection_.startTls(
      std::make_shared<http::TlsContext>(http::TlsContext::Options{caBundle}), "127.0.0.1"));
}

Peer::Request Peer::readRequest() {
  Request request;
  block(receive(connection_, request));
  return request;
}

std::string Peer::take(size_t count) {
  std::string bytes;
  block(takeInto(connection_, count, bytes));
  return bytes;
}

std::string Peer::readToEnd() {
  try {
    block(drain(connection_));
  } catch (const http::NetworkError& error) {
    // A peer that closes with our bytes unread resets the connection.
    if (error.fault != http::Fault::Eof) throw;
  }
  return take(connection_.input().size());
}

void Peer::write(std::string_view bytes) { block(connection_.write(bytes)); }

void Peer::reply(int status, std::string_view body, std::string_view fields) {
  write(fmt::format("HTTP/1.1 {}\r\nContent-Length: {}\r\n{}\r\n{}",
                    fmt::format("{} Reason", status), body.size(), fields, body));
}

void Peer::relayTo(int port) { block(relay(connection_, port)); }

FakeServer::FakeServer(std::function<void(Peer&)> script)
    : script_(std::move(script)), acceptor_([this] {
        pollfd waiting{listener_.number(), POLLIN};
        while (poll(&waiting, 1, -1) > 0 && waiting.revents == POLLIN) {
          auto peer = std::make_shared<Peer>(http::Descriptor(
              accept4(listener_.number(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)));
          ++accepted_;
          peers_.push_back(peer);
          scripts_.emplace_back(&FakeServer::serve, this, std::move(peer));
        }
      }) {}

FakeServer::~FakeServer() {
  shutdown(listener_.number(), SHUT_RDWR);
  acceptor_.join();
  for (const auto& each : peers_) {
    if (const auto peer = each.lock()) peer->abort();
  }
  for (auto& script : scripts_) script.join();
}

void FakeServer::serve(std::shared_ptr<Peer> peer) {
  try {
    script_(*peer);
  } catch (const Error&) {
    // The client has gone, which is how most scripts end.
    peer->abort();
  }
  peer.reset();
  ++closed_;
}

std::string FakeServer::url(std::string_view scheme) const {
  return fmt::format("{}://127.0.0.1:{}", scheme, port());
}

void Journal::add(std::string entry) {
  const std::lock_guard lock(mutex_);
  entries_.push_back(std::move(entry));
}

Strings Journal::entries() const {
  const std::lock_guard lock(mutex_);
  return entries_;
}

const Authority& testCa() {
  static const Authority kAuthority("test-ca");
  return kAuthority;
}

const KeyPair& testIdentity() {
  static const KeyPair kIdentity =
      testCa().issue({.dnsNames = {"localhost", "api.example"}, .ips = {"127.0.0.1"}});
  return kIdentity;
}

void echoAuthorization(Peer& peer) {
  peer.acceptTls(testIdentity());
  while (true) peer.reply(200, lookUp(peer.readRequest().fields, "authorization"));
}

config::ClusterAccess accessTo(const std::string& url) {
  return {.server = config::Url::parse(url), .ca = {.data = testCa().certificate()}};
}

}  // namespace ccmigrate::testing
