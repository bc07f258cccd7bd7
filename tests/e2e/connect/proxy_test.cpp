#include <gmock/gmock.h>

#include "controller/api/core.h"
#include "controller/api/openshift.h"
#include "tests/support/control_plane.h"
#include "tests/support/objects.h"
#include "tests/support/squid.h"

namespace ccmigrate::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Proxied : public ::testing::Test {
 protected:
  [[nodiscard]] std::string kubeconfigAt(std::string_view host,
                                         Json cluster = Json::object()) const {
    cluster.set("server", fmt::format("https://{}:{}", host, plane.port()));
    cluster.set("tls-server-name", "localhost");
    return plane.kubeconfigWith(Json::object({{"token", ControlPlane::kAdminToken}}), cluster);
  }

  [[nodiscard]] Outcome check(StringMap environment) const {
    return Ccmigrate{kubeconfigAt(Squid::kHiddenHost), std::move(environment)}.run({"check"});
  }

  // That takes a watch to hear of the CSR, and a write to approve it.
  bool approvesANewNode() {
    ++hosts;
    const Host host = numberedHost(fmt::format("worker-{}", hosts), hosts);
    addLinkedHost(plane.admin(), host);
    addCsr(*plane.as(nodeUser(host.name)),
           csrObject(host.name, certificateRequest(servingSubject(host))));
    return eventually([&] { return csrState(plane.admin(), host.name) == "Approved"; });
  }

  static bool shows(const Operator& running, const char* source, const std::string& proxy) {
    const StringMap labels{{"traffic", "apiserver"}, {"source", source}, {"proxy", proxy}};
    return eventually([&] { return running.metric("ccmigrate_proxy_info", labels) == 1; });
  }

  static bool fallbackBecomes(const Operator& running, double value) {
    return eventually([&] { return running.metric("ccmigrate_proxy_fallback") == value; });
  }

  ControlPlane& plane = ControlPlane::shared(machineApiCrds() + Crds{{api::kProxies}});
  std::unique_ptr<Squid> squid = std::make_unique<Squid>(plane.port());
  Scratch scratch;
  int hosts = 0;
};

TEST_F(Proxied, CheckGoesThroughATlsProxyAndSaysSo) {
  const Outcome outcome =
      check({{"https_proxy", squid->tlsUrl()}, {"SSL_CERT_FILE", squid->caFile()}});
  EXPECT_EQ(outcome.exit, 0) << outcome.text();
  EXPECT_THAT(outcome.text(), AllOf(HasSubstr(squid->tlsOrigin()), HasSubstr("HTTPS_PROXY"),
                                    Not(HasSubstr("s3cr"))));
}

TEST_F(Proxied, TheSystemsRootsDoNotVouchForTheApiServer) {
  const std::string roots = scratch.write("roots", squid->ca() + plane.serverCa().certificate());
  const Json otherCa =
      Json::object({{"certificate-authority-data", encodeBase64(Authority().certificate())}});
  const Ccmigrate product{kubeconfigAt(Squid::kHiddenHost, otherCa),
                          {{"HTTPS_PROXY", squid->tlsUrl()}, {"SSL_CERT_FILE", roots}}};
  const Outcome outcome = product.run({"check"});
  EXPECT_EQ(outcome.exit, 2);
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("unknown authority"), HasSubstr("certificate-authority")));
}

TEST_F(Proxied, AnErrorNamesTheHopAndHidesThePassword) {
  const Squid strict(freePort());
  for (const auto& [url, hint] : StringMap{{squid->tlsUrl(), "SSL_CERT_FILE"},
                                           {"https" + squid->plainUrl().substr(4), "with http://"},
                                           {"http" + squid->tlsUrl().substr(5), "with https://"},
                                           {squid->plainUrl("s3cr-wrong"), "407"},
                                           {strict.plainUrl(), "403"}}) {
    const Outcome outcome = check({{"HTTPS_PROXY", url}});
    EXPECT_EQ(outcome.exit, 2) << url;
    EXPECT_THAT(outcome.text(),
                AllOf(HasSubstr("the proxy http"), HasSubstr(hint), Not(HasSubstr("s3cr"))));
  }
}

TEST_F(Proxied, TheOperatorsWatchesOutliveAChangeOfProxy) {
  const auto settle = [&](const std::string& url, const std::string& caFile) {
    const Json proxy = Json::object({{"httpsProxy", url}, {"caFile", caFile}});
    return scratch.write("settings.json", Json::object({{"proxy", proxy}}).dump());
  };
  const auto running = Ccmigrate{kubeconfigAt(Squid::kHiddenHost)}.startOperator(
      {"--config", settle(squid->tlsUrl(), squid->caFile())});
  ASSERT_TRUE(approvesANewNode()) << running->log();

  const Squid next(plane.port());
  settle(next.tlsUrl(), squid->caFile());
  ASSERT_TRUE(shows(*running, "settings", next.tlsOrigin())) << running->log();
  EXPECT_TRUE(approvesANewNode()) << running->log();
  EXPECT_TRUE(fallbackBecomes(*running, 1));

  settle(next.tlsUrl(), next.caFile());
  EXPECT_TRUE(fallbackBecomes(*running, 0)) << running->log();
  EXPECT_TRUE(approvesANewNode()) << running->log();
  squid->freeze();
  EXPECT_TRUE(approvesANewNode()) << running->log();
  EXPECT_THAT(running->log() + running->metrics(), Not(HasSubstr("s3cr")));
}

TEST_F(Proxied, AWrongProxyObjectCannotHideItsCorrection) {
  const auto publish = [&](const std::string& url) {
    plane.admin().patchStatus(api::kProxies.path({}, "cluster"),
                              Json::object({{"httpsProxy", url}}));
  };
  add(plane.admin(), api::kProxies, {}, "cluster");
  plane.admin().ensureNamespace("openshift-config-managed");
  add(plane.admin(), api::kConfigMaps, "openshift-config-managed", "trusted-ca-bundle",
      Json::object({{"data", Json::object({{"ca-bundle.crt", squid->ca()}})}}));
  const std::string dead = fmt::format("http://127.0.0.1:{}", freePort());
  publish(dead);
  // This address reaches loopback, but is not exempt from proxies as 127.0.0.1 is.
  const auto running = Ccmigrate{kubeconfigAt("0.0.0.0")}.startOperator({});

  ASSERT_TRUE(shows(*running, "openshift", dead)) << running->log();
  EXPECT_TRUE(approvesANewNode()) << running->log();
  EXPECT_TRUE(fallbackBecomes(*running, 1));

  publish(squid->tlsUrl());
  ASSERT_TRUE(shows(*running, "openshift", squid->tlsOrigin())) << running->log();
  ASSERT_TRUE(fallbackBecomes(*running, 0)) << running->log();
  EXPECT_TRUE(approvesANewNode()) << running->log();

  squid.reset();
  publish("");
  EXPECT_TRUE(shows(*running, "none", "direct")) << running->log();
}

}  // namespace
}  // namespace ccmigrate::testing
