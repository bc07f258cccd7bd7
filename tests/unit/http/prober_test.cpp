#include <gmock/gmock.h>
#include <netinet/in.h>
#include <poll.h>

#include "controller/http/network_prober.h"
#include "controller/kube/api_transport.h"
#include "tests/support/eventually.h"
#include "tests/support/loopback.h"
#include "tests/unit/http/fake_server.h"

namespace ccmigrate::testing {
namespace {

using namespace std::string_literals;
using http::Fault;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Reach = api::Probe::Reach;

// Knows router.test and tenant.test at 127.0.0.1 and other.test at 127.0.0.2, and never answers
// for hang.test.
class FakeDns {
 public:
  FakeDns() {
    const sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(bind(socket_.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
              0);
    thread_ = std::jthread([this](const std::stop_token& stop) {
      pollfd waiting{socket_.number(), POLLIN};
      while (!stop.stop_requested()) {
        if (poll(&waiting, 1, 10) > 0) answerOne();
      }
    });
  }

  [[nodiscard]] http::Resolver resolver() const {
    return http::Resolver(fmt::format("127.0.0.1:{}", http::localPort(socket_)));
  }

 private:
  void answerOne() const {
    std::string packet(512, '\0');
    sockaddr_in from{};
    socklen_t size = sizeof from;
    auto* sender = reinterpret_cast<sockaddr*>(&from);
    packet.resize(recvfrom(socket_.number(), packet.data(), packet.size(), 0, sender, &size));
    const std::string name = packet.substr(12, packet.find('\0', 12) - 12);
    if (name == "\4hang\4test") return;
    const bool known = contains(Strings{"\6router\4test", "\6tenant\4test", "\5other\4test"}, name);
    packet.resize(12 + name.size() + 5);
    const bool answered = known && packet.ends_with("\0\1\0\1"s);
    packet.replace(
        2, 10,
        "\x81"s + (known ? '\x80' : '\x83') + "\0\1\0"s + (answered ? '\1' : '\0') + "\0\0\0\0"s);
    if (answered) {
      packet += "\xC0\14\0\1\0\1\0\0\0\1\0\4\177\0\0"s + (name == "\5other\4test" ? '\2' : '\1');
    }
    sendto(socket_.number(), packet.data(), packet.size(), 0, sender, size);
  }

  http::Descriptor socket_{socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
  std::jthread thread_;
};

class Probes : public ::testing::Test {
 protected:
  api::ProbeResult probe(api::Probe wanted) {
    if (wanted.timeout == api::Probe().timeout) wanted.timeout = kPatience;
    return await(prober.probe(std::move(wanted)));
  }

  void serveSite(Peer& peer) {
    auto request = peer.readRequest();
    seen.add(join(
        {request.target, request.fields["authorization"], request.fields["proxy-authorization"]},
        "|"));
    const std::string& target = request.target;
    if (target == "/eof") return;
    if (target == "/down") return peer.reply(503, "no endpoints");
    if (target == "/loop") return peer.reply(302, "", "Location: loop\r\n");
    if (target.starts_with("/to?"))
      return peer.reply(307, "", "Location: " + target.substr(4) + "\r\n");
    if (target == "/late-word") return peer.reply(200, std::string(500000, 'x') + "welcome");
    if (target == "/endless") {
      peer.write("HTTP/1.1 200 OK\r\n\r\n");
      while (true) peer.write(std::string(65536, 'x'));
    }
    if (target != "/hang") peer.reply(200, "welcome");
    peer.readToEnd();
  }

  Journal seen;
  FakeDns dns;
  FakeServer plain{[this](Peer& peer) { serveSite(peer); }};
  FakeServer secure{[this](Peer& peer) {
    peer.acceptTls(testIdentity());
    serveSite(peer);
  }};
  std::string site = plain.url("http");
  http::Route route;
  http::NetworkProber prober{[this](const config::Url&) { return route; }, dns.resolver()};
};

TEST_F(Probes, TellFaultsApart) {
  struct Case {
    api::Probe probe;
    Fault fault;
    std::string detail;
  };
  const std::string& ca = testCa().certificate();
  const std::string closed = fmt::format("://127.0.0.1:{}", freePort());
  for (const Case& each : std::vector<Case>{
           {{.url = secure.url(), .caBundle = ca, .bodyContains = "welcome"}, Fault::None},
           {{.url = secure.url(), .caBundle = testIdentity().certificate}, Fault::None},
           {{.url = secure.url(), .verifyCertificate = false}, Fault::None},
           {{.url = fmt::format("https://localhost:{}", secure.port()), .caBundle = ca},
            Fault::None},
           {{.url = fmt::format("http://router.test:{}", plain.port())}, Fault::None},
           {{.url = plain.url("tcp")}, Fault::None},
           {{.url = site + "/to?" + secure.url(), .caBundle = ca}, Fault::None},
           {{.url = site + "/late-word", .bodyContains = "welcome"}, Fault::None},
           {{.url = site + "/endless"}, Fault::None},
           {{.url = site + "/down", .lowestStatus = 503, .highestStatus = 503}, Fault::None},
           {{.url = "https://missing.test"}, Fault::Dns, "missing.test"},
           {{.url = "https://hang.test", .timeout = 300ms}, Fault::Dns, "timeout"},
           {{.url = "https" + closed}, Fault::Connect, "refused"},
           {{.url = "tcp" + closed}, Fault::Connect, "refused"},
           {{.url = secure.url()}, Fault::Tls, "unknown authority"},
           {{.url = secure.url(), .caBundle = "text"}, Fault::Tls, "no PEM certificate"},
           {{.url = fmt::format("https://router.test:{}", secure.port()), .caBundle = ca},
            Fault::Tls,
            "another name"},
           {{.url = site + "/hang", .timeout = 300ms}, Fault::Timeout, "timeout after 0.3s"},
           {{.url = site + "/eof"}, Fault::Eof, "closed"},
           {{.url = site + "/down"}, Fault::Status, "503"},
           {{.url = site + "/loop"}, Fault::Status, "more than 10 redirects"},
           {{.url = site + "/loop", .followRedirects = false}, Fault::Status, "302"},
           {{.url = site + "/to?" + plain.url("tcp")}, Fault::Status, "unfit Location"},
           {{.url = site, .bodyContains = "goodbye"}, Fault::Body, "goodbye"},
           {{.url = site + "/endless", .bodyContains = "welcome"}, Fault::Body, "welcome"},
           {{.url = "ftp://router.test"}, Fault::NotAllowed, "scheme"},
           {{.url = "tcp://router.test"}, Fault::NotAllowed, "no port"}}) {
    const api::ProbeResult result = probe(each.probe);
    EXPECT_EQ(result.fault, each.fault) << each.probe.url << ": " << result.detail;
    EXPECT_THAT(result.detail, HasSubstr(each.detail)) << each.probe.url;
    EXPECT_LE(result.body.size(), http::kKeptProbeBodyBytes);
  }
}

TEST_F(Probes, CarryNoCredentialKeepNoConnectionAndReportWhatTheySaw) {
  const auto result = probe({.url = fmt::format("https://ann:pw@127.0.0.1:{}/down", secure.port()),
                             .caBundle = testCa().certificate()});
  probe({.url = site + "?a b"});

  EXPECT_EQ(result.status, 503);
  EXPECT_EQ(result.body, "no endpoints");
  EXPECT_EQ(result.certificateExpiry,
            Certificate::parseAll(testIdentity().certificate)[0].notAfter());
  ASSERT_THAT(seen.entries(), ElementsAre("/down||", "/?a%20b||"));
  EXPECT_TRUE(eventually([&] { return plain.closed() == 1; }));
}

TEST_F(Probes, DialOnlyWhatTheListedHostsResolveTo) {
  const auto listed = [&](const std::string& host, const std::string& path = "") {
    return probe({.url = fmt::format("http://{}:{}{}", host, plain.port(), path),
                  .reach = Reach::Listed,
                  .allowedHosts = {"missing.test", "router.test"}})
        .fault;
  };
  EXPECT_EQ(listed("router.test"), Fault::None);
  EXPECT_EQ(listed("tenant.test"), Fault::None);
  EXPECT_EQ(listed("other.test"), Fault::NotAllowed);
  EXPECT_EQ(listed("127.0.0.2"), Fault::NotAllowed);
  EXPECT_EQ(listed("tenant.test", fmt::format("/to?http://other.test:{}/", plain.port())),
            Fault::NotAllowed);
  // The unspecified address is refused with the link-local ones, and leads only to this machine.
  EXPECT_EQ(probe({.url = fmt::format("{}/to?http://0.0.0.0:{}/", site, plain.port())}).fault,
            Fault::NotAllowed);
}

TEST_F(Probes, GoThroughTheProxyWhichGetsTheAddressThatWasJudged) {
  Journal asked;
  const FakeServer proxy([&](Peer& peer) {
    const auto request = peer.readRequest();
    asked.add(request.method + " " + request.target);
    if (request.target.starts_with("refused")) return peer.reply(403);
    if (request.method == "GET") return peer.reply(200);
    peer.write("HTTP/1.1 200 OK\r\n\r\n");
    peer.relayTo(secure.port());
  });
  route = {config::ProxySource::Environment,
           config::parseProxyUrl(fmt::format("ann:pw@127.0.0.1:{}", proxy.port()))};
  api::Probe tenant{.url = "https://tenant.test",
                    .verifyCertificate = false,
                    .reach = Reach::Listed,
                    .allowedHosts = {"router.test"}};

  EXPECT_EQ(probe({.url = "https://api.example", .caBundle = testCa().certificate()}).fault,
            Fault::None);
  EXPECT_EQ(probe({.url = "http://api.example/x"}).fault, Fault::None);
  EXPECT_EQ(probe({.url = "https://refused.example"}).fault, Fault::Proxy);
  EXPECT_EQ(probe(tenant).fault, Fault::None);
  tenant.url = "https://other.test";
  EXPECT_EQ(probe(tenant).fault, Fault::NotAllowed);

  EXPECT_THAT(asked.entries(), ElementsAre("CONNECT api.example:443", "GET http://api.example/x",
                                           "CONNECT refused.example:443", "CONNECT 127.0.0.1:443"));
  EXPECT_THAT(seen.entries(), ElementsAre("/||", "/||"));
}

Task<void> probeOnce(http::Prober& prober, std::string url, std::vector<Fault>& faults) {
  api::Probe wanted{.url = std::move(url), .verifyCertificate = false, .timeout = 10 * kPatience};
  const api::ProbeResult result = co_await prober.probe(std::move(wanted));
  faults.push_back(result.fault);
}

Task<void> probeAndAsk(http::Prober& prober, std::string url, std::vector<Fault>& faults,
                       http::Transport& transport) {
  co_await SystemClock().sleep(100ms);
  co_await probeOnce(prober, std::move(url), faults);
  http::Request request{.target = "/api", .timeout = kPatience};
  const http::Response response = co_await transport.send(std::move(request));
  EXPECT_EQ(response.status, 200);
}

TEST_F(Probes, ThatHangByTheThousandHoldUpNeitherAnotherNorTheApiServer) {
  const http::Descriptor neverAccepts = http::listenTcp("127.0.0.1:0");
  const FakeServer api(echoAuthorization);
  kube::ApiTransport transport(accessTo(fmt::format("https://localhost:{}", api.port())));
  std::vector<Fault> faults;
  const auto hang = [&](size_t i) {
    const char* host = i % 20 == 0 ? "hang.test" : "127.0.0.1";
    return probeOnce(prober, fmt::format("https://{}:{}", host, http::localPort(neverAccepts)),
                     faults);
  };

  EXPECT_FALSE(await(race(
      forEachIndex(999, 999, hang),
      probeAndAsk(prober, fmt::format("http://router.test:{}", plain.port()), faults, transport))));
  EXPECT_TRUE(contains(faults, Fault::None));
}

TEST_F(Probes, FetchOnlyACertificateThatTheBundleSignedItself) {
  const Ip loopback = *Ip::parse("127.0.0.1");
  const auto fetch = [&](const FakeServer& server, const std::string& bundle) {
    return await(prober.serverCertificate(loopback, server.port(), bundle, kPatience));
  };
  const Authority middle = testCa().intermediate("middle");
  KeyPair chained = middle.issueForLoopback();
  chained.certificate += middle.certificate();
  const FakeServer indirect([&](Peer& peer) { peer.acceptTls(chained); });

  EXPECT_EQ(fetch(secure, testCa().certificate()), derOf(testIdentity().certificate));
  EXPECT_THROW(fetch(secure, Authority("other").certificate()), Error);
  EXPECT_THROW(fetch(secure, ""), Error);
  EXPECT_THROW(fetch(indirect, testCa().certificate()), Error);
  EXPECT_THAT(await(prober.resolve("router.test", kPatience)), ElementsAre(loopback));
  EXPECT_THROW(await(prober.resolve("hang.test", 100ms)), Error);
}

}  // namespace
}  // namespace ccmigrate::testing
