#include <gmock/gmock.h>

#include "controller/cli/apply/applier.h"
#include "controller/cli/apply/inject_proxy.h"
#include "controller/cli/apply/plan.h"
#include "controller/cli/apply/refusal.h"
#include "metrics/registry.h"
#include "tests/support/fake_clock.h"
#include "tests/support/pki.h"
#include "tests/support/scratch.h"

namespace ccmigrate::apply {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

std::string object(std::string_view apiVersion, std::string_view kind, std::string_view rest = "") {
  return fmt::format("---\n{{apiVersion: {}, kind: {}, metadata: {{name: a}}, {}}}\n", apiVersion,
                     kind, rest);
}

Report planOf(const std::string& text, const Options& options = {}) {
  kube::Discovery discovery;
  for (const char* kind : {"Pod", "Secret", "Service", "ConfigMap", "ServiceAccount"}) {
    discovery.versions["v1"].kinds.push_back({"v1", kind, lowerCase(kind) + "s", true});
  }
  discovery.versions["v1"].kinds.push_back({"v1", "Namespace", "namespaces", false});
  Report report;
  for (Step& step : makePlan(parseManifests(text, "in"), discovery, options)) {
    report.results.push_back(step.result);
  }
  return report;
}

TEST(Manifests, ListsGiveTheirItemsWithTheirLines) {
  const auto manifests = parseManifests(R"(kind: List
items:
- kind: ConfigMapList
  apiVersion: v1
  items:
  - metadata:
      name: a
- {kind: List, items: null}
- {kind: AllowList, spec: {}}
)",
                                        "in");
  ASSERT_EQ(manifests.size(), 2);
  EXPECT_EQ(manifests[0].kind(), "ConfigMap");
  EXPECT_EQ(manifests[0].lineOfField("metadata.name"), 7);
  EXPECT_EQ(manifests[1].line, 9);
}

TEST(Manifests, FindsTheLineOfAFieldInEachOfTheServersSpellings) {
  const auto manifests = parseManifests(R"(data:
  a: x
  a.b: x
ports:
- port: 80
- name: web
  port: 81
)",
                                        "in");
  const std::vector<std::pair<std::string, int>> cases{
      {"data[a.b]", 3},
      {".data.a.b", 3},
      {"data.a", 2},
      {"ports[1].port", 7},
      {"ports[9].port", 4},
      {R"(.ports[name="web"].port)", 7},
      {"ports[0].absent", 5},
      {R"(.ports[port=81,protocol="TCP"].name)", 6},
      {"", 1}};
  for (const auto& [field, line] : cases) EXPECT_EQ(manifests[0].lineOfField(field), line) << field;
}

TEST(Manifests, ReadsAFolderAndReportsEveryUnreadableFile) {
  const testing::Scratch folder;
  for (const char* name : {"b.YML", "a.json", "notes.txt", "._a.yaml", "sub/c.yaml"}) {
    folder.write(name, "{}");
  }
  folder.write("bad.yaml", "a: [");
  const Input input = readInput({folder.folder(), folder.path("absent.yaml")}, Subfolders::Skip);
  ASSERT_EQ(input.manifests.size(), 2);
  EXPECT_EQ(input.manifests[0].source, folder.path("a.json"));
  EXPECT_THAT(input.skippedFolders, ElementsAre(folder.path("sub")));
  EXPECT_THAT(input.errors, ElementsAre(HasSubstr("bad.yaml:2:"), HasSubstr("absent.yaml")));
  EXPECT_EQ(readInput({folder.folder()}, Subfolders::Read).manifests.size(), 3);
  EXPECT_THROW(readManifests({folder.write("empty.yaml", "# nothing")}), Error);
}

TEST(Plan, OrdersByDependencyAndTakesATwinOnce) {
  const std::string text = object("v1", "Pod") + object("v1", "Service") + object("v1", "Secret") +
                           object("v1", "ServiceAccount") + object("v1", "Namespace");
  Strings labels;
  for (const Result& result : planOf(text + text).results) labels.push_back(result.label());
  EXPECT_THAT(labels, ElementsAre("Namespace a", "ServiceAccount default/a", "Secret default/a",
                                  "Service default/a", "Pod default/a"));
}

TEST(Plan, ACustomKindIsNotOrderedAsItsBuiltInNamesake) {
  const std::string text = object("bus.example.com/v1", "Namespace") + object("v1", "Pod");
  EXPECT_EQ(planOf(text).results.at(0).kind, "Pod");
}

TEST(Plan, FindsFaultsWithoutTheServer) {
  const std::string pod = "apiVersion: v1\nkind: Pod\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"just text", "in:1: document: not an object"},
      {"apiVersion: v1\nmetadata: {name: a}", "kind must be given"},
      {object("../v1", "Pod"), "apiVersion must be given"},
      {pod + "metadata: {name: 123}", "in:3: Pod: metadata.name must be given, in quotes"},
      {pod + "metadata: {name: ..}", "may not be . or .."},
      {pod + "metadata: {generateName: a-}", "a new object on each run"},
      {pod + "metadata: {name: a, namespace: no}", "metadata.namespace must be text"},
      {pod + "metadata: {name: a, namespace: a/b}", "not a valid name"},
      {object("v1", "Pot"), "unknown kind: v1 has no Pot"},
      {object("kustomize.config.k8s.io/v1beta1", "Kustomization"), "kubectl kustomize"},
      {object("v1", "Secret", "data: {k: hunter2}"), "data[k] is not base64"},
      {object("v1", "Secret", "stringData: {k: 12}"), "stringData[k] must be text"},
      {object("v1", "Pod") + object("v1", "Pod", "spec: {}"), "in:4: Pod default/a: in:2 defines"},
      {object("v1", "ConfigMap", "x: " + std::string(3 << 20, 'x')), "limit of 3 MiB"},
  };
  for (const auto& [text, fault] : cases) {
    EXPECT_THAT(planOf(text).faults(), ElementsAre(HasSubstr(fault)));
  }
  EXPECT_THAT(
      planOf(pod + "metadata: {name: a, namespace: b}", {.ns = "c", .onlyThatNamespace = true})
          .faults(),
      ElementsAre(HasSubstr("is not c, which -n gives")));
}

Refusal refusal(int status, std::string_view message, const Json& causes = {}) {
  const Json body =
      Json::object({{"message", message}, {"details", Json::object({{"causes", causes}})}});
  return Refusal({.status = status, .body = body.dump()});
}

TEST(Refusals, OnlyPassingOnesAreRetried) {
  for (const int status : {0, 429, 502, 503, 504}) EXPECT_TRUE(refusal(status, "").passing());
  for (const int status : {400, 401, 403, 404, 409, 413, 422, 500}) {
    EXPECT_FALSE(refusal(status, "").passing()) << status;
  }
  EXPECT_TRUE(refusal(500, "etcdserver: leader changed").passing());
  EXPECT_TRUE(refusal(500, "Internal error occurred: failed calling webhook").passing());
  EXPECT_FALSE(refusal(500, "etcdserver: request is too large").passing());
}

TEST(Refusals, NeverQuoteASecret) {
  const Manifest secret = parseManifests(object("v1", "Secret"), "in").at(0);
  const Json cause = Json::object({{"reason", "FieldValueInvalid"},
                                   {"field", "data[k]"},
                                   {"message", "Invalid value: hunter2"}});
  for (const Refusal& one :
       {refusal(400, "admission webhook denied the request: hunter2"), refusal(403, "hunter2"),
        refusal(422, "hunter2", Json::array({cause})),
        refusal(500, "failed to create typed patch object: .data: expected map, got hunter2"),
        Refusal({.status = 502, .body = "<p>hunter2", .message = "502: <p>hunter2"})}) {
    const auto faults = one.faultsOf(secret);
    ASSERT_EQ(faults.size(), 1);
    EXPECT_THAT(faults[0].message, AllOf(HasSubstr("withheld"), Not(HasSubstr("hunter2"))));
  }
}

// Serves ConfigMaps, accepts dry runs, and answers the writes from a script. 0 drops the
// connection.
class ScriptedServer final : public http::Transport {
 public:
  explicit ScriptedServer(std::vector<int> script) : script_(std::move(script)) {}

  Task<http::Response> send(http::Request request) override {
    http::Response response{201, R"({"resources": [{"name": "configmaps", "kind": "ConfigMap"}]})"};
    if (request.method == "PATCH" && request.target.find("dryRun") == std::string::npos) {
      response.status = script_[std::min(writes++, script_.size() - 1)];
    }
    if (response.status == 422) response.body = R"({"message": "port is already allocated"})";
    if (response.status == 0)
      throw http::TransportError("reset", http::TransportError::Delivery::MaybeSent);
    co_return response;
  }

  Report apply(const std::string& text) {
    Report report;
    clock.run(run(text, report));
    return report;
  }

  testing::FakeClock clock;
  size_t writes = 0;

 private:
  Task<void> run(std::string text, Report& report) {
    metrics::Registry registry;
    kube::Client client(*this, clock, registry);
    runtime::Writer writer(client, {});
    const Options options;
    report = co_await applyManifests(client, writer, clock, parseManifests(text, "in"), options);
  }

  std::vector<int> script_;
};

TEST(Applier, OutlastsAPassingError) {
  ScriptedServer server({503, 0, 429, 200});
  EXPECT_EQ(server.apply(object("v1", "ConfigMap")).count(Change::Created), 1);
  EXPECT_EQ(server.writes, 4);
}

TEST(Applier, WaitsBrieflyForAPortThatNoOtherServiceHolds) {
  EXPECT_TRUE(ScriptedServer({422, 422, 200}).apply(object("v1", "ConfigMap")).ok());
  ScriptedServer leaked({422});
  EXPECT_THAT(leaked.apply(object("v1", "ConfigMap")).faults(),
              ElementsAre(HasSubstr("already allocated")));
  EXPECT_LT(leaked.clock.elapsed(), 5s);
}

TEST(Applier, FailsAtOnceOnAPermanentError) {
  ScriptedServer server({403, 201});
  const Report report = server.apply(object("v1", "ConfigMap"));
  EXPECT_FALSE(report.ok() || report.interrupted);
  EXPECT_EQ(server.writes, 1);
  EXPECT_EQ(server.clock.elapsed(), 0s);
}

TEST(Applier, WaitsOnceForADeadClusterHoweverManyObjects) {
  std::string text;
  for (int i = 0; i < 100; ++i) {
    text += fmt::format("---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: n{}}}}}\n", i);
  }
  ScriptedServer server({0});
  const Report report = server.apply(text);
  EXPECT_TRUE(report.interrupted);
  EXPECT_GT(report.count(Change::NotApplied), 50);
  EXPECT_LT(server.clock.elapsed(), 35s);
}

TEST(InjectProxy, KeepsOwnVariablesAndPutsCredentialsInASecret) {
  auto manifests = parseManifests(
      object("batch/v1", "CronJob",
             "spec: {jobTemplate: {spec: {template: {spec: {containers: "
             "[{name: a, env: [{name: no_proxy, value: own}]}], initContainers: [{name: b}]}}}}}") +
          object("example.com/v1", "Job", "spec: {template: {spec: {containers: [{}]}}}"),
      "in");
  const Json foreign = manifests[1].root;
  injectProxy(
      manifests,
      {.httpsProxy = "https://me:hunter2@proxy",
       .noProxy = {".svc", "10.0.0.0/8", ".svc"},
       .trustBundle = testing::Authority().certificate() + testing::Authority().certificate()},
      "shop");

  ASSERT_EQ(manifests.size(), 4);
  const JsonView pod = manifests[0].root["spec"]["jobTemplate"]["spec"]["template"]["spec"];
  EXPECT_THAT(pod["containers"].dump(),
              AllOf(HasSubstr("https_proxy"), HasSubstr("SSL_CERT_DIR"), Not(HasSubstr(".svc"))));
  EXPECT_THAT(pod["initContainers"].dump(), HasSubstr(R"(".svc,10.0.0.0/8")"));
  EXPECT_THAT(pod.dump(), Not(HasSubstr("hunter2")));
  EXPECT_TRUE(manifests[1].root == foreign);
  EXPECT_EQ(manifests[2].root["data"].size(), 2) << "one file for each certificate of a subject";
  EXPECT_EQ(manifests[3].ns(), "shop");
  EXPECT_EQ(decodeBase64(manifests[3].root["data"]["HTTPS_PROXY"].text()),
            "https://me:hunter2@proxy");
}

}  // namespace
}  // namespace ccmigrate::apply
