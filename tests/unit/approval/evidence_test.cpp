#include "reconcilers/approver/evidence.h"

#include <gtest/gtest.h>

#include "controller/http/network_prober.h"
#include "controller/http/server.h"
#include "tests/support/pki.h"
#include "tests/support/scratch.h"

namespace ccmigrate::reconcilers {
namespace {

using testing::Authority;
using testing::KeyPair;

Task<void> ask(int port, std::string roots, policy::Observations& observed) {
  http::NetworkProber prober([](const config::Url&) { return http::Route{}; });
  const policy::Verdict verdict{.need = policy::Verdict::Need::CurrentCertificate,
                                .kubeletIp = Ip::parse("127.0.0.1").value(),
                                .kubeletPort = port};
  observed = co_await observe(prober, verdict, std::move(roots));
}

Task<void> serveAndAsk(http::Server::Options options, std::string roots,
                       policy::Observations& observed) {
  http::Server kubelet(std::move(options), [](std::string_view) { return http::Page{}; });
  co_await race(kubelet.run(), ask(kubelet.port(), std::move(roots), observed));
}

// What is seen of a TLS server that stands in for a kubelet.
std::optional<api::Identity> identityOf(const KeyPair& served, const Authority& trusted) {
  const testing::Scratch scratch;
  policy::Observations observed;
  runToCompletion(serveAndAsk(
      {"127.0.0.1:0", scratch.write("crt", served.certificate), scratch.write("key", served.key)},
      trusted.certificate(), observed));
  return observed.certificate.value().identity;
}

TEST(Evidence, OnlyACertificateThatVerifiesByItselfCounts) {
  const Authority roots;
  const testing::Subject own{
      .commonName = "system:node:w1", .dnsNames = {"w1"}, .ips = {"127.0.0.1"}};
  const auto seen = identityOf(roots.issue(own), roots);
  ASSERT_TRUE(seen);
  EXPECT_EQ(seen->commonNames, Strings{"system:node:w1"});
  EXPECT_EQ(seen->ips.at(0).text(), "127.0.0.1");
  EXPECT_EQ(seen->dnsNames, Strings{"w1"});

  EXPECT_FALSE(identityOf(roots.issue(own, {-48h, -1h}), roots)) << "expired";
  EXPECT_FALSE(identityOf(Authority("other").issue(own), roots)) << "another CA";
  EXPECT_FALSE(identityOf(roots.issue({.commonName = own.commonName, .ips = {"192.0.2.1"}}), roots))
      << "another IP";
  const Authority middle = roots.intermediate("middle");
  KeyPair chained = middle.issue(own);
  chained.certificate += middle.certificate();
  EXPECT_FALSE(identityOf(chained, roots)) << "through an intermediate";
}

}  // namespace
}  // namespace ccmigrate::reconcilers
