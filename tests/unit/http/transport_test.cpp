#include <latch>
#include <random>

#include <gmock/gmock.h>
#include <openssl/x509.h>

#include "controller/http/exchange.h"
#include "controller/kube/api_transport.h"
#include "tests/support/eventually.h"
#include "tests/support/loopback.h"
#include "tests/unit/http/fake_server.h"

namespace ccmigrate::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using Delivery = http::TransportError::Delivery;

const http::Request kGet{.target = "/api", .timeout = kPatience};
const http::Request kPut{.method = "PUT", .target = "/thing", .body = "{}", .timeout = kPatience};

http::TransportError failureOf(kube::ApiTransport& transport, http::Request request = kGet) {
  try {
    ADD_FAILURE() << "it answered " << await(transport.send(std::move(request))).status;
  } catch (const http::TransportError& error) {
    return error;
  }
  return {"", Delivery::NotSent};
}

Task<void> sendAndCount(kube::ApiTransport& transport, http::Request request, int& succeeded) {
  const http::Response response = co_await transport.send(std::move(request));
  succeeded += response.ok() ? 1 : 0;
}

TEST(Transport, SendsTheWholeRequestAndKeepsTheConnection) {
  Journal seen;
  const FakeServer server([&](Peer& peer) {
    peer.acceptTls(testIdentity());
    while (true) {
      auto request = peer.readRequest();
      seen.add(join({request.method, request.target, request.fields["authorization"],
                     request.fields["impersonate-user"], request.body},
                    "|"));
      peer.reply(429, "busy", "Retry-After: 3\r\n");
    }
  });
  auto access = accessTo(server.url() + "/prefix");
  access.user = {.token = {.data = "secret\n"}, .impersonation = {{"Impersonate-User", "ann"}}};
  kube::ApiTransport transport(access);

  const http::Response response = await(transport.send(kPut));
  await(transport.send(kGet));

  EXPECT_EQ(response.status, 429);
  EXPECT_EQ(response.body, "busy");
  EXPECT_EQ(response.retryAfter, 3s);
  EXPECT_THAT(seen.entries(), ElementsAre("PUT|/prefix/thing|Bearer secret|ann|{}",
                                          "GET|/prefix/api|Bearer secret|ann|"));
  EXPECT_EQ(server.connections(), 1);
}

TEST(Transport, RunsWritesSideBySideBesideAWatchAndCancelsIt) {
  constexpr int kWrites = 24;
  std::latch allArrived(kWrites);
  const FakeServer server([&](Peer& peer) {
    peer.acceptTls(testIdentity());
    if (peer.readRequest().method == "PUT") {
      allArrived.arrive_and_wait();
      peer.reply(200);
    }
    peer.readToEnd();
  });
  kube::ApiTransport transport(accessTo(server.url()));
  int succeeded = 0;
  const auto write = [&](size_t) { return sendAndCount(transport, kPut, succeeded); };

  EXPECT_FALSE(
      await(race(sendAndCount(transport, kGet, succeeded), forEachIndex(kWrites, kWrites, write))));

  EXPECT_EQ(succeeded, kWrites);
  EXPECT_TRUE(eventually([&] { return server.closed() == 1; }));
}

TEST(Transport, ReadsAStreamWhereverItIsCut) {
  for (unsigned seed = 1; seed <= 20; ++seed) {
    std::mt19937 random(seed);
    std::string body;
    std::string wire =
        "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";
    for (int chunk = 0; chunk < 6; ++chunk) {
      const std::string piece(1 + random() % (seed % 4 == 0 ? 40000 : 20),
                              static_cast<char>('a' + chunk));
      body += piece;
      wire += fmt::format("{:x}\r\n{}\r\n", piece.size(), piece);
    }
    wire += "0\r\n\r\n";
    const FakeServer server([&](Peer& peer) {
      peer.acceptTls(testIdentity());
      peer.readRequest();
      // Each write is a TLS record, and so a read of its own.
      for (size_t at = 0, size = 0; at < wire.size(); at += size) {
        size = 1 + random() % (wire.size() / 30);
        peer.write(std::string_view(wire).substr(at, size));
      }
    });
    kube::ApiTransport transport(accessTo(server.url()));
    Strings pieces;
    http::Request request = kGet;
    request.onBody = [&](std::string_view piece) { pieces.emplace_back(piece); };

    EXPECT_EQ(await(transport.send(request)).body, "") << seed;
    EXPECT_EQ(pieces.at(0), "") << seed;
    EXPECT_TRUE(join(pieces, "") == body) << seed;
  }
}

TEST(Transport, CarriesLargeBodiesBothWays) {
  const FakeServer server([](Peer& peer) {
    peer.acceptTls(testIdentity());
    peer.reply(200, peer.readRequest().body);
  });
  kube::ApiTransport transport(accessTo(server.url()));
  http::Request request = kPut;
  request.body.assign(size_t{20} << 20, 'x');
  EXPECT_TRUE(await(transport.send(request)).body == request.body);
}

TEST(Transport, AConnectionClosedWhileIdleCostsNoWrite) {
  Journal seen;
  const FakeServer server([&](Peer& peer) {
    peer.acceptTls(testIdentity());
    seen.add(peer.readRequest().method);
    peer.reply(200);
  });
  kube::ApiTransport transport(accessTo(server.url()));
  await(transport.send(kGet));
  ASSERT_TRUE(eventually([&] { return server.closed() == 1; }));

  EXPECT_EQ(await(transport.send(kPut)).status, 200);
  EXPECT_THAT(seen.entries(), ElementsAre("GET", "PUT"));
}

TEST(Transport, AConnectionClosedAsTheWriteLeavesCostsNoWrite) {
  Journal seen;
  std::atomic<bool> close = false;
  const FakeServer server([&](Peer& peer) {
    peer.acceptTls(testIdentity());
    seen.add(peer.readRequest().method);
    peer.reply(200);
    close.wait(false);
  });
  kube::ApiTransport transport(accessTo(server.url()));
  await(transport.send(kGet));
  http::Request request = kPut;
  request.mayProceed = [&] {
    close = true;
    close.notify_all();
    return eventually([&] { return server.closed() >= 1; });
  };

  EXPECT_EQ(await(transport.send(request)).status, 200);
  EXPECT_THAT(seen.entries(), ElementsAre("GET", "PUT"));
}

TEST(Transport, RepeatsAReadThatDiedUnansweredButNeverAWrite) {
  Journal seen;
  const FakeServer server([&](Peer& peer) {
    peer.acceptTls(testIdentity());
    peer.readRequest();
    peer.reply(200);
    seen.add(peer.readRequest().method);
  });
  kube::ApiTransport transport(accessTo(server.url()));
  await(transport.send(kGet));

  EXPECT_EQ(await(transport.send(kGet)).status, 200);
  EXPECT_EQ(failureOf(transport, kPut).delivery, Delivery::MaybeSent);
  EXPECT_THAT(seen.entries(), ElementsAre("GET", "PUT"));
  EXPECT_EQ(server.connections(), 2);
}

TEST(Transport, SendsNothingThatIsWithheldOrMalformed) {
  Journal seen;
  const FakeServer server([&](Peer& peer) {
    peer.acceptTls(testIdentity());
    seen.add(peer.readRequest().target);
  });
  kube::ApiTransport transport(accessTo(server.url()));
  http::Request withheld = kPut;
  withheld.mayProceed = [] { return false; };

  EXPECT_EQ(failureOf(transport, withheld).delivery, Delivery::NotSent);
  EXPECT_THAT(failureOf(transport, {.target = "/a\r\nX: y"}).what(), HasSubstr("part of a URL"));
  ASSERT_TRUE(eventually([&] { return server.closed() == 1; }));
  EXPECT_THAT(seen.entries(), ElementsAre());
}

TEST(Transport, RefusesBrokenAnswers) {
  const std::string ok = "HTTP/1.1 200 OK\r\n";
  const std::string chunked = ok + "Transfer-Encoding: chunked\r\n\r\n";
  for (const auto& [wire, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "without an answer"},
           {"SSH-2.0-OpenSSH\r\n\r\n", "not HTTP"},
           {ok + "Content-Length: 10\r\n\r\nshort", "mid-answer"},
           {chunked + "1\r\na\r\n", "mid-answer"},
           {chunked + "1;" + std::string(100000, 'x'), "header limit"},
           {ok + "X: " + std::string(100000, 'x'), "header limit"},
           {"HTTP/1.1 500 Oops\r\n\r\n" + std::string(size_t{5} << 20, 'x'), "over 4 MiB"}}) {
    const FakeServer server([&wire = wire](Peer& peer) {
      peer.acceptTls(testIdentity());
      peer.readRequest();
      peer.write(wire);
    });
    kube::ApiTransport transport(accessTo(server.url()));
    const auto failure = failureOf(transport);
    EXPECT_THAT(failure.what(), HasSubstr(cause));
    EXPECT_EQ(failure.delivery, Delivery::MaybeSent) << cause;
  }
}

TEST(Transport, EveryStepHasADeadline) {
  const FakeServer silent([](Peer& peer) { peer.readToEnd(); });
  const http::Request hasty{.target = "/", .timeout = 300ms};
  kube::ApiTransport inHandshake(accessTo(silent.url()));
  kube::ApiTransport inAnswer(accessTo(silent.url("http")));
  kube::ApiTransport refused(accessTo(fmt::format("https://127.0.0.1:{}", freePort())));

  const auto early = failureOf(inHandshake, hasty);
  EXPECT_THAT(early.what(), HasSubstr("timeout"));
  EXPECT_EQ(early.delivery, Delivery::NotSent);
  EXPECT_THAT(failureOf(inAnswer, hasty).what(), HasSubstr("timeout after 0.3s"));
  EXPECT_THAT(failureOf(refused).what(), HasSubstr("connection refused"));
}

TEST(Transport, VerifiesTheServer) {
  struct Case {
    KeyPair identity;
    std::string serverName;
    std::string cause;
  };
  const Authority middle = testCa().intermediate("middle");
  KeyPair chained = middle.issueForLoopback();
  chained.certificate += middle.certificate();
  for (const Case& each :
       std::vector<Case>{{chained, "", ""},
                         {testIdentity(), "api.example", ""},
                         {testIdentity(), "other.example", "another name"},
                         {testCa().issue({.commonName = "localhost"}), "localhost", "another name"},
                         {testCa().issue({.ips = {"127.0.0.2"}}), "", "tls-server-name"},
                         {Authority("test-ca").issueForLoopback(), "", "unknown authority"},
                         {testCa().issueForLoopback({-48h, -1h}), "", "has expired"},
                         {testCa().issueForLoopback({1h, 48h}), "", "not valid yet"}}) {
    const FakeServer server([&](Peer& peer) {
      peer.acceptTls(each.identity);
      peer.readRequest();
      peer.reply(200);
    });
    auto access = accessTo(server.url());
    access.tlsServerName = each.serverName;
    kube::ApiTransport transport(access);
    if (each.cause.empty()) {
      EXPECT_EQ(await(transport.send(kGet)).status, 200);
    } else {
      EXPECT_THAT(failureOf(transport).what(), HasSubstr(each.cause));
    }
  }
}

// Then only the signature tells which CA has issued it.
KeyPair withoutKeyIdentifier(KeyPair pair, const Authority& issuer) {
  const Certificates chain = Certificate::parseAll(pair.certificate);
  X509* x509 = chain.front().native();
  X509_EXTENSION_free(
      X509_delete_ext(x509, X509_get_ext_by_NID(x509, NID_authority_key_identifier, -1)));
  const std::string der = derOf(issuer.key());
  const auto* bytes = reinterpret_cast<const unsigned char*>(der.data());
  EVP_PKEY* key = d2i_AutoPrivateKey(nullptr, &bytes, static_cast<long>(der.size()));
  EXPECT_GT(X509_sign(x509, key, EVP_sha256()), 0);
  EVP_PKEY_free(key);
  return {toPem(chain), pair.key};
}

TEST(Transport, FindsTheSignerAmongCasOfOneName) {
  const Authority retired("kubernetes");
  const Authority present("kubernetes");
  const KeyPair identity = withoutKeyIdentifier(present.issueForLoopback(), present);
  const FakeServer server([&](Peer& peer) {
    peer.acceptTls(identity);
    peer.readRequest();
    peer.reply(200);
  });
  for (const auto& bundle : {retired.certificate() + present.certificate(),
                             present.certificate() + retired.certificate()}) {
    auto access = accessTo(server.url());
    access.ca.data = bundle;
    kube::ApiTransport transport(access);
    EXPECT_EQ(await(transport.send(kGet)).status, 200);
  }
}

TEST(Transport, SendsNoCredentialInTheClear) {
  const FakeServer server(
      [](Peer& peer) { peer.reply(200, peer.readRequest().fields["authorization"]); });
  auto access = accessTo(server.url("http"));
  access.user.token.data = "secret";
  kube::ApiTransport transport(access);
  EXPECT_THAT(await(transport.send(kGet)).body, Not(HasSubstr("secret")));
}

TEST(Transport, PrefersAShortcutAndDoesWithoutIt) {
  const FakeServer service(echoAuthorization);
  auto local = std::make_unique<FakeServer>(echoAuthorization);
  auto access = accessTo(service.url());
  access.shortcuts = {{"127.0.0.1", local->port()}};
  kube::ApiTransport transport(access);

  await(transport.send(kGet));
  EXPECT_EQ(service.connections(), 0);
  local.reset();
  EXPECT_EQ(await(transport.send(kPut)).status, 200);
  EXPECT_EQ(service.connections(), 1);
  EXPECT_FALSE(transport.fellBack());
}

}  // namespace
}  // namespace ccmigrate::testing
