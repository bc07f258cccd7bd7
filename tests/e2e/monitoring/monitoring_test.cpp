#include <set>

#include <boost/algorithm/string/replace.hpp>
#include <gmock/gmock.h>

#include "config/embedded.h"
#include "controller/api/core.h"
#include "controller/base/file.h"
#include "controller/base/yaml.h"
#include "tests/support/loopback.h"
#include "tests/support/openshift/cluster.h"

namespace ccmigrate::testing {
namespace {

using ::testing::HasSubstr;

constexpr size_t kMostBytes = size_t{1} << 20;
const std::string kStockAlert = "mapi_current_pending_csr > mapi_max_pending_csr";

Json parseYaml(std::string_view text) { return parseDocuments(std::string(text), "").at(0).root; }

Json ruleFile() {
  return parseYaml(config::embeddedFile("config/deploy/monitoring/alerts.yaml"))["spec"];
}

// The expression of each alert, by its name.
StringMap alerts() {
  const Json file = ruleFile();
  StringMap expressions;
  for (const JsonView rule : file["groups"].at(0)["rules"].items()) {
    expressions[rule["alert"].string()] = rule["expr"].text();
  }
  return expressions;
}

Strings dashboardQueries() {
  const Json dashboard = parseYaml(config::embeddedFile("config/deploy/monitoring/ccmigrate.json"));
  Strings queries;
  for (const JsonView panel : dashboard["panels"].items()) {
    for (const JsonView target : panel["targets"].items()) {
      queries.push_back(
          boost::replace_all_copy(target["expr"].string(), "$__rate_interval", "10m"));
    }
  }
  return queries;
}

// The names of our metrics that a text holds.
std::set<std::string> metricsIn(std::string_view text) {
  std::set<std::string> names;
  for (const std::string_view prefix : {"ccmigrate_", "mapi_"}) {
    for (size_t at = text.find(prefix); at != std::string::npos; at = text.find(prefix, at + 1)) {
      names.emplace(
          text.substr(at, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", at) - at));
    }
  }
  return names;
}

class Prometheus {
 public:
  explicit Prometheus(int target)
      : server_({{"prometheus", "--config.file=" + writeConfig(target),
                  "--storage.tsdb.path=" + files_.path("data"),
                  fmt::format("--web.listen-address=127.0.0.1:{}", port_)}}) {}

  [[nodiscard]] Json get(const std::string& target) const {
    const Page page = httpGet(port_, "/api/v1/" + target);
    if (page.status != 200) throw Error("{}: {} {}", target, page.status, page.body);
    return Json::parse(page.body)["data"];
  }

  [[nodiscard]] bool has(const std::string& query) const {
    return get("query?query=" + urlComponent(query))["result"].size() > 0;
  }

  [[nodiscard]] bool comesToHave(const std::string& query) const {
    return eventually([&] { return has(query); });
  }

 private:
  [[nodiscard]] std::string writeConfig(int target) const {
    files_.write("alerts.yaml", toYaml(ruleFile()));
    return files_.write("config.yaml", fmt::format(R"(
global: {{scrape_interval: 1s, evaluation_interval: 1s}}
rule_files: [alerts.yaml]
scrape_configs:
- job_name: ccmigrate
  static_configs: [{{targets: ["127.0.0.1:{}"], labels: {{namespace: ccmigrate}}}}]
)",
                                                   target));
  }

  Scratch files_;
  int port_ = freePort();
  Process server_;
};

TEST(Alerts, PassPromtoolAndEachHasATestAndARunbookEntry) {
  const std::string tests = readFile("tests/e2e/monitoring/alerts_test.yaml", kMostBytes);
  const Scratch files;
  files.write("alerts.yaml", toYaml(ruleFile()));
  files.write(
      "stock.yaml",
      fmt::format("groups: [{{name: stock, rules: [{{alert: MachineApproverMaxPendingCSRsReached, "
                  "expr: '{}', for: 5m, labels: {{severity: warning}}}}]}}]",
                  kStockAlert));
  const Outcome tested =
      runProgram({{"promtool", "test", "rules", files.write("tests.yaml", tests)}});
  EXPECT_EQ(tested.exit, 0) << tested.text();

  const std::string manual = readFile("docs/monitoring.md", kMostBytes);
  for (const auto& [name, expression] : alerts()) {
    EXPECT_THAT(tests, HasSubstr(name));
    EXPECT_THAT(manual, HasSubstr("### " + name + "\n"));
  }
}

void expectSoundAndDocumented(const std::string& page) {
  const Outcome checked =
      runProgram({.arguments = {"promtool", "check", "metrics"}, .input = page});
  EXPECT_EQ(checked.exit, 0) << checked.text();
  const auto documented = metricsIn(readFile("docs/monitoring.md", kMostBytes));
  for (const std::string_view line : split(page, '\n')) {
    if (!line.starts_with("# TYPE ")) continue;
    EXPECT_TRUE(documented.contains(std::string(split(line, ' ').at(2)))) << line;
  }
}

void publishStaleCa(Api& api) {
  const Json cluster =
      Json::object({{"server", "https://127.0.0.1:1"},
                    {"certificate-authority-data", encodeBase64(Authority("old").certificate())}});
  const Json kubeconfig =
      Json::object({{"clusters", Json::array({Json::object({{"cluster", cluster}})})}});
  add(api, api::kConfigMaps, "kube-public", "cluster-info",
      Json::object({{"data", StringMap{{"kubeconfig", toYaml(kubeconfig)}}}}));
}

TEST(Monitoring, ARealPrometheusFollowsAMigration) {
  OpenShift cluster({.pools = {{"master", 1}, {"worker", 1}}});
  const auto running = cluster.ccmigrate().startOperator({});
  const Prometheus prometheus(running->metricsPort());
  const StringMap rules = alerts();
  const auto active = [](const char* name) {
    return fmt::format("ALERTS{{alertname=\"{}\"}}", name);
  };

  cluster.change([&](OpenShiftModel& model) {
    model.hooks.onReturn = [&, first = true](const std::string&) mutable {
      if (std::exchange(first, false)) cluster.routes().set("console", RouteFault::Unavailable);
    };
  });
  ASSERT_TRUE(prometheus.comesToHave("ccmigrate_leader == 1")) << running->log();
  const Outcome started = cluster.ccmigrate().run({"start", "--yes", "--soak=1s", "--settle=2s"});
  ASSERT_EQ(started.exit, 0) << started.text();
  ASSERT_TRUE(prometheus.comesToHave(active("CcmigrateMigrationHeld"))) << running->log();
  EXPECT_TRUE(prometheus.comesToHave(R"(ALERTS{alertname="CcmigrateRouteDown", route="console"})"));
  publishStaleCa(cluster.admin());
  EXPECT_TRUE(prometheus.comesToHave(active("CcmigrateBootstrapCaStale"))) << running->log();

  // Every series is there now. An alert that is silent must be so for its threshold alone.
  for (const std::string& query : dashboardQueries())
    EXPECT_TRUE(prometheus.comesToHave(query)) << query;
  for (const auto& [name, expression] : rules) {
    const bool expected = name == "CcmigrateMigrationHeld" || name == "CcmigrateRouteDown" ||
                          name == "CcmigrateBootstrapCaStale";
    EXPECT_TRUE(eventually([&, &query = expression] { return prometheus.has(query) == expected; }))
        << name;
    for (const std::string& metric : metricsIn(expression))
      EXPECT_TRUE(prometheus.has(metric)) << metric;
  }
  EXPECT_TRUE(prometheus.has("mapi_current_pending_csr < mapi_max_pending_csr"));
  expectSoundAndDocumented(running->metrics());

  cluster.routes().heal();
  ASSERT_TRUE(prometheus.comesToHave(R"(ccmigrate_migration_phase{phase="Completed"} == 1)"))
      << running->log();
  for (const char* query : {"ccmigrate_migration_held == 1", "ccmigrate_route_healthy == 0",
                            "ccmigrate_pool_paused_seconds > 0"}) {
    EXPECT_TRUE(eventually([&] { return !prometheus.has(query); })) << query;
  }
  EXPECT_THAT(running->log(), ::testing::Not(HasSubstr("orbidden")));

  running->stop();
  EXPECT_TRUE(prometheus.comesToHave(active("CcmigrateNoLeader")));
}

}  // namespace
}  // namespace ccmigrate::testing
