#include <random>

#include <gmock/gmock.h>

#include "controller/kube/api_transport.h"
#include "tests/support/eventually.h"
#include "tests/support/loopback.h"
#include "tests/support/scratch.h"
#include "tests/unit/http/fake_server.h"

namespace ccmigrate::testing {
namespace {

using namespace std::string_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

http::Response get(kube::ApiTransport& transport, Duration timeout = kPatience) {
  return await(transport.send({.target = "/api", .timeout = timeout}));
}

std::string urlWithPassword(const char* scheme, int port) {
  return fmt::format("{}://ann:s3cr%40t@127.0.0.1:{}", scheme, port);
}

class Proxies : public ::testing::Test {
 protected:
  // Only a proxy can reach api.example. The kubeconfig's proxy-url leaves no other way to try.
  [[nodiscard]] config::ClusterAccess through(const std::string& proxyUrl) const {
    auto access = accessTo("https://api.example:6443");
    access.proxyUrl = proxyUrl;
    return access;
  }

  std::function<void(Peer&)> tunnel(const KeyPair* identity = nullptr) {
    return [this, identity](Peer& peer) {
      if (identity != nullptr) peer.acceptTls(*identity);
      auto request = peer.readRequest();
      seen.add(join({request.method, request.target, request.fields["proxy-authorization"],
                     request.fields["authorization"]},
                    "|"));
      peer.write("HTTP/1.1 200 Connection established\r\n\r\n");
      peer.relayTo(api.port());
    };
  }

  Scratch scratch;
  Journal seen;
  FakeServer api{echoAuthorization};
  std::shared_ptr<http::ProxyRouter> router = std::make_shared<http::ProxyRouter>();
};

TEST_F(Proxies, EachHopGetsOnlyItsOwnCredential) {
  const FakeServer proxy(tunnel());
  auto access = through(urlWithPassword("http", proxy.port()));
  access.user.token.data = "token";
  kube::ApiTransport transport(access);

  EXPECT_EQ(get(transport).body, "Bearer token");
  EXPECT_THAT(seen.entries(),
              ElementsAre("CONNECT|api.example:6443|Basic " + encodeBase64("ann:s3cr@t") + "|"));
}

TEST_F(Proxies, NeitherTrustLeaksIntoTheOther) {
  const Authority proxyCa("proxy-ca");
  const KeyPair proxyIdentity = proxyCa.issueForLoopback();
  const FakeServer proxy(tunnel(&proxyIdentity));
  const FakeServer proxyUnderClusterCa(tunnel(&testIdentity()));
  router->setSettings({.caFile = scratch.write("proxy-ca.crt", proxyCa.certificate())});

  kube::ApiTransport sound(through(proxy.url()), router);
  EXPECT_EQ(get(sound).status, 200);

  kube::ApiTransport wrongProxy(through(proxyUnderClusterCa.url()), router);
  EXPECT_THAT([&] { get(wrongProxy); }, ThrowsMessage<Error>(AllOf(HasSubstr("the proxy https://"),
                                                                   HasSubstr("proxy.caFile"))));

  scratch.write("proxy-ca.crt", proxyCa.certificate() + testCa().certificate());
  auto access = through(proxy.url());
  access.ca.data = Authority("another cluster").certificate();
  kube::ApiTransport wrongServer(access, router);
  EXPECT_THAT([&] { get(wrongServer); }, ThrowsMessage<Error>(AllOf(HasSubstr("api.example failed"),
                                                                    Not(HasSubstr("proxy")))));
}

TEST_F(Proxies, Socks5TakesEveryFormOfReplyHoweverItIsCut) {
  const Strings boundAddresses{"\1\177\0\0\1"s, "\3\4name"s, "\4"s + std::string(16, '\0')};
  for (unsigned seed = 0; seed < 12; ++seed) {
    std::mt19937 random(seed);
    const FakeServer proxy([&](Peer& peer) {
      const auto dribble = [&](const std::string& bytes) {
        for (size_t at = 0, size = 0; at < bytes.size(); at += size) {
          peer.write(bytes.substr(at, size = 1 + random() % 4));
        }
      };
      EXPECT_EQ(peer.take(4), "\5\2\0\2"s);
      dribble("\5\2");
      EXPECT_EQ(peer.take(12), "\1\3ann\6s3cr@t");
      dribble("\1\0"s);
      EXPECT_EQ(peer.take(18), "\5\1\0\3\13api.example\x19\x2b"s);
      dribble("\5\0\0"s + boundAddresses[seed % 3] + "\0\1"s);
      peer.relayTo(api.port());
    });
    kube::ApiTransport transport(through(urlWithPassword("socks5", proxy.port())));
    EXPECT_EQ(get(transport).status, 200) << seed;
  }
}

TEST_F(Proxies, ErrorsNameTheHopAndTheRemedyButNoPassword) {
  struct Case {
    const char* scheme;
    std::string answer;
    const char* cause;
    const char* remedy;
  };
  for (const Case& each : std::vector<Case>{
           {"http", "HTTP/1.1 407 s3cr@t\r\n\r\ns3cr@t", "407", "correct the user and password"},
           {"http", "HTTP/1.1 403 No\r\n\r\n", "403", "allow CONNECT"},
           {"http", "HTTP/1.1 503 No\r\n\r\n", "503", "resolve and reach"},
           {"http", "\25\3\1\0\2\2\106\r\n\r\n"s, "not HTTP", "https://"},
           {"https", "HTTP/1.1 400 Bad Request\r\n\r\n", "does not speak TLS", "with http://"},
           {"socks5", "HTTP/1.1 400 Bad Request\r\n\r\n", "does not speak SOCKS5", "scheme"},
           {"socks5", "\5\2\1\1", "refused the credentials", "correct the user and password"},
           {"socks5", "\5\0\5\2\0\1"s, "not allowed by its rules", "NO_PROXY"}}) {
    const FakeServer proxy([&](Peer& peer) {
      peer.take(1);
      peer.write(each.answer);
      peer.readToEnd();
    });
    kube::ApiTransport transport(through(urlWithPassword(each.scheme, proxy.port())));
    EXPECT_THAT([&] { get(transport); },
                ThrowsMessage<http::TransportError>(
                    AllOf(HasSubstr("the proxy " + proxy.url(each.scheme)), HasSubstr("proxy-url"),
                          HasSubstr(each.cause), HasSubstr(each.remedy), Not(HasSubstr("s3cr")))));
  }
}

TEST_F(Proxies, AnyAnswerToAHandshakeEndsInAnErrorAboutTheProxy) {
  const Strings sound{"\5\2\1\0\5\0\0\3\4name\0\1"s, "HTTP/1.1 200 OK\r\nVia: proxy\r\n\r\n"};
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    std::string answer = sound[seed % 2];
    answer[random() % answer.size()] = static_cast<char>(random());
    answer.resize(random() % (answer.size() - 5));
    const FakeServer proxy([&](Peer& peer) {
      peer.take(1);
      peer.write(answer);
    });
    kube::ApiTransport transport(
        through(urlWithPassword(seed % 2 == 0 ? "socks5" : "http", proxy.port())));
    EXPECT_THAT([&] { get(transport); },
                ThrowsMessage<http::TransportError>(Not(HasSubstr("s3cr"))))
        << seed;
  }
}

// 0.0.0.0 reaches this machine, but is not exempt from proxies as loopback is.
class LiveProxies : public Proxies {
 protected:
  [[nodiscard]] config::ClusterAccess reachableBothWays() const {
    auto access = accessTo(fmt::format("https://0.0.0.0:{}", api.port()));
    access.tlsServerName = "api.example";
    return access;
  }
};

TEST_F(LiveProxies, AChangeRetiresThePool) {
  const FakeServer first(tunnel());
  const FakeServer second(tunnel());
  kube::ApiTransport transport(reachableBothWays(), router);
  router->setSettings({{first.url("http")}});
  get(transport);
  router->setSettings({{second.url("http")}});
  get(transport);
  get(transport);

  EXPECT_EQ(first.connections(), 1);
  EXPECT_EQ(second.connections(), 1);
  EXPECT_TRUE(eventually([&] { return first.closed() == 1; }));
  EXPECT_FALSE(transport.fellBack());
}

Task<void> watchUntilCut(kube::ApiTransport& transport, std::function<void()> onOpen) {
  http::Request watch{.target = "/watch", .timeout = kPatience};
  watch.onBody = [&](std::string_view) { onOpen(); };
  co_await transport.send(std::move(watch));
}

TEST_F(LiveProxies, AWatchIsCutOnceTheNewProxyIsKnownToWork) {
  const FakeServer endless([](Peer& peer) {
    peer.acceptTls(testIdentity());
    peer.readRequest();
    peer.write("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n");
    peer.readToEnd();
  });
  const FakeServer proxy(tunnel());
  auto access = reachableBothWays();
  access.server.address.port = endless.port();
  kube::ApiTransport transport(access, router);
  const auto change = [&] { router->setSettings({{proxy.url("http")}}); };

  EXPECT_THAT([&] { await(race(watchUntilCut(transport, change), transport.followRoute())); },
              ThrowsMessage<http::TransportError>(HasSubstr("new route")));
  EXPECT_EQ(proxy.connections(), 1);
}

TEST_F(LiveProxies, AWrongValueLeavesTheLastRouteThatWorked) {
  const FakeServer good(tunnel());
  const FakeServer silent([](Peer& peer) { peer.readToEnd(); });
  kube::ApiTransport transport(reachableBothWays(), router);
  router->setOpenShift({good.url("http")}, "");
  get(transport);

  for (const std::string& wrong :
       {fmt::format("http://127.0.0.1:{}", freePort()), "ftp://x"s, silent.url("http")}) {
    router->setOpenShift({wrong}, "");
    EXPECT_EQ(get(transport).status, 200) << wrong;
    EXPECT_EQ(get(transport).status, 200) << wrong;
    EXPECT_TRUE(transport.fellBack()) << wrong;
  }
  EXPECT_EQ(silent.connections(), 1);
  EXPECT_EQ(api.connections(), good.connections());

  router->setOpenShift({good.url("http")}, "");
  get(transport);
  EXPECT_FALSE(transport.fellBack());
}

TEST_F(LiveProxies, WhenTheClustersProxyDiesTheWayByWhichItWasLearntRemains) {
  auto proxy = std::make_unique<FakeServer>(tunnel());
  kube::ApiTransport transport(reachableBothWays(), router);
  router->setOpenShift({proxy->url("http")}, "");
  get(transport);
  proxy.reset();

  EXPECT_EQ(get(transport).status, 200);
  EXPECT_TRUE(transport.fellBack());
}

TEST_F(LiveProxies, AProxyThatHasNeverWorkedIsNotBypassed) {
  router->setSettings({{fmt::format("http://127.0.0.1:{}", freePort())}});
  kube::ApiTransport transport(reachableBothWays(), router);
  EXPECT_THAT([&] { get(transport); }, ThrowsMessage<Error>(HasSubstr("settings file")));
  EXPECT_EQ(api.connections(), 0);
}

}  // namespace
}  // namespace ccmigrate::testing
