#include "controller/http/server.h"

#include <gmock/gmock.h>

#include "controller/base/clock.h"
#include "tests/support/eventually.h"
#include "tests/support/scratch.h"
#include "tests/unit/http/fake_server.h"

namespace ccmigrate::testing {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;

constexpr const char* kLastGet = "GET /last HTTP/1.1\r\nConnection: close\r\n\r\n";

http::Page echoPath(std::string_view path) { return {200, "text/plain", std::string(path)}; }

Task<void> untilAsked(std::stop_token stop) {
  SystemClock clock;
  while (!stop.stop_requested()) co_await clock.sleep(5ms);
}

struct Running {
  explicit Running(http::Server::Options options)
      : server(std::move(options), echoPath), thread([this](std::stop_token stop) {
          await(race(server.run(), untilAsked(std::move(stop))));
        }) {}

  [[nodiscard]] std::string ask(std::string_view bytes) const {
    Peer client(server.port());
    client.write(bytes);
    return client.readToEnd();
  }

  http::Server server;
  std::jthread thread;
};

TEST(Server, AnswersGetAndHeadOnOneConnection) {
  const Running running({"127.0.0.1:0"});
  const std::string head = "HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: ";
  EXPECT_EQ(
      running.ask(std::string("GET /a?x=1 HTTP/1.1\r\n\r\nHEAD /bb HTTP/1.1\r\n\r\n") + kLastGet),
      head + "2\r\n\r\n/a" + head + "3\r\n\r\n" + head + "5\r\nConnection: close\r\n\r\n/last");
}

TEST(Server, RefusesWhatItDoesNotServe) {
  const Running running({"127.0.0.1:0"});
  EXPECT_THAT(running.ask("POST / HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n"),
              StartsWith("HTTP/1.1 405"));
  EXPECT_EQ(running.ask("\x16\3\1 nonsense\r\n\r\n"), "");
  EXPECT_EQ(running.ask("GET / HTTP/1.1\r\nX: " + std::string(http::kMostHeaderBytes, 'x')), "");
  EXPECT_THAT(running.ask(kLastGet), EndsWith("/last"));
}

TEST(Server, DropsIdleAndSlowClients) {
  EXPECT_EQ(Running({.address = "127.0.0.1:0", .idleTimeout = 50ms, .requestTimeout = 1h}).ask(""),
            "");
  EXPECT_EQ(
      Running({.address = "127.0.0.1:0", .idleTimeout = 1h, .requestTimeout = 50ms}).ask("GET /"),
      "");
}

TEST(Server, MakesRoomForANewClient) {
  const Running running({.address = "127.0.0.1:0", .mostClients = 2, .idleTimeout = 1h});
  Peer oldest(running.server.port());
  const Peer second(running.server.port());
  EXPECT_THAT(running.ask(kLastGet), EndsWith("/last"));
  EXPECT_EQ(oldest.readToEnd(), "");
}

TEST(Server, FollowsItsCertificateAndSurvivesAHalfWrittenPair) {
  const Scratch scratch;
  const Running running({"127.0.0.1:0", scratch.write("tls.crt", testIdentity().certificate),
                         scratch.write("tls.key", testIdentity().key)});
  const auto askTrusting = [&](const Authority& authority) {
    Peer client(running.server.port());
    client.startTls(authority.certificate());
    client.write(kLastGet);
    return client.readToEnd();
  };
  const Authority next("next");
  const KeyPair renewed = next.issueForLoopback();

  EXPECT_THAT(askTrusting(testCa()), EndsWith("/last"));
  scratch.write("tls.crt", renewed.certificate);
  EXPECT_THAT(askTrusting(testCa()), EndsWith("/last"));
  scratch.write("tls.key", renewed.key);
  EXPECT_THAT(askTrusting(next), EndsWith("/last"));
}

TEST(Server, SaysWhyItCannotStart) {
  const http::Server first({"127.0.0.1:0"}, echoPath);
  const std::string taken = fmt::format("127.0.0.1:{}", first.port());
  for (const auto& [options, cause] : std::vector<std::pair<http::Server::Options, std::string>>{
           {{taken}, "already in use"},
           {{"9577"}, "IP:PORT"},
           {{"127.0.0.1:65536"}, "IP:PORT"},
           {{"127.0.0.1:0", "/missing.crt", "/missing.key"}, "/missing.crt"}}) {
    EXPECT_THAT([&options = options] { http::Server(options, echoPath); },
                ThrowsMessage<Error>(HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace ccmigrate::testing
