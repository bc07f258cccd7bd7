#include <fmt/core.h>
#include <gmock/gmock.h>

#include "controller/base/yaml.h"
#include "tests/support/control_plane.h"

namespace ccmigrate::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

const std::string kConfigMaps = "/api/v1/namespaces/default/configmaps/";

std::string object(std::string_view type, std::string_view metadata, std::string_view rest = "") {
  const size_t space = type.find(' ');
  return fmt::format("---\napiVersion: {}\nkind: {}\nmetadata: {{{}}}\n{}\n", type.substr(0, space),
                     type.substr(space + 1), metadata, rest);
}

std::string nodePort(std::string_view metadata, int port) {
  return object(
      "v1 Service", metadata,
      fmt::format("spec:\n  type: NodePort\n  ports:\n  - port: 80\n    nodePort: {}", port));
}

std::string crd(std::string_view group, std::string_view fields,
                std::string_view plural = "widgets") {
  return object("apiextensions.k8s.io/v1 CustomResourceDefinition",
                fmt::format("name: {}.{}", plural, group),
                fmt::format(R"(spec:
  group: {}
  scope: Namespaced
  names: {{kind: Widget, plural: {}}}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {{openAPIV3Schema: {{type: object, properties: {{{}}}}}}})",
                            group, plural, fields));
}

class Apply : public ::testing::Test {
 protected:
  Outcome apply(const std::string& text, Strings flags = {}) {
    flags.insert(flags.begin(), {"apply", "-f", files.write("in.yaml", text)});
    return program.run(flags);
  }

  std::string applied(const std::string& text, const Strings& flags = {}) {
    const Outcome outcome = apply(text, flags);
    EXPECT_EQ(outcome.exit, 0) << outcome.text();
    return outcome.out;
  }

  std::string refused(const std::string& text, const Strings& flags = {}) {
    const Outcome outcome = apply(text, flags);
    EXPECT_EQ(outcome.exit, 1) << outcome.text();
    return outcome.text();
  }

  ControlPlane& plane = ControlPlane::shared();
  Api& api = plane.admin();
  Ccmigrate program = plane.ccmigrate();
  Scratch files;
};

TEST_F(Apply, ShowsEachOfTheServersWarnings) {
  const std::string text =
      object("v1 Namespace", "name: strict, labels: {pod-security.kubernetes.io/warn: baseline}") +
      object("apps/v1 Deployment", "name: ccm, namespace: strict", R"(spec:
  selector: {matchLabels: {a: b}}
  template:
    metadata: {labels: {a: b}}
    spec:
      hostNetwork: true
      nodeSelector: {beta.kubernetes.io/os: linux}
      containers: [{name: c, image: i}])");

  EXPECT_THAT(applied(text),
              AllOf(HasSubstr("\n  warning: would violate PodSecurity \"baseline:latest\": host"),
                    HasSubstr("\n  warning: spec.template.spec.nodeSelector")));
  const Json again = Json::parse(applied(text, {"-o", "json"}));
  EXPECT_THAT(again["objects"].dump(), HasSubstr(R"("warnings":[)"));
}

TEST_F(Apply, TakesObjectsInTheWorstOrderAndThenChangesNothing) {
  const std::string text = object("order.test/v1 Widget", "name: w, namespace: order", "size: 1") +
                           object("v1 Pod", "name: p, namespace: order",
                                  "spec: {serviceAccountName: s, priorityClassName: order, "
                                  "containers: [{name: c, image: i}]}") +
                           nodePort("name: web, namespace: order", 31001) +
                           object("v1 Secret", "name: s, namespace: order", "stringData: {a: b}") +
                           object("v1 ServiceAccount", "name: s, namespace: order") +
                           object("scheduling.k8s.io/v1 PriorityClass", "name: order", "value: 1") +
                           crd("order.test", "size: {type: integer}") +
                           object("v1 Namespace", "name: order");

  EXPECT_THAT(applied(text, {"--dry-run"}),
              AllOf(HasSubstr("Widget order/w not judged (needs CustomResourceDefinition widgets"),
                    HasSubstr("Namespace order created (dry run)")));
  EXPECT_FALSE(api.find("/api/v1/namespaces/order"));

  EXPECT_THAT(
      applied(text),
      AllOf(HasSubstr("Service order/web created (judged once Namespace order was applied)"),
            HasSubstr("8 objects: 8 created.")));
  const Json before = api.get("/api/v1/namespaces/order/services/web");
  EXPECT_THAT(applied(text), HasSubstr("8 objects: 8 unchanged."));
  EXPECT_TRUE(api.get("/api/v1/namespaces/order/services/web") == before);
}

TEST_F(Apply, SaysWhatChangedAndRemovesAFieldThatItOwned) {
  const std::string same = object("v1 ConfigMap", "name: same", "data: {a: b}");
  applied(same + object("v1 ConfigMap", "name: other", "data: {a: b, c: d}"));
  const std::string next = same + object("v1 ConfigMap", "name: other", "data: {a: b}");
  EXPECT_THAT(applied(next, {"--dry-run"}), HasSubstr("1 changed, 1 unchanged"));
  const Json report = Json::parse(applied(next, {"-o", "json"}));
  EXPECT_EQ(report["objects"].at(0)["result"].text(), "unchanged");
  EXPECT_EQ(report["objects"].at(1)["result"].text(), "changed");
  EXPECT_EQ(api.get(kConfigMaps + "other")["data"].dump(), R"({"a":"b"})");
}

TEST_F(Apply, ReportsEveryFaultAtItsLineAndWritesNothing) {
  const std::string text =
      object("v1 ConfigMap", "name: good") + nodePort("name: range", 70000) +
      object("v1 ConfigMap", "name: typo", "data:\n  enabled: yes\nimmutable: true") +
      object("policy/v9 PodDisruptionBudget", "name: old") +
      object("v1 ConfigMap", "name: lost, namespace: nowhere") +
      object("v1 Namespace", "name: faults") +
      object("v1 ConfigMap", "name: inside, namespace: faults", "dta: {}");
  EXPECT_THAT(
      refused(text),
      AllOf(HasSubstr("in.yaml:14: Service default/range: node port 70000 is above"),
            HasSubstr("in.yaml:20: ConfigMap default/typo: data.enabled: must be text"),
            HasSubstr("in.yaml:24: PodDisruptionBudget old: unknown kind: the cluster does not "
                      "serve policy/v9, only policy/v1"),
            HasSubstr("in.yaml:30: ConfigMap nowhere/lost: the namespace nowhere does not exist"),
            HasSubstr("in.yaml:41: ConfigMap faults/inside: dta: no such field"),
            HasSubstr("Nothing was written")));
  EXPECT_FALSE(api.find(kConfigMaps + "good"));
  EXPECT_FALSE(api.find("/api/v1/namespaces/faults"));
}

TEST_F(Apply, AFileThatDoesNotParseStopsTheOthersButNotTheirJudgement) {
  const Outcome outcome =
      apply(object("v1 ConfigMap", "name: sound") + nodePort("name: range", 70000),
            {"-f", files.write("torn.yaml", "a: 'open")});
  EXPECT_EQ(outcome.exit, 2);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("torn.yaml:1:"), HasSubstr("in.yaml:14:")));
  EXPECT_FALSE(api.find(kConfigMaps + "sound"));
}

TEST_F(Apply, ALateFaultLeavesOnlyNamespacesAndCrds) {
  EXPECT_THAT(refused(crd("late.test", "size: {type: integer, maximum: 1}") +
                      object("late.test/v1 Widget", "name: w", "size: 2") +
                      object("v1 ConfigMap", "name: late")),
              AllOf(HasSubstr("Widget default/w: size:"), HasSubstr("What was written stays")));
  EXPECT_FALSE(api.find(kConfigMaps + "late"));
}

TEST_F(Apply, AnObjectMayUseAFieldThatItsCrdGainsInTheSameRun) {
  applied(crd("grow.test", "a: {type: integer}") +
          object("grow.test/v1 Widget", "name: w", "a: 1"));
  applied(crd("grow.test", "b: {type: integer}") +
          object("grow.test/v1 Widget", "name: w", "b: 2"));
  EXPECT_EQ(api.get("/apis/grow.test/v1/namespaces/default/widgets/w")["b"].integer(), 2);
  EXPECT_THAT(refused(crd("grow.test", "", "gadgets")),
              HasSubstr("another CRD has one of its names"));
}

TEST_F(Apply, NamesTheHolderOfANodePort) {
  applied(nodePort("name: holder, namespace: kube-system", 31002));
  EXPECT_THAT(
      refused(object("v1 Namespace", "name: ports") + nodePort("name: a, namespace: ports", 31002) +
              nodePort("name: b", 31003) + nodePort("name: c", 31003)),
      AllOf(HasSubstr("in.yaml:14: Service ports/a: node port 31002 is taken by Service "
                      "kube-system/holder"),
            HasSubstr("default/c: node port 31003 is taken by Service default/b")));
  EXPECT_FALSE(api.find("/api/v1/namespaces/ports"));
}

TEST_F(Apply, APortOutsideTheClustersRangeFailsBeforeTheRestIsWritten) {
  EXPECT_THAT(
      refused(object("v1 ConfigMap", "name: rest") + nodePort("name: low", 8080)),
      AllOf(HasSubstr("in.yaml:14:"), HasSubstr("30000-32767"), HasSubstr("Nothing was written")));
  EXPECT_FALSE(api.find(kConfigMaps + "rest"));
}

TEST_F(Apply, SeveralRunsAtOnceAllSucceed) {
  const std::string file =
      files.write("race.yaml", object("v1 Namespace", "name: race") +
                                   nodePort("name: web, namespace: race", 31004));
  std::vector<std::unique_ptr<Process>> runs(4);
  for (auto& run : runs) run = program.start({"apply", "-f", file});
  for (auto& run : runs) EXPECT_EQ(run->wait().exit, 0) << run->out() << run->log();
}

TEST_F(Apply, TakesAnotherManagersFieldOnlyWhenForced) {
  const std::string text = object("v1 ConfigMap", "name: owned", "data:\n  a: ours");
  applied(text);
  api.patch(kConfigMaps + "owned?fieldManager=helm", Json::parse(R"({"data": {"a": "theirs"}})"));
  EXPECT_THAT(refused(text),
              AllOf(HasSubstr("in.yaml:6:"), HasSubstr("helm"), HasSubstr("--force-conflicts")));
  EXPECT_EQ(api.get(kConfigMaps + "owned")["data"]["a"].text(), "theirs");
  applied(text, {"--force-conflicts"});
  EXPECT_EQ(api.get(kConfigMaps + "owned")["data"]["a"].text(), "ours");
}

TEST_F(Apply, OwnsTheKeysOfStringDataLikeAnyOtherField) {
  const std::string path = "/api/v1/namespaces/default/secrets/plain";
  applied(object("v1 Secret", "name: plain", "stringData: {a: x, b: x}"));
  const std::string next =
      object("v1 Secret", "name: plain", "data: {a: eQ==}\nstringData: {a: x}");
  applied(next);
  EXPECT_EQ(api.get(path)["data"].dump(), R"({"a":"eA=="})");
  api.patch(path + "?fieldManager=vault", Json::parse(R"({"data": {"a": "eg=="}})"));
  EXPECT_THAT(refused(next), AllOf(HasSubstr("vault"), HasSubstr("--force-conflicts")));
}

TEST_F(Apply, LeavesTheRulesOfAnAggregatedRoleToTheirController) {
  const std::string text =
      object("rbac.authorization.k8s.io/v1 ClusterRole", "name: gathered",
             "aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}\nrules: []");
  applied(text);
  api.patch("/apis/rbac.authorization.k8s.io/v1/clusterroles/gathered?fieldManager=aggregator",
            Json::parse(R"({"rules": [{"nonResourceURLs": ["/version"], "verbs": ["get"]}]})"));
  EXPECT_THAT(applied(text), HasSubstr("1 unchanged"));
}

TEST_F(Apply, AnExportedObjectCanBeEditedAndAppliedTwice) {
  applied(object("v1 ConfigMap", "name: exported", "data: {a: b}"));
  Json exported = api.get(kConfigMaps + "exported");
  const std::string rare = "a\u0085b\x7F\u009F \u2028 \uFFFF😀";
  exported.child("data").set("a", rare);
  applied(toYaml(exported));
  EXPECT_THAT(applied(exported.dump()), HasSubstr("1 unchanged"));
  EXPECT_EQ(api.get(kConfigMaps + "exported")["data"]["a"].text(), rare);
}

TEST_F(Apply, AnObjectThatIsBeingDeletedIsNotCalledUnchanged) {
  const std::string text = object("v1 ConfigMap", "name: dying, finalizers: [example.com/keep]");
  applied(text);
  api.remove(kConfigMaps + "dying");
  EXPECT_THAT(refused(text), HasSubstr("being deleted"));
  api.patch(kConfigMaps + "dying", Json::parse(R"({"metadata": {"finalizers": null}})"));
}

TEST_F(Apply, ReadsStandardInputIntoTheGivenNamespace) {
  Launch launch = program.launch({"apply", "-n", "kube-public", "-f", "-"});
  launch.input = object("v1 ConfigMap", "name: piped");
  EXPECT_THAT(runProgram(launch).text(), HasSubstr("ConfigMap kube-public/piped created"));
}

TEST_F(Apply, ShowsNoValueOfASecret) {
  for (const char* rest :
       {"stringData: hunter2", "stringData: {a: [hunter2]}", "data: [hunter2]",
        "type: kubernetes.io/dockerconfigjson\nstringData: {.dockerconfigjson: hunter2}",
        "immutable: hunter2", "stringdata: {a: hunter2}"}) {
    EXPECT_THAT(refused(object("v1 Secret", "name: s", rest), {"-o", "json"}),
                Not(HasSubstr("hunter2")));
  }
}

TEST_F(Apply, AUserWhoMayNotBindEverythingAppliesARoleWithItsBinding) {
  api.ensureNamespace("tenant");
  applied(object("rbac.authorization.k8s.io/v1 ClusterRole", "name: tenant",
                 "rules: [{apiGroups: [rbac.authorization.k8s.io], resources: [roles, "
                 "rolebindings], verbs: [get, create, patch]}]"));
  plane.grant("tenant", "tenant");
  program.kubeconfig = plane.kubeconfigFor({"tenant"});
  ASSERT_TRUE(eventually([&] {
    return apply(object("rbac.authorization.k8s.io/v1 Role", "name: r"), {"--dry-run"}).exit == 0;
  }));
  EXPECT_THAT(
      applied(object("rbac.authorization.k8s.io/v1 RoleBinding", "name: r",
                     "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: r}") +
                  object("rbac.authorization.k8s.io/v1 Role", "name: r"),
              {"-n", "tenant"}),
      HasSubstr("RoleBinding tenant/r created (judged once Role tenant/r was applied)"));
  EXPECT_THAT(refused(object("v1 ConfigMap", "name: denied")), HasSubstr("forbidden"));
}

TEST_F(Apply, GivesWorkloadsTheProxyOnlyOnRequest) {
  const std::string job = object("apps/v1 Deployment", "name: d", R"(spec:
  selector: {matchLabels: {a: b}}
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}})");
  const auto stored = [&] {
    return api.get("/apis/apps/v1/namespaces/default/deployments/d")["spec"].dump();
  };
  EXPECT_EQ(apply(job, {"--inject-proxy"}).exit, 2) << "no proxy is in force";
  // Loopback bypasses the proxy, so nothing dials this one.
  program.environment = {{"HTTPS_PROXY", "http://me:hunter2@127.0.0.1:1"},
                         {"NO_PROXY", ".corp.test"}};
  applied(job);
  EXPECT_THAT(stored(), Not(HasSubstr("PROXY")));
  EXPECT_THAT(applied(job, {"--inject-proxy"}),
              HasSubstr("Secret default/ccmigrate-proxy created"));
  const Json service = api.get("/api/v1/namespaces/default/services/kubernetes");
  EXPECT_THAT(
      stored(),
      AllOf(HasSubstr("HTTPS_PROXY"), HasSubstr(".corp.test"), HasSubstr("169.254.169.254,.svc"),
            HasSubstr(service["spec"]["clusterIP"].string()), Not(HasSubstr("hunter2"))));
  EXPECT_THAT(applied(job, {"--inject-proxy"}), HasSubstr("2 unchanged"));
}

}  // namespace
}  // namespace ccmigrate::testing
