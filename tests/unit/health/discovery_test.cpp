#include <gmock/gmock.h>

#include "controller/api/feed.h"
#include "controller/base/yaml.h"
#include "controller/policy/route_discovery.h"
#include "controller/policy/route_urls.h"

namespace ccmigrate::policy {
namespace {

using api::Availability;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

template <class T>
void put(api::Table<T>& table, std::string_view key, const std::string& yaml) {
  Json object = parseDocuments(yaml, "test").at(0).root;
  const auto parts = split(key, '/');
  object.child("metadata").set("name", parts.back());
  if (parts.size() > 1) object.child("metadata").set("namespace", parts.front());
  table.objects.insert_or_assign(std::string(key), api::decodeObject<T>(object));
}

std::string admitted(std::string_view host, std::string_view spec = "{tls: {}}") {
  return fmt::format(
      "{{spec: {}, status: {{ingress: [{{host: '{}', conditions: [{{type: Admitted, status: "
      "'True'}}]}}]}}}}",
      spec, host);
}

std::string pem(std::string_view text, std::string_view label = "CERTIFICATE") {
  return fmt::format("-----BEGIN {0}-----\n{1}\n-----END {0}-----\n", label, text);
}

class Discover : public ::testing::Test {
 protected:
  void SetUp() override {
    for (api::TableState* table : std::initializer_list<api::TableState*>{
             &tables.consoleRoutes, &tables.oauthRoute, &tables.canaryRoute, &tables.routerServices,
             &tables.ingressCertificate, &tables.oauthCertificate, &tables.clusterTrust,
             &tables.clusterConfig, &tables.routes, &tables.ingresses, &tables.httpRoutes,
             &tables.services, &tables.gateways}) {
      table->availability = Availability::Synced;
    }
  }

  void addPlatform() {
    put(tables.consoleRoutes, "openshift-console/console", admitted("console.test"));
    put(tables.oauthRoute, "openshift-authentication/oauth-openshift", admitted("oauth.test"));
    put(tables.canaryRoute, "openshift-ingress-canary/canary", admitted("canary.test"));
  }

  // "name url" for each target, then "name: cause" for each route that is left out.
  Strings found() const {
    Strings lines;
    const api::RouteBaseline routes = discoverRoutes(tables).routes;
    for (const auto& target : routes.targets) lines.push_back(target.name + " " + target.url);
    for (const auto& [name, cause] : routes.leftOut)
      lines.push_back(fmt::format("{}: {}", name, cause));
    return lines;
  }

  api::RouteTables tables{api::LabelSelector()};
};

TEST_F(Discover, ThePlatformsRoutesWithTheirOwnRules) {
  addPlatform();
  tables.routes.objects = tables.consoleRoutes.objects;
  tables.ingressCertificate.objects["a"].data["ca-bundle.crt"] = pem("ingress");
  EXPECT_THAT(found(), ElementsAre("console https://console.test/",
                                   "oauth-openshift https://oauth.test/healthz",
                                   "canary https://canary.test/"));
  const auto checks = healthChecks(discoverRoutes(tables).routes, {});
  const api::Probe console{
      .url = "https://console.test/", .caBundle = pem("ingress"), .highestStatus = 200};
  const api::Probe oauth{.url = "https://oauth.test/healthz", .caBundle = pem("ingress")};
  const api::Probe canary{.url = "https://canary.test/",
                          .verifyCertificate = false,
                          .highestStatus = 200,
                          .bodyContains = "Healthcheck requested",
                          .timeout = 10s};
  EXPECT_EQ(checks.at(0).probe, console);
  EXPECT_EQ(checks.at(1).probe, oauth);
  EXPECT_EQ(checks.at(2).probe, canary);
}

TEST_F(Discover, ACustomConsoleAndEveryTrustButNoKey) {
  addPlatform();
  put(tables.consoleRoutes, "openshift-console/console-custom", admitted("my.test"));
  tables.consoleRoutes.objects["openshift-console/console-custom"].certificates =
      pem("custom") + pem("secret", "PRIVATE KEY");
  tables.ingressCertificate.objects["a"].data["ca-bundle.crt"] = pem("ingress");
  tables.oauthCertificate.objects["a"].data["ca-bundle.crt"] = pem("ingress") + pem("oauth");
  put(tables.clusterTrust, "cluster", "spec: {trustedCA: {name: company}}");
  tables.clusterConfig.objects["openshift-config/company"].data["ca-bundle.crt"] = pem("company");
  tables.clusterConfig.objects["openshift-config/other"].data["ca-bundle.crt"] = pem("other");
  EXPECT_EQ(found().at(0), "console https://my.test/");
  EXPECT_EQ(discoverRoutes(tables).routes.caBundle,
            pem("custom") + pem("ingress") + pem("oauth") + pem("company"));
}

TEST_F(Discover, APlatformRouteThatIsNotAdmittedIsAProblem) {
  put(tables.consoleRoutes, "openshift-console/console",
      "status: {ingress: [{host: c.test, conditions: [{type: Admitted, status: 'False'}]}]}");
  EXPECT_THAT(discoverRoutes(tables).problems, ElementsAre(HasSubstr("openshift-console/console")));
}

TEST_F(Discover, TablesThatCannotBeRead) {
  struct Case {
    api::TableState& table;
    Availability availability;
    std::string problem;
    bool pending;
    size_t problems;
    size_t notes;
  };
  const std::vector<Case> cases{
      {tables.consoleRoutes, Availability::Absent, "", false, 0, 0},
      {tables.oauthRoute, Availability::Unsynced, "", true, 0, 0},
      {tables.oauthRoute, Availability::Unsynced, "503", false, 1, 0},
      {tables.oauthRoute, Availability::Forbidden, "403", false, 1, 0},
      {tables.ingresses, Availability::Unsynced, "503", false, 1, 0},
      {tables.ingresses, Availability::Forbidden, "403", false, 0, 1},
      {tables.clusterConfig, Availability::Forbidden, "403", false, 0, 1},
  };
  for (const Case& each : cases) {
    SetUp();
    each.table.availability = each.availability;
    each.table.problem = each.problem;
    const Discovery discovery = discoverRoutes(tables);
    EXPECT_EQ(std::tuple(discovery.pending, discovery.problems.size(), discovery.notes.size()),
              std::tuple(each.pending, each.problems, each.notes))
        << each.table.selection.text() << " " << each.problem;
  }
}

TEST_F(Discover, ATenantsRouteMayReachOnlyTheRouters) {
  addPlatform();
  put(tables.routerServices, "openshift-ingress/router-default",
      "status: {loadBalancer: {ingress: [{ip: 192.0.2.80}]}}");
  put(tables.routes, "tenant/bait", R"(
    status:
      ingress:
        - host: internal.test
          routerCanonicalHostname: internal.test
          conditions: [{type: Admitted, status: 'True'}])");
  const api::HealthCheck check = healthChecks(discoverRoutes(tables).routes, {}).back();
  EXPECT_EQ(check.probe.url, "http://internal.test/");
  EXPECT_EQ(check.probe.reach, api::Probe::Reach::Listed);
  EXPECT_FALSE(check.probe.followRedirects);
  EXPECT_THAT(check.probe.allowedHosts,
              ElementsAre("console.test", "oauth.test", "canary.test", "192.0.2.80"));
}

TEST_F(Discover, Ingresses) {
  const std::string status = "\nstatus: {loadBalancer: {ingress: [{ip: '2001:db8::1'}]}}";
  put(tables.ingresses, "a/two", R"(spec:
    tls: [{hosts: ['*.shop.test']}]
    rules:
      - {host: www.shop.test, http: {paths: [{path: '/api(/|$)(.*)'}]}}
      - {host: plain.test})" + status);
  put(tables.ingresses, "a/default", "spec: {defaultBackend: {}}" + status);
  put(tables.ingresses, "a/wild", "spec: {rules: [{host: '*.shop.test'}]}" + status);
  put(tables.ingresses, "a/unserved", "spec: {rules: [{host: a.test}]}");
  EXPECT_THAT(found(), ElementsAre("ingress/a/default http://[2001:db8::1]/",
                                   "ingress/a/two/plain.test http://plain.test/",
                                   "ingress/a/two/www.shop.test https://www.shop.test/api",
                                   "ingress/a/unserved: no controller has given it an address",
                                   "ingress/a/wild: it has no host that can be requested"));
}

TEST_F(Discover, HttpRoutes) {
  put(tables.gateways, "infra/edge", R"(
    spec:
      listeners:
        - {name: web, protocol: HTTP, port: 80}
        - {name: tls, protocol: HTTPS, port: 8443, hostname: '*.shop.test'}
    status: {addresses: [{value: 192.0.2.9}]})");
  const auto route = [](std::string_view spec, std::string_view ref, std::string_view accepted) {
    return fmt::format(
        "{{spec: {}, status: {{parents: [{{parentRef: {{name: edge, {}}}, conditions: [{{type: "
        "Accepted, status: '{}'}}]}}]}}}}",
        spec, ref, accepted);
  };
  const std::string spec = "{hostnames: [a.shop.test], rules: [{matches: [{path: {value: /v1}}]}]}";
  put(tables.httpRoutes, "a/both", route(spec, "namespace: infra", "True"));
  put(tables.httpRoutes, "a/plain", route(spec, "namespace: infra, sectionName: web", "True"));
  put(tables.httpRoutes, "infra/any", route("{}", "port: 80", "True"));
  put(tables.httpRoutes, "a/refused", route(spec, "namespace: infra", "False"));
  put(tables.httpRoutes, "infra/mesh", route(spec, "kind: Service", "True"));
  EXPECT_THAT(found(),
              ElementsAre("httproute/a/both https://a.shop.test:8443/v1",
                          "httproute/a/plain http://a.shop.test/v1",
                          "httproute/infra/any http://192.0.2.9/",
                          HasSubstr("a/refused: no Gateway"), HasSubstr("mesh: no Gateway")));
  EXPECT_THAT(discoverRoutes(tables).routes.targets.at(0).allowedHosts, ElementsAre("192.0.2.9"));
}

TEST_F(Discover, LoadBalancers) {
  const std::string status = "\nstatus: {loadBalancer: {ingress: [{hostname: lb.test}]}}";
  put(tables.services, "a/db", "spec: {type: LoadBalancer, ports: [{port: 5432}]}" + status);
  put(tables.services, "a/dns",
      "spec: {type: LoadBalancer, ports: [{port: 53, protocol: UDP}]}" + status);
  put(tables.services, "a/inner", "spec: {type: ClusterIP, ports: [{port: 80}]}");
  put(tables.services, "a/new", "spec: {type: LoadBalancer, externalIPs: [192.0.2.1]}");
  EXPECT_THAT(found(),
              ElementsAre("service/a/db tcp://lb.test:5432", "service/a/dns: it has no TCP port",
                          "service/a/new: its load balancer has no address"));
}

TEST_F(Discover, RefusesMoreRoutesThanABaselineHolds) {
  for (size_t i = 0; i < kMostSelectedRoutes; ++i) tables.ingresses.objects[std::to_string(i)] = {};
  EXPECT_THAT(discoverRoutes(tables).problems, IsEmpty());
  tables.ingresses.objects["one-more"] = {};
  EXPECT_THAT(discoverRoutes(tables).problems, ElementsAre(HasSubstr("1001 routes")));
}

TEST(RouteUrl, KeepsATenantsTextFromChangingTheRequest) {
  for (const char* host :
       {"", "a.test:22", "a.test/x", "me@a.test", "a.test\r\nX: y", "*.a.test"}) {
    EXPECT_EQ(routeUrl("http", host, 0, "/"), "") << host;
  }
  EXPECT_EQ(routeUrl("http", "a.test", 0, "@b.test/"), "http://a.test/");
  EXPECT_EQ(routeUrl("http", "a.test", 0, ".b.test/"), "http://a.test/");
  EXPECT_EQ(routeUrl("http", "a.test", 0, "/x HTTP/1.1\r\n"), "http://a.test/x");
  EXPECT_EQ(routeUrl("https", "a.test", 443, "/x?y=1"), "https://a.test/x");
}

TEST(HealthChecks, TheUsersProbesAndTheQuery) {
  const api::RouteBaseline routes{
      .targets = {{.name = "route/a/b"}, {api::RouteTarget::Kind::Console, "console"}},
      .caBundle = pem("cluster")};
  const api::HealthSpec spec{
      .probes = {{.url = "https://a.test/?token=1", .caBundle = pem("own"), .status = 302},
                 {.url = "https://a.test/?token=2"},
                 {.url = "https://a.test/?token=2"},
                 {.url = "https://b.test/", .name = "console"}},
      .prometheus = api::PrometheusQuery{"http://p.test/prom/", "up{job=\"a&b\"}"}};
  const auto checks = healthChecks(routes, spec);
  Strings names;
  for (const auto& check : checks) names.push_back(check.name);
  ASSERT_THAT(names, ElementsAre("console", "https://a.test/", "https://a.test/ (2)", "console (2)",
                                 "prometheus", "route/a/b"));
  EXPECT_THAT(checks[1].probe.caBundle, HasSubstr(pem("cluster") + pem("own")));
  EXPECT_EQ(checks[1].probe.lowestStatus, 302);
  EXPECT_FALSE(checks[1].probe.followRedirects);
  EXPECT_EQ(checks[4].probe.url, "http://p.test/prom/api/v1/query?query=up%7Bjob%3D%22a%26b%22%7D");
  EXPECT_TRUE(nothingToProbe({}, {.prometheus = spec.prometheus}));
}

}  // namespace
}  // namespace ccmigrate::policy
