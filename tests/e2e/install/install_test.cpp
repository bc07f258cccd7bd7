#include <gmock/gmock.h>

#include "config/embedded.h"
#include "controller/api/openshift.h"
#include "controller/api/workload.h"
#include "controller/cli/install/installation.h"
#include "tests/support/objects.h"
#include "tests/support/openshift/cluster.h"
#include "tests/support/operator_account.h"

namespace ccmigrate::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

const std::string kDeployment = api::kDeployments.path("ccmigrate", "ccmigrate");
const std::string kMigration = api::kCloudMigrations.path({}, "cluster");
const Access kPatchNodes{"patch", "", "nodes"};

std::map<std::string, Json> byLabel(const std::vector<apply::Manifest>& manifests) {
  std::map<std::string, Json> objects;
  for (const apply::Manifest& manifest : manifests) objects[manifest.label()] = manifest.root;
  return objects;
}

TEST(Manifests, AreWhatKubectlMakesOfTheSameFolders) {
  const Scratch tree;
  for (const auto& [path, content] : config::embeddedFiles()) tree.write(path, content);
  const std::vector<std::pair<install::Shape, std::string>> overlays{
      {{}, "resources: [config/deploy]"},
      {{.migrations = false, .anyNode = true},
       "resources: [config/deploy/approver]\ncomponents: [config/deploy/any-node]"},
      {{.monitoring = true, .openShift = true, .singleReplica = true},
       "resources: [config/deploy]\ncomponents: [config/deploy/monitoring, "
       "config/deploy/openshift, "
       "config/deploy/openshift-migration, config/deploy/single-replica]"}};
  for (const auto& [shape, overlay] : overlays) {
    tree.write("kustomization.yaml", overlay);
    const Outcome built = runProgram({{"kubectl", "kustomize", tree.folder()}});
    ASSERT_EQ(built.exit, 0) << built.err;
    auto theirs = byLabel(apply::parseManifests(built.out, "kubectl"));
    const auto ours = byLabel(install::manifestsFor(shape));
    EXPECT_EQ(ours.size(), theirs.size()) << overlay;
    for (const auto& [label, object] : ours) {
      EXPECT_TRUE(object == theirs[label]) << object.dump() << "\n" << theirs[label].dump();
    }
  }
}

TEST(Manifests, ArePrintedWithoutACluster) {
  const Outcome printed = Ccmigrate{}.run({"install", "--dry-run", "-o", "yaml"});
  EXPECT_EQ(printed.exit, 0) << printed.err;
  EXPECT_TRUE(byLabel(apply::parseManifests(printed.out, "out")) ==
              byLabel(install::manifestsFor({})));
}

class Install : public ::testing::Test {
 protected:
  Outcome run(const Strings& arguments, int exit = 0) {
    Outcome outcome = plane.ccmigrate().run(arguments);
    EXPECT_EQ(outcome.exit, exit) << outcome.text();
    return outcome;
  }

  Json pod() { return api.get(kDeployment)["spec"]["template"]["spec"]; }

  void addMigration(const char* phase) {
    api.ensure(api::kCloudMigrations.path(), api::newMigration(Json::object()));
    api.patchStatus(kMigration, Json::object({{"phase", phase}}));
  }

  ControlPlane& plane = ControlPlane::shared(machineApiCrds());
  Api& api = plane.admin();
};

TEST_F(Install, InstallsThenUpgradesThenChangesNothing) {
  EXPECT_THAT(run({"install"}, 2).err, HasSubstr("--image"));
  run({"install", "--image=example.test/ccmigrate:1", "--dry-run"});
  EXPECT_FALSE(api.find(kDeployment));

  EXPECT_THAT(run({"install", "--image=example.test/ccmigrate:1"}).err,
              HasSubstr("Monitoring is skipped"));
  EXPECT_EQ(api.get(kDeployment)["spec"]["replicas"].integer(), 2);
  EXPECT_THAT(run({"install", "--image=example.test/ccmigrate:2"}).out, HasSubstr(": 1 changed, "));
  EXPECT_THAT(run({"install"}).out, AllOf(Not(HasSubstr(" changed")), Not(HasSubstr("created"))));
  EXPECT_EQ(pod()["containers"].at(0)["image"].text(), "example.test/ccmigrate:2");
}

TEST_F(Install, KubectlAppliesTheFolder) {
  const Scratch tree;
  for (const auto& [path, content] : config::embeddedFiles()) tree.write(path, content);
  const Outcome applied = runProgram(
      {{"kubectl", "--kubeconfig", plane.kubeconfig(), "apply", "-k", tree.path("config/deploy")}});
  EXPECT_EQ(applied.exit, 0) << applied.text();
  EXPECT_TRUE(api.find(kDeployment));
  run({"uninstall"});
}

TEST_F(Install, ThePodIsRestrictedButForTheHostsNetwork) {
  run({"install", "--image=i"});
  api.ensureNamespace("restricted");
  api.patch(
      "/api/v1/namespaces/restricted",
      Json::parse(
          R"({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}})"));
  Json spec = pod();
  const auto admitted = [&](const std::string& ns) {
    const Json object = objectOf(api::kPods, ns, "p", Json::object({{"spec", spec}}));
    return api.call({"POST", api::kPods.path(ns) + "?dryRun=All", object.dump()}).status == 201;
  };
  EXPECT_TRUE(admitted("ccmigrate"));
  EXPECT_TRUE(eventually([&] { return !admitted("restricted"); }));
  spec.erase("hostNetwork");
  for (const char* field : {"ports", "livenessProbe", "readinessProbe"}) {
    spec.child("containers").item(0).erase(field);
  }
  EXPECT_TRUE(admitted("restricted"));
}

TEST_F(Install, FitsTheReplicasToTheControlPlane) {
  const auto addNumbered = [&](int number, StringMap labels) {
    Host host = numberedHost("node-" + std::to_string(number), number);
    host.labels = std::move(labels);
    addNode(api, host);
    run({"install", "--image=i"});
    return api.get(kDeployment)["spec"]["replicas"].integer();
  };
  EXPECT_EQ(addNumbered(0, {}), 1);
  EXPECT_EQ(addNumbered(1, {}), 2);
  EXPECT_FALSE(pod()["affinity"]["nodeAffinity"].exists());
  EXPECT_EQ(addNumbered(2, {{"node-role.kubernetes.io/master", ""}}), 1);
  EXPECT_EQ(addNumbered(3, {{"node-role.kubernetes.io/control-plane", ""}}), 2);
  EXPECT_TRUE(pod()["affinity"]["nodeAffinity"].exists());
}

TEST_F(Install, WaitsForTheRolloutOnRequest) {
  EXPECT_THAT(run({"install", "--image=i", "--wait", "--timeout=1ms"}, 1).err,
              HasSubstr("not ready"));
  const auto waiting = plane.ccmigrate().start({"install", "--wait"});
  ASSERT_TRUE(eventually([&] { return waiting->log().find("waiting") != std::string::npos; }));
  api.patchStatus(kDeployment, Json::parse(R"({"observedGeneration": 1, "replicas": 2,
      "updatedReplicas": 2, "readyReplicas": 2, "availableReplicas": 2})"));
  EXPECT_EQ(waiting->wait().exit, 0);
}

TEST_F(Install, TheOperatorCannotDoHarm) {
  installCrds(api, openShiftCrds());
  installOperatorAccount(plane);
  std::vector<Access> denied{
      {"patch", "machine.openshift.io", "machines"},
      {"patch", "cluster.x-k8s.io", "machines"},
      {"approve", "certificates.k8s.io", "signers", "", "kubernetes.io/kube-apiserver-client"},
      {"create", "certificates.k8s.io", "certificatesigningrequests"},
      {"impersonate", "", "users"},
      {"get", "", "nodes/proxy"}};
  const std::vector<std::tuple<Strings, std::string, Strings>> sets{
      {{"delete", "deletecollection"}, "", {"nodes", "pods"}},
      {{"delete", "deletecollection"}, "machine.openshift.io", {"machines"}},
      {{"delete", "deletecollection"}, "cluster.x-k8s.io", {"machines"}},
      {{"get", "list", "watch", "create"}, "", {"secrets", "pods/exec", "serviceaccounts/token"}},
      {{"create", "patch", "update"}, "", {"pods", "replicationcontrollers"}},
      {{"create", "patch", "update"},
       "apps",
       {"deployments", "daemonsets", "statefulsets", "replicasets"}},
      {{"create", "patch", "update"}, "batch", {"jobs", "cronjobs"}},
      {{"create", "patch", "update"}, "machineconfiguration.openshift.io", {"machineconfigs"}},
      {{"create", "patch", "update", "bind", "escalate"},
       "rbac.authorization.k8s.io",
       {"roles", "rolebindings", "clusterroles", "clusterrolebindings"}}};
  for (const auto& [verbs, group, resources] : sets) {
    for (const auto& verb : verbs) {
      for (const auto& resource : resources) denied.push_back({verb, group, resource});
    }
  }
  for (Access access : denied) {
    for (const char* ns : {"", "ccmigrate", "kube-system", "openshift-config",
                           "openshift-machine-config-operator"}) {
      access.ns = ns;
      EXPECT_FALSE(operatorMay(api, access))
          << access.verb << " " << access.resource << " in " << ns;
    }
  }
}

TEST_F(Install, ApprovalAloneGivesUpEveryOtherRightAndStillApproves) {
  run({"install", "--image=i"});
  ASSERT_TRUE(eventually([&] { return operatorMay(api, kPatchNodes); }));
  run({"install", "--components=approver"});
  for (const Access& access :
       {kPatchNodes, Access{"patch", "config.openshift.io", "featuregates", "", "cluster"},
        Access{"patch", "machineconfiguration.openshift.io", "machineconfigpools"},
        Access{"list", "", "pods"}}) {
    EXPECT_TRUE(eventually([&] { return !operatorMay(api, access); })) << access.resource;
  }

  Strings arguments = pod()["containers"].at(0)["args"].strings();
  arguments.erase(arguments.begin());
  const Ccmigrate inPod{
      plane.kubeconfigForToken(plane.serviceAccountToken("ccmigrate", "ccmigrate"))};
  const auto running = inPod.startOperator(arguments);
  const Host host = numberedHost("worker-0", 0, 2);
  addLinkedHost(api, host);
  addCsr(*plane.as(nodeUser(host.name)),
         csrObject("serving", certificateRequest(servingSubject(host))));
  EXPECT_TRUE(eventually([&] { return csrState(api, "serving") == "Approved"; })) << running->log();
  EXPECT_THAT(running->log(), Not(HasSubstr("Forbidden")));
}

TEST_F(Install, UninstallRefusesDuringAMigrationAndKeepsItsRecord) {
  run({"install", "--image=i"});
  addMigration("Nodes");
  EXPECT_THAT(run({"uninstall", "--purge", "--yes"}, 1).err, HasSubstr("Nodes"));
  run({"install", "--components=approver"}, 1);
  addMigration("Completed");
  run({"uninstall", "--dry-run"});
  run({"uninstall", "--purge"}, 2);
  EXPECT_TRUE(api.find(kDeployment));

  run({"uninstall"});
  EXPECT_FALSE(api.find(kDeployment));
  EXPECT_TRUE(eventually([&] { return !operatorMay(api, {"list", "", "nodes"}); }));
  EXPECT_TRUE(api.find(kMigration));
  EXPECT_THAT(run({"uninstall"}).out, HasSubstr("not installed"));
}

TEST(InstallOnOpenShift, UsesTheServiceCaAndItsOwnScc) {
  const api::Resource monitors{"monitoring.coreos.com", "v1", "servicemonitors", "ServiceMonitor"};
  const api::Resource sccs{"security.openshift.io", "v1", "securitycontextconstraints",
                           "SecurityContextConstraints"};
  OpenShift cluster;
  installCrds(cluster.admin(), {{monitors, true}, {sccs}});
  const Outcome installed = cluster.ccmigrate().run({"install", "--image=i"});
  ASSERT_EQ(installed.exit, 0) << installed.text();
  EXPECT_THAT(installed.out, HasSubstr("PrometheusRule ccmigrate/ccmigrate skipped"));
  EXPECT_TRUE(cluster.admin().find(sccs.path({}, "ccmigrate")));
  EXPECT_THAT(cluster.admin().get(monitors.path("ccmigrate", "ccmigrate")).dump(),
              HasSubstr("https"));
  EXPECT_THAT(cluster.admin().get(kDeployment).dump(), HasSubstr("--metrics-cert-file"));
}

TEST(InstallOnOpenShift, TheCheckRoleSeesWhatAnAdministratorSees) {
  OpenShift cluster;
  ASSERT_EQ(cluster.ccmigrate().run({"install", "--image=i"}).exit, 0);
  cluster.plane().grant("auditor", "ccmigrate-check");
  const Ccmigrate auditor{cluster.plane().kubeconfigFor({"auditor"})};
  const Json expected = cluster.ccmigrate().run({"check", "-o", "json"}).json();
  EXPECT_EQ(auditor.run({"check", "-o", "json"}).json()["findings"].dump(),
            expected["findings"].dump());
}

// On a control plane of its own, where the namespace may stay Terminating.
TEST(Purge, LeavesNothingButNotWhilePoolsArePaused) {
  ControlPlane plane({.crds = {{api::kMachineConfigPools}, {api::kClusterOperators}}});
  Api& api = plane.admin();
  ASSERT_EQ(plane.ccmigrate().run({"install", "--image=i"}).exit, 0);
  Json migration = api::newMigration(Json::object());
  migration.child("metadata").set("finalizers", Json::array({api::kMigrationFinalizer}));
  api.create(api::kCloudMigrations.path(), migration);
  api.patchStatus(kMigration, Json::object({{"phase", "Aborted"}}));
  add(api, api::kClusterOperators, {}, "ccmigrate");
  add(api, api::kMachineConfigPools, {}, "worker", Json::parse(R"({"spec": {"paused": true},
      "metadata": {"annotations": {"ccmigrate.io/paused-by": "ccmigrate"}}})"));

  const Outcome refused = plane.ccmigrate().run({"uninstall", "--purge", "--yes"});
  EXPECT_EQ(refused.exit, 1);
  EXPECT_THAT(refused.err, HasSubstr("worker"));

  api.remove(api::kMachineConfigPools.path({}, "worker"));
  const Outcome purged = plane.ccmigrate().run({"uninstall", "--purge", "--yes"});
  ASSERT_EQ(purged.exit, 0) << purged.text();
  EXPECT_FALSE(api.find(api::kClusterOperators.path({}, "ccmigrate")));
  EXPECT_TRUE(eventually(
      [&] { return !api.find(kCrdResource.path({}, api::kCloudMigrations.fullName())); }));
  EXPECT_EQ(api.get("/api/v1/namespaces/ccmigrate")["status"]["phase"].text(), "Terminating");
}

}  // namespace
}  // namespace ccmigrate::testing
