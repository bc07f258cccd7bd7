#include <filesystem>

#include <gmock/gmock.h>

#include "controller/api/bootstrap.h"
#include "controller/api/migration.h"
#include "controller/api/node.h"
#include "controller/api/workload.h"
#include "controller/base/yaml.h"
#include "tests/support/kubeadm/cluster.h"
#include "tests/support/operator_account.h"

namespace ccmigrate::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr const char* kPassword = "not-a-real-password";
const std::string kMigration = api::kCloudMigrations.path({}, "cluster");
const std::string kCcm = api::kDeployments.path("kube-system", kKubeadmCcm);
const std::string kCloudSecret = api::kSecrets.path("kube-system", "cloud-config");

class Kubernetes : public ::testing::Test {
 protected:
  void build(KubeadmShape shape) {
    shape.restart = 300ms;
    shape.leaseDuration = 5s;
    shape.ccmByHand = false;
    cluster.emplace(shape);
    writeManifests();
  }

  void writeManifests(const Strings& arguments = {}) {
    files.write("ccm/deployment.yaml", toYaml(ccmDeployment(arguments)));
    files.write("ccm/config.yaml", fmt::format(R"(
apiVersion: v1
kind: Secret
metadata: {{name: cloud-config, namespace: kube-system}}
stringData: {{password: {}}}
---
apiVersion: v1
kind: ConfigMap
metadata: {{name: shared, namespace: kube-system}}
data: {{region: one}}
)",
                                               kPassword));
  }

  Outcome run(const Strings& arguments, int exit = 0) {
    Outcome outcome = cluster->ccmigrate().run(arguments);
    EXPECT_EQ(outcome.exit, exit) << join(arguments, " ") << "\n" << outcome.text();
    return outcome;
  }

  void start(const char* mode) {
    run({"start", mode, "--ccm", files.path("ccm"), "--soak=500ms", "--settle=200ms", "--probe",
         Routes::urlOf("shop")});
    api().patch(kMigration, Json::parse(R"({"spec": {"health": {"interval": "200ms"}}})"));
  }

  std::unique_ptr<Operator> startOperator() {
    Ccmigrate pod = cluster->ccmigrate();
    pod.kubeconfig = installOperatorAccount(cluster->plane());
    auto process = pod.startOperator({});
    process->waitUntilReady();
    return process;
  }

  // Until that condition of the migration, as JSON, holds the text.
  ::testing::AssertionResult shows(const char* type, const std::string& text) {
    std::string last;
    const bool seen = eventually([&] {
      const Json migration = api().get(kMigration);
      last = migration["status"]["conditions"].dump();
      return conditionOf(migration, type).dump().find(text) != std::string::npos;
    });
    return seen ? ::testing::AssertionSuccess() : ::testing::AssertionFailure() << last;
  }

  api::Node node(const std::string& name) {
    api::Node decoded;
    decode(api().get(api::kNodes.path({}, name)), decoded);
    return decoded;
  }

  void set(bool KubeadmFaults::* fault, bool on) {
    cluster->change([&](KubeadmModel& model) { model.faults.*fault = on; });
  }

  Api& api() { return cluster->admin(); }

  Scratch files;
  std::optional<Kubeadm> cluster;
};

TEST_F(Kubernetes, TheOperatorTakesAClusterThroughWithTheRealControllerManager) {
  build({.workers = 3, .webPods = 4, .playsKcm = false});
  api().patch(api::kNodes.path({}, "worker-2"),
              Json::parse(R"({"spec": {"unschedulable": true}})"));
  api().create(api::kPods.path("default"), podObject("notebook", "worker-0", ""));
  const auto pod = startOperator();
  start("--auto");

  for (const char* stage : {"has to be started", "has to turn cloud-node on"}) {
    ASSERT_TRUE(shows("Progressing", stage)) << pod->log();
    EXPECT_THAT(run({"step"}).err, HasSubstr("Applying the CCM's manifests"));
  }
  EXPECT_EQ(api().get(kCcm)["spec"]["template"]["spec"]["containers"].at(0)["args"].size(), 2U);

  ASSERT_TRUE(shows("Held", "pod default/notebook on node worker-0"));
  EXPECT_TRUE(api().find(api::kPods.path("default", "web-0")));
  set(&KubeadmFaults::webPodsStuck, true);
  run({"accept", "pod-loss:default:notebook"});

  // worker-0 has two of the pods, and the budget lets one go.
  ASSERT_TRUE(shows("Progressing", "PodDisruptionBudget default/web allows no eviction"));
  EXPECT_TRUE(
      consistently([&] { return !node("worker-0").labels.contains("ccmigrate.io/batch"); }, 2s));
  EXPECT_EQ(
      api().list(api::kPods.path("default") + "?fieldSelector=spec.nodeName%3Dworker-0").size(),
      1U);
  set(&KubeadmFaults::webPodsStuck, false);

  ASSERT_TRUE(shows("Completed", "True")) << pod->log();
  const KubeadmRecord record = cluster->record();
  EXPECT_THAT(record.changes,
              ElementsAre("kcm-leader-migration", "ccm-started", "kcm-external", "cloud-node"));
  EXPECT_THAT(record.switched, ElementsAre("worker-0", "worker-1", "worker-2", "cp-0"));
  EXPECT_THAT(record.violations, IsEmpty());
  for (const std::string& name : record.switched) {
    EXPECT_EQ(node(name).unschedulable, name == "worker-2") << name;
    EXPECT_EQ(node(name).ownAnnotations, (StringMap{{"ccmigrate.io/switched", "true"}}));
    EXPECT_FALSE(node(name).labels.contains("ccmigrate.io/batch"));
  }
  EXPECT_THAT(pod->log(), Not(HasSubstr("state=Forbidden")));
}

TEST_F(Kubernetes, CloudNodeBreaksTheRouteAndAbortRollsBack) {
  build({.controlPlanes = 2, .workers = 2, .nodeIpPinned = false});
  add(api(), api::kConfigMaps, "kube-system", "shared");
  Strings before;
  cluster->change([&](KubeadmModel& model) { before = model.kcmArguments("cp-1"); });
  start("--step");
  EXPECT_THAT(run({"step"}).err, AllOf(HasSubstr("set    --enable-leader-migration=true\n"),
                                       HasSubstr("        enable-leader-migration: \"true\"\n")));

  EXPECT_THAT(run({"step", "--force", "--node=worker-0", "--yes"}, 1).out,
              HasSubstr("the control plane is not switched yet"));
  EXPECT_FALSE(node("worker-0").unschedulable);

  // What was changed since `start` is not applied until it is named again.
  writeManifests({"--v=2"});
  EXPECT_THAT(run({"step"}, 2).err, HasSubstr("have changed since"));
  EXPECT_FALSE(api().find(kCcm));
  const Outcome applied = run({"step", "--ccm", files.path("ccm")});
  const Json record = api().get(api::kSecrets.path("kube-system", "ccmigrate-ccm"));
  EXPECT_THAT(applied.text() + api().get(kMigration).dump() +
                  api().get(api::kConfigMaps.path()).dump() +
                  *decodeBase64(record["data"]["record"].text()),
              Not(HasSubstr(kPassword)));
  run({"step"});
  EXPECT_THAT(run({"step"}, 1).out, HasSubstr("first InternalIP"));

  std::filesystem::remove_all(files.path("ccm"));
  set(&KubeadmFaults::administratorAway, true);
  EXPECT_THAT(run({"abort"}, 1).out, HasSubstr("set    --cloud-provider=openstack\n"));
  EXPECT_FALSE(api().find(kCcm));
  EXPECT_FALSE(api().find(kCloudSecret));
  EXPECT_TRUE(api().find(api::kConfigMaps.path("kube-system", "shared")));

  set(&KubeadmFaults::administratorAway, false);
  ASSERT_TRUE(eventually([&] { return cluster->record().changes.back() == "kcm-original"; }));
  run({"abort"});
  EXPECT_EQ(api().get(kMigration)["status"]["phase"].text(), "RolledBack");
  cluster->change([&](KubeadmModel& model) { EXPECT_EQ(model.kcmArguments("cp-1"), before); });
  EXPECT_THAT(cluster->record().switched, IsEmpty());
  EXPECT_THAT(cluster->record().violations, IsEmpty());
}

TEST_F(Kubernetes, ACcmBesideAnUnpreparedManagerHolds) {
  build({.version = "v1.21.14", .workers = 1, .webPods = 0});
  writeManifests({"--configure-cloud-routes=true", "--cluster-name=other"});
  EXPECT_THAT(run({"start", "--ccm", files.path("ccm")}, 1).err,
              HasSubstr("cluster-name-mismatch"));
  EXPECT_FALSE(api().find(kMigration));

  writeManifests();
  set(&KubeadmFaults::administratorAway, true);
  const auto pod = startOperator();
  start("--auto");
  ASSERT_TRUE(shows("Progressing",
                    "--controllers=*,bootstrapsigner,tokencleaner,"
                    "-cloud-node-lifecycle,-route,-service"));
  api().create(api::kDeployments.path("kube-system"),
               ccmDeployment({"--controllers=*,-cloud-node"}));
  ASSERT_TRUE(shows("Held", "two managers own the cloud loops"));

  // Not even a status that has been tampered with gets an administrator to start a rival.
  pod->stop();
  api().patchStatus(kMigration, Json::object({{"phase", "Soak"}, {"stage", 3}}));
  EXPECT_THAT(run({"step", "--ccm", files.path("ccm")}, 1).err, HasSubstr("were not applied"));
  EXPECT_FALSE(api().find(kCloudSecret));

  // It is not ours to remove.
  run({"abort"}, 1);
  EXPECT_TRUE(shows("Progressing", "has to be removed"));
  EXPECT_TRUE(api().find(kCcm));
  api().remove(kCcm);
  run({"abort"});
  EXPECT_EQ(api().get(kMigration)["status"]["phase"].text(), "RolledBack");
}

// A folder stands for the host, and a script for its systemd.
TEST_F(Kubernetes, TheExamplePlaybookSwitchesOnlyTheBatch) {
  build({.workers = 2, .webPods = 0});
  set(&KubeadmFaults::toolAway, true);
  const auto kubelet = startOperator();
  api().patch(api::kNodes.path({}, "worker-0"),
              Json::parse(R"({"metadata": {"labels": {"ccmigrate.io/batch": "current"}}})"));
  const std::string flags = "host/var/lib/kubelet/kubeadm-flags.env";
  files.write(flags, "KUBELET_KUBEADM_ARGS=\"--cloud-config=/etc/c --cloud-provider=aws --v=2\"\n");
  files.write("host/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--cloud-provider=aws\n");
  files.write("host/proc/7/cmdline", "");
  const std::string systemctl = files.write("bin/systemctl", fmt::format(R"(#!/bin/sh
cd {}/host
if [ "$1" = restart ]; then cat var/lib/kubelet/*.env etc/default/kubelet > proc/7/cmdline; fi
printf 'LoadState=loaded\nActiveState=active\nMainPID=7\n'
)",
                                                                         files.folder()));
  std::filesystem::permissions(systemctl, std::filesystem::perms::owner_all);
  const Json variables = Json::object(
      {{"ansible_become", false},
       {"ansible_python_interpreter", "/usr/bin/python3"},
       {"host_root", files.path("host")},
       {"kubelet_healthz", fmt::format("http://127.0.0.1:{}/healthz", kubelet->metricsPort())}});
  const std::string path =
      fmt::format("{}:{}:/usr/bin:/bin", files.path("bin"),
                  std::filesystem::path(findProgram("kubectl")).parent_path().string());
  const Outcome played = runProgram(
      {{"ansible-playbook", "--connection=local", "--inventory=worker-0,worker-1", "--extra-vars",
        variables.dump(), "docs/examples/switch-kubelets.yml"},
       {{"KUBECONFIG", cluster->ccmigrate().kubeconfig}, {"LC_ALL", "C.UTF-8"}, {"PATH", path}}},
      3min);
  ASSERT_EQ(played.exit, 0) << played.text();
  EXPECT_EQ(files.read("host/proc/7/cmdline"),
            "KUBELET_KUBEADM_ARGS=\"--cloud-provider=external --v=2\"\nKUBELET_EXTRA_ARGS=\n");
  EXPECT_EQ(lookUp(node("worker-0").ownAnnotations, "ccmigrate.io/switched"), "true");
  EXPECT_THAT(node("worker-1").ownAnnotations, IsEmpty());
}

}  // namespace
}  // namespace ccmigrate::testing
