#include <gmock/gmock.h>

#include "controller/api/route.h"
#include "tests/e2e/health/guarding.h"
#include "tests/support/control_plane.h"
#include "tests/support/loopback.h"
#include "tests/support/objects.h"
#include "tests/support/openshift/router.h"

// Discovery and the Prometheus gate, seen through `guard`. Every address is on loopback.
namespace ccmigrate::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// A real Prometheus that scrapes one target.
class Prometheus {
 public:
  explicit Prometheus(int target) {
    const std::string config = scratch_.write(
        "prometheus.yml", fmt::format("global: {{scrape_interval: 200ms}}\n"
                                      "scrape_configs: [{{job_name: shop, static_configs: "
                                      "[{{targets: ['127.0.0.1:{}']}}]}}]\n",
                                      target));
    process_ = std::make_unique<Process>(Launch{
        {"prometheus", "--config.file=" + config, "--storage.tsdb.path=" + scratch_.path("data"),
         fmt::format("--web.listen-address=127.0.0.1:{}", port_)}});
  }

  [[nodiscard]] bool hasSeenItsTarget() const {
    const std::string query = "/api/v1/query?query=" + urlComponent("up == 1");
    return eventually([&] { return httpGet(port_, query).body.find("shop") != std::string::npos; });
  }
  [[nodiscard]] Strings gate(const std::string& query) const {
    return {"--prometheus-url", fmt::format("http://127.0.0.1:{}", port_), "--prometheus-query",
            query};
  }

 private:
  Scratch scratch_;
  int port_ = freePort();
  std::unique_ptr<Process> process_;
};

struct Selected : ::testing::Test {
  void publish(const api::Resource& resource, const std::string& name, const std::string& fields,
               const std::string& tier = "web") {
    Json object = Json::parse(fields);
    object.child("metadata").child("labels").set("tier", tier);
    add(plane.admin(), resource, "default", name, object);
  }
  void addGateway(const std::string& name, int listener, std::string_view address) {
    publish(api::kGateways, name,
            fmt::format(R"({{
        "spec": {{"listeners": [{{"name": "web", "protocol": "HTTP", "port": {}}}]}},
        "status": {{"addresses": [{{"value": "{}"}}]}}}})",
                        listener, address));
  }
  void addHttpRoute(const std::string& name, std::string_view gateway, std::string_view host) {
    publish(api::kHttpRoutes, name,
            fmt::format(R"({{"spec": {{"hostnames": ["{}"]}},
        "status": {{"parents": [{{"parentRef": {{"name": "{}"}},
                                 "conditions": [{{"type": "Accepted", "status": "True"}}]}}]}}}})",
                        host, gateway));
  }
  void addLoadBalancer(const std::string& name, int port, const std::string& tier = "web") {
    publish(api::kServices, name,
            fmt::format(R"({{
        "spec": {{"type": "LoadBalancer", "ports": [{{"port": {}}}]}},
        "status": {{"loadBalancer": {{"ingress": [{{"ip": "127.0.0.1"}}]}}}}}})",
                        port),
            tier);
  }

  ControlPlane& plane = ControlPlane::shared(gatewayApiCrds());
  Routes routes;
  // Sent a request directly, it answers 502 and so plays a Gateway without a backend.
  Router deadEnd{routes};
  // Any web server will do as the application.
  std::unique_ptr<Operator> application =
      plane.ccmigrate().startOperator({"--dry-run", "--components=approver"});
};

TEST_F(Selected, RoutesAreGuardedUnlessTheyFailedAlready) {
  application->waitUntilReady();
  addGateway("edge", application->metricsPort(), "127.0.0.1");
  addHttpRoute("shop", "edge", "127.0.0.1");
  addGateway("broken", deadEnd.port(), "127.0.0.1");
  addHttpRoute("broken", "broken", "127.0.0.1");
  // The host leads to a live server, but not to the Gateway.
  addGateway("elsewhere", application->metricsPort(), "127.0.0.2");
  addHttpRoute("bait", "elsewhere", "127.0.0.1");
  addLoadBalancer("db", application->metricsPort());
  addLoadBalancer("unchosen", application->metricsPort(), "batch");
  publish(api::kIngresses, "unserved", R"({"spec": {"rules": [{"host": "a.test"}]}})");

  PausedGuard guarded(plane.ccmigrate(),
                      guard(kEndlessSoak) + Strings{"-l", "tier in (web)", "-o", "json"});
  application->kill();
  const Outcome outcome = guarded.finish();
  ASSERT_EQ(outcome.exit, 1) << outcome.text();
  const Json report = outcome.json();
  EXPECT_THAT(report["probed"].strings(),
              ElementsAre("httproute/default/shop", "service/default/db"));
  EXPECT_THAT(report["regressions"].at(0)["message"].string(), HasSubstr("connect"));
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("left out httproute/default/bait: not allowed"),
                                 HasSubstr("left out httproute/default/broken: status 502"),
                                 HasSubstr("left out ingress/default/unserved")));
}

TEST_F(Selected, ByDefaultOnlyWhatAsksForIt) {
  application->waitUntilReady();
  addLoadBalancer("db", application->metricsPort());
  addLoadBalancer("other", application->metricsPort());
  plane.admin().patch(api::kServices.path("default", "db"),
                      Json::parse(R"({"metadata": {"labels": {"ccmigrate.io/probe": "true"}}})"));
  const Outcome outcome = plane.ccmigrate().run(guard() + Strings{"-o", "json", "--", "true"});
  ASSERT_EQ(outcome.exit, 0) << outcome.text();
  EXPECT_THAT(outcome.json()["probed"].strings(), ElementsAre("service/default/db"));
}

TEST_F(Selected, APrometheusQueryIsOneMoreGate) {
  const Prometheus prometheus(application->metricsPort());
  ASSERT_TRUE(prometheus.hasSeenItsTarget());
  const std::vector<std::pair<std::string, std::string>> unfit{
      {"up{", "parse error"}, {"no_such_metric", "no sample"}, {"up[1m]", "instant vector"}};
  for (const auto& [query, cause] : unfit) {
    const Outcome outcome =
        plane.ccmigrate().run(guard() + prometheus.gate(query) + Strings{"--", "true"});
    EXPECT_EQ(outcome.exit, 1);
    EXPECT_THAT(outcome.out, AllOf(HasSubstr(cause), HasSubstr("was not run")));
  }

  // A scrape can time out on a busy machine.
  const Strings gate = prometheus.gate(R"(max_over_time(up{job="shop"}[5s]))");
  PausedGuard guarded(plane.ccmigrate(), guard(kEndlessSoak) + gate);
  application->kill();
  const Outcome outcome = guarded.finish();
  EXPECT_EQ(outcome.exit, 1);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("the Prometheus query fails"), HasSubstr("returned 0")));
}

}  // namespace
}  // namespace ccmigrate::testing
