#include <gmock/gmock.h>

#include "controller/api/health.h"
#include "controller/api/selector.h"
#include "controller/base/error.h"
#include "controller/base/yaml.h"

namespace ccmigrate::api {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

HealthSpec specOf(const std::string& yaml) {
  return decodeHealthSpec(parseDocuments(yaml, "test").at(0).root);
}

TEST(HealthSpec, HasDefaults) {
  const HealthSpec spec = decodeHealthSpec(JsonView());
  EXPECT_EQ(spec.interval, 1s);
  EXPECT_EQ(spec.failureThreshold, 3);
  EXPECT_EQ(formatSelector(spec.selector), "ccmigrate.io/probe=true");
  EXPECT_EQ(encode(spec).dump(), "{}");
}

TEST(HealthSpec, SurvivesEncoding) {
  const HealthSpec spec = specOf(R"(
    interval: 250ms
    failureThreshold: 5
    probes:
      - {url: " https://shop.test/healthz?deep=1 ", name: shop, status: 204, timeout: 2s}
      - {url: "http://[::1]:8080", bodyContains: ok, insecureSkipVerify: true}
      - {url: "tcp://db.test:5432"}
    selector: {matchLabels: {tier: web}, matchExpressions: [{key: old, operator: DoesNotExist}]}
    prometheus: {url: "http://prometheus.test:9090", query: up})");
  EXPECT_EQ(spec.probes.at(0).url, "https://shop.test/healthz?deep=1");
  EXPECT_EQ(formatSelector(spec.selector), "tier=web,!old");
  EXPECT_EQ(decodeHealthSpec(encode(spec)), spec);
}

TEST(HealthSpec, AnEmptySelectorChoosesEverything) {
  EXPECT_TRUE(decodeHealthSpec(encode(specOf("selector: {}"))).selector.requirements.empty());
}

TEST(HealthSpec, NamesWhatIsWrongAndShowsNoSecret) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"interval: soon", "health.interval: \"soon\" is not a duration"},
      {"interval: 1", "health.interval: 1 is not a duration"},
      {"interval: 1ms", "health.interval must be from 0.1s"},
      {"failureThreshold: 0", "at least 1"},
      {"failureThreshold: 4294967297", "not a whole number"},
      {"probes: [{url: shop.test}]", "health.probes[0].url: \"shop.test\" is not a URL"},
      {"probes: [{url: 'https://a.test'}, {}]", "health.probes[1].url"},
      {"probes: [{url: 'file:///etc/passwd'}]", "is not a URL"},
      {"probes: [{url: 'ftp://a.test/?token=secret'}]", "is not a URL"},
      {"probes: [{url: 'https://me:secret@a.test/'}]", "probes carry no credentials"},
      {"probes: [{url: 'https://me:secret word@a.test/'}]", "is not a URL"},
      {R"(probes: [{url: "https://a.test/\r\nHost: b"}])", "is not a URL"},
      {"probes: [{url: 'tcp://a.test'}]", "needs a port"},
      {"probes: [{url: 'https://a.test:70000'}]", "needs a port"},
      {"probes: [{url: 'https://a.test', status: 42}]", "no HTTP status"},
      {"probes: [{url: 'https://a.test', timeout: 1h}]", "timeout must be"},
      {"probes: [{url: 'https://a.test', caBundle: /etc/ca.pem}]", "holds no certificate"},
      {"probes: [{url: 'https://a.test', caBundle: '-----BEGIN PRIVATE KEY-----secret'}]",
       "holds a private key"},
      {"selector: {matchLabels: {'a,b': c}}", "no label's key"},
      {"selector: {matchExpressions: [{key: a, operator: In}]}", "no value for a"},
      {"prometheus: {url: 'http://p.test'}", "query is missing"},
      {"prometheus: {url: 'http://p.test/?secret', query: up}", "the server alone"},
  };
  for (const auto& each : cases) {
    EXPECT_THAT([&] { specOf(each.first); },
                ThrowsMessage<Error>(AllOf(HasSubstr(each.second), Not(HasSubstr("secret")))))
        << each.first;
  }
  const HealthSpec crowded{.probes = std::vector<UserProbe>(kMostUserProbes + 1)};
  EXPECT_THAT([&] { validate(crowded); }, ThrowsMessage<Error>(HasSubstr("the limit is 100")));
}

TEST(Selector, ReadsKubectlsSyntax) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", ""},
      {" a = b , c==d", "a=b,c=d"},
      {"a!=b,c,! d", "a!=b,c,!d"},
      {"zone in (a, b),tier notin(c,d),x.io/y=", "zone in (a,b),tier notin (c,d),x.io/y="},
  };
  for (const auto& [typed, sent] : cases) EXPECT_EQ(formatSelector(parseSelector(typed)), sent);
  for (const char* wrong : {"a,,b", "=b", "a b", "a in b", "a in (b", "a in ()", "a=b c", "a>1"}) {
    EXPECT_THROW(parseSelector(wrong), Error) << wrong;
  }
}

TEST(RouteBaseline, SurvivesEncodingAndStoresSharedRoutersOnce) {
  RouteBaseline baseline{.targets = {{RouteTarget::Kind::Console, "console", "https://c.test/"},
                                     {RouteTarget::Kind::Canary, "canary", "https://k.test/"}},
                         .caBundle = "PEM",
                         .leftOut = {{"route/a/b", "status 503"}}};
  for (int i = 0; i < 1000; ++i) {
    const std::string name = fmt::format("shop-{}", i);
    baseline.targets.push_back(
        {.name = "route/tenant/" + name,
         .url = "https://" + name + ".apps.cluster.test/",
         .allowedHosts = {"c.test", i % 2 == 0 ? "192.0.2.1" : "192.0.2.2"}});
  }
  const Json stored = encode(baseline);
  EXPECT_EQ(decodeRouteBaseline(stored), baseline);
  EXPECT_EQ(stored["frontDoors"].size(), 2);
  EXPECT_LT(stored.dump().size(), 100'000);
}

TEST(QueryAnswer, IsHealthyOnlyWithSamplesThatAreAllTrue) {
  const auto answer = [](std::string_view type, std::string_view result) {
    return fmt::format(R"({{"status":"success","data":{{"resultType":"{}","result":{}}}}})", type,
                       result);
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {answer("vector", R"([{"metric":{},"value":[1,"1"]},{"value":[1,"+Inf"]}])"), ""},
      {answer("scalar", R"([1,"0.5"])"), ""},
      {answer("scalar", R"([1,"0"])"), "the query returned 0"},
      {answer("vector", "[]"), "the query returned no sample"},
      {answer("vector", R"([{"value":[1,"1"]},{"metric":{"job":"a"},"value":[1,"0"]}])"),
       R"(the query returned 0 for {"job":"a"})"},
      {answer("vector", R"([{"metric":{},"value":[1,"NaN"]}])"), "the query returned NaN for {}"},
      {answer("matrix", "[]"), "the query must return an instant vector or a scalar"},
      {R"({"status":"error","error":"parse error"})", "Prometheus says: parse error"},
      {answer("vector", "[]").substr(0, 40),
       "the answer is too long; aggregate the query, with min() say"},
      {"<html>", "the answer is not from Prometheus's query API"},
  };
  for (const auto& [body, fault] : cases) EXPECT_EQ(faultInQueryAnswer(body), fault) << body;
}

}  // namespace
}  // namespace ccmigrate::api
