#include <gmock/gmock.h>

#include "controller/api/feed.h"
#include "controller/base/yaml.h"
#include "controller/cli/migration/ccm/manifests.h"
#include "controller/policy/migration/kubernetes/owners.h"
#include "tests/support/kubeadm/model.h"

namespace ccmigrate::policy {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using enum KcmForm;

constexpr const char* kInTree = "--cloud-provider=aws --controllers=*,tokencleaner";
const WallTime kNow = WallTime() + 1000h;

Flags flagsOf(const std::string& line) { return Flags(Strings{line}); }

std::string textOf(const FlagChanges& changes) {
  Strings words;
  for (const auto& [name, value] : changes)
    words.push_back(value ? name + "=" + *value : "-" + name);
  return join(words, " ");
}

TEST(KcmFlags, ChangesAreThoseThatThisManagerLacks) {
  struct Case {
    std::string before, now;
    KcmForm form;
    api::ManagerPlan plan;
    std::string changes;
    Strings accepted;
  };
  const std::string tree = kInTree;
  const api::ManagerPlan shared{.leaderMigration = true};
  const api::ManagerPlan volumes{.leaderMigration = true, .inTreeVolumes = true};
  const std::string off = "--controllers=*,tokencleaner,-service,-route,-cloud-node-lifecycle";
  const std::vector<Case> cases{
      {tree, tree, Prepared, shared, "enable-leader-migration=true"},
      {tree, tree + " --enable-leader-migration", Prepared, shared, ""},
      {tree, tree + " --enable-leader-migration=false", Prepared, shared,
       "enable-leader-migration=true"},
      {tree,
       tree,
       Prepared,
       {},
       "controllers=*,tokencleaner,-cloud-node-lifecycle,-route,-service"},
      {tree, "--cloud-provider aws " + off, Prepared, {}, ""},
      {"--cloud-provider=aws --controllers=*,service,-route",
       "--cloud-provider=aws",
       Prepared,
       {},
       "controllers=*,-route,-cloud-node-lifecycle,-service"},
      {tree, "--cloud-provider=aws --enable-leader-migration", Prepared, shared,
       "controllers=*,tokencleaner"},
      {tree, tree + " --enable-leader-migration", External, shared,
       "cloud-provider=external -enable-leader-migration"},
      {tree, "--cloud-provider=aws " + off, External, {}, "cloud-provider=external"},
      {tree, "--cloud-provider=external --controllers=*,tokencleaner", External, {}, ""},
      {tree, tree, External, volumes, "cloud-provider=external external-cloud-volume-plugin=aws"},
      {tree, tree, External, volumes, "cloud-provider=external", {"csi-migration"}},
      {"--cloud-provider=gce --cidr-allocator-type=CloudAllocator",
       "--cloud-provider=external --cidr-allocator-type=CloudAllocator", External, shared,
       "-cidr-allocator-type controllers=*,-nodeipam"},
      {tree,
       "--cloud-provider=external --external-cloud-volume-plugin=aws " + off,
       Original,
       {},
       "cloud-provider=aws controllers=*,tokencleaner -external-cloud-volume-plugin"},
      {"--cloud-provider=external", "--cloud-provider=external", Prepared, {}, ""},
  };
  for (Case c : cases) {
    c.plan.flags = migratedFlagsOf(flagsOf(c.before));
    EXPECT_EQ(textOf(changesFor(flagsOf(c.now), c.form, c.plan, c.accepted)), c.changes) << c.now;
  }
}

TEST(KcmFlags, TheChangeToKubeadmConfigIsYamlOfItsOwnVersion) {
  const FlagChanges changes{
      {"controllers", "*,-route"}, {"enable-leader-migration", "true"}, {"old", {}}};
  const StringMap extraArgs{
      {"v1beta3", R"({"controllers":"*,-route","enable-leader-migration":"true"})"},
      {"v1beta4", R"([{"name":"controllers","value":"*,-route"},)"
                  R"({"name":"enable-leader-migration","value":"true"}])"}};
  for (const auto& [version, expected] : extraArgs) {
    const api::ConfigMap config{
        .data = {{"ClusterConfiguration", "apiVersion: kubeadm.k8s.io/" + version}}};
    const std::string text = instructionsFor(changes, &config);
    const size_t start = text.find("    controllerManager:");
    const auto yaml = parseDocuments(text.substr(start, text.find("Remove") - start), "text");
    EXPECT_EQ(yaml.at(0).root["controllerManager"]["extraArgs"].dump(), expected);
    EXPECT_THAT(text, HasSubstr("Remove from controllerManager.extraArgs: old\n"));
    EXPECT_THAT(text, HasSubstr("set    --controllers=*,-route\n"));
  }
  EXPECT_THAT(instructionsFor(changes, nullptr), ::testing::Not(HasSubstr("kubeadm")));
}

struct Cluster {
  api::Snapshot snapshot;
  api::Table<api::Lease> leases{{api::kLeases}};

  void addKcm(const std::string& host, const std::string& flags,
              const std::string& tag = "v1.25.3") {
    snapshot.nodes.objects[host].kubeletVersion = "v1.24.0";
    snapshot.staticPods.objects[host] = {
        .meta = {.name = host},
        .spec = {.containers = {{.name = "kube-controller-manager",
                                 .image = "k.test:5000/kcm" + (tag.empty() ? "" : ":" + tag),
                                 .arguments = {flags}}},
                 .nodeName = host},
        .ready = true};
  }
  void addCcm(const std::string& name, const std::string& flags, int pods = 1) {
    snapshot.deployments.objects[name] = {
        .meta = {.name = name},
        .pod = {.containers = {{.name = "cloud-controller-manager", .arguments = {flags}}}},
        .desired = pods,
        .available = pods};
  }
  void hold(std::string_view lease, const std::string& holder, Duration age = 1s) {
    leases.objects["kube-system/" + std::string(lease)] = {
        .holder = holder, .duration = 15s, .renewed = kNow - age};
  }
  [[nodiscard]] Owners owners() const { return {snapshot, leases}; }
};

std::string firstId(const Concerns& concerns) {
  return concerns.empty() ? "" : concerns.front().id;
}

TEST(Owners, LeaderMigrationIsUsedWhereEveryManagerHasIt) {
  const std::vector<std::tuple<std::string, std::string, bool>> cases{
      {"v1.22.0", "", true},
      {"v1.21.14", "", false},
      {"", "", true},
      {"v1.26.1@sha256:11", "", true},
      {"v1.25.0", " --leader-elect=false", false},
      {"v1.25.0", " --leader-migration-config=/etc/x", false},
      {"v1.23.0", " --feature-gates=A=true,ControllerManagerLeaderMigration=false", false}};
  for (const auto& [tag, flags, expected] : cases) {
    Cluster cluster;
    cluster.addKcm("cp-0", kInTree);
    cluster.addKcm("cp-1", kInTree + flags, tag);
    EXPECT_EQ(cluster.owners().plan().leaderMigration, expected) << tag << flags;
  }
}

TEST(Owners, TwoManagersInOneLoopAreRivals) {
  const std::string tree = kInTree;
  const std::string shared = " --enable-leader-migration";
  const std::vector<std::tuple<std::string, std::string, bool>> cases{
      {tree, "", true},
      {tree + shared, "", true},
      {tree, shared, true},
      {tree + shared, shared, false},
      {tree + shared, shared + " --leader-elect=false", true},
      {"--cloud-provider=external", "", false},
      {"", "", false},
      {"--cloud-provider=aws --controllers=*,-service,-cloud-node-lifecycle", "", false},
      {"--cloud-provider=aws --controllers=*,-service,-cloud-node-lifecycle --allocate-node-cidrs",
       "", true},
      {tree, "--controllers=cloud-node", false}};
  for (const auto& [kcm, ccm, expected] : cases) {
    Cluster cluster;
    cluster.addKcm("cp-0", "--cloud-provider=external");
    cluster.addKcm("cp-1", kcm);
    cluster.addCcm("ccm", ccm);
    EXPECT_EQ(!cluster.owners().rivals(kNow).empty(), expected) << kcm << " | " << ccm;
  }
}

TEST(Owners, ARivalMayShowOnlyByItsLeaseOrBeASecondCcm) {
  Cluster unseen;
  unseen.addKcm("cp-0", kInTree);
  unseen.addCcm("scaled-down", "", 0);
  unseen.hold("cloud-controller-manager", "x", 16s);
  EXPECT_EQ(firstId(unseen.owners().rivals(kNow)), "");
  unseen.hold("cloud-controller-manager", "x");
  EXPECT_EQ(firstId(unseen.owners().rivals(kNow)), "two-owners");

  Cluster two;
  two.addCcm("a", "");
  two.addCcm("b", "");
  EXPECT_EQ(firstId(two.owners().rivals(kNow)), "");
  two.addCcm("b", "--leader-elect-resource-name=other");
  EXPECT_EQ(firstId(two.owners().rivals(kNow)), "two-owners");
}

TEST(Owners, AChangeIsInForceOnlyOnceTheLeasesShowIt) {
  Cluster cluster;
  cluster.addKcm("cp-0", std::string(kInTree) + " --enable-leader-migration");
  cluster.addKcm("cp-1", std::string(kInTree) + " --enable-leader-migration");
  const api::ManagerPlan plan = cluster.owners().plan();
  const auto kcm = [&] { return firstId(cluster.owners().idleKcm(plan, kNow)); };
  cluster.snapshot.staticPods.objects.erase("cp-1");
  EXPECT_EQ(kcm(), "kcm-down:cp-1");
  cluster.snapshot.nodes.objects.erase("cp-1");
  EXPECT_EQ(kcm(), "kcm-leaderless");
  cluster.snapshot.staticPods.objects["cp-0"].meta.created = kNow - 5s;
  cluster.hold("kube-controller-manager", "cp-0_old", 6s);
  EXPECT_EQ(kcm(), "kcm-leaderless");
  cluster.hold("kube-controller-manager", "cp-0_new");
  cluster.hold(kMigrationLease, "cp-0_old");
  EXPECT_EQ(kcm(), "migration-lease");
  cluster.hold(kMigrationLease, "cp-0_new");
  EXPECT_EQ(kcm(), "");

  const auto ccm = [&](bool owns) { return firstId(cluster.owners().idleCcm(owns, kNow)); };
  EXPECT_EQ(ccm(false), "ccm-down");
  cluster.addCcm("ccm", "--enable-leader-migration");
  EXPECT_EQ(ccm(false), "ccm-leaderless");
  cluster.hold("cloud-controller-manager", "ccm_1");
  EXPECT_EQ(ccm(false), "");
  EXPECT_EQ(ccm(true), "migration-lease");
  cluster.hold(kMigrationLease, "ccm_1");
  EXPECT_EQ(ccm(true), "");
}

TEST(Owners, NoRollbackToAProviderThatTheReleaseHasDropped) {
  Cluster cluster;
  cluster.addKcm("cp-0", kInTree, "v1.26.9");
  const api::ManagerPlan plan = cluster.owners().plan();
  EXPECT_TRUE(cluster.owners().canRestore(plan));
  cluster.addKcm("cp-0", "--cloud-provider=external", "v1.27.0");
  EXPECT_FALSE(cluster.owners().canRestore(plan));
}

cli::ccm::Manifests manifestsWith(const Strings& arguments) {
  Json ccm = testing::ccmDeployment();
  JsonRef pod = ccm.child("spec").child("template").child("spec");
  pod.child("containers").item(0).set("args", arguments);
  return apply::parseManifests(ccm.dump(), "ccm.yaml");
}

TEST(CcmManifests, StartWithoutCloudNode) {
  const std::vector<std::pair<Strings, std::string>> cases{
      {{"--cloud-provider=aws"}, "--controllers=*,-cloud-node|--cloud-provider=aws"},
      {{"--cloud-provider", "aws", "--controllers", "cloud-node,service"},
       "--cloud-provider|aws|--controllers=-cloud-node|--controllers|cloud-node,service"},
      {{"-c", "exec ccm \"--cloud-provider=aws\""},
       "-c|exec ccm '--controllers=*,-cloud-node' \"--cloud-provider=aws\""}};
  for (const auto& [arguments, expected] : cases) {
    const auto manifests = cli::ccm::restrained(manifestsWith(arguments), false, "default");
    ASSERT_EQ(manifests.size(), 1U);
    const JsonView pod = manifests[0].root["spec"]["template"]["spec"];
    EXPECT_EQ(join(pod["containers"].at(0)["args"].strings(), "|"), expected);
  }
}

TEST(CcmManifests, AzuresNodeManagerWaitsForItsStep) {
  auto manifests = manifestsWith({"--cloud-provider=azure", "--controllers=*,-cloud-node"});
  manifests.push_back(apply::parseManifests(R"({kind: DaemonSet, metadata: {name: nodes},
    spec: {template: {spec: {containers: [{image: k.test/azure-cloud-node-manager}]}}}})",
                                            "x")
                          .at(0));
  Strings kinds;
  manifests = cli::ccm::restrained(manifests, true, "default");
  for (const auto& manifest : manifests) kinds.emplace_back(manifest.kind());
  EXPECT_EQ(join(kinds), "Deployment, Role, RoleBinding");
  EXPECT_THAT(manifests[0].root.dump(), HasSubstr("--enable-leader-migration=true"));
  EXPECT_EQ(manifests[2].root["subjects"].at(0)["name"].text(), "cloud-controller-manager");
}

TEST(CcmManifests, ThoseThatCannotBeTakenThroughAreRefused) {
  const std::vector<std::pair<Strings, std::string>> cases{
      {{"--cloud-provider=aws", "--controllers=*,-cloud-node"}, "has cloud-node off"},
      {{"--cloud-provider=aws", "--leader-elect=false"}, "cannot be started safely"},
      {{"--cloud-provider=aws", "--enable-leader-migration=false"}, "cannot be started safely"},
      {{"--v=2"}, "cannot be started safely"}};
  for (const auto& each : cases) {
    EXPECT_THAT([&] { cli::ccm::restrained(manifestsWith(each.first), true, "default"); },
                ThrowsMessage<Error>(HasSubstr(each.second)));
  }
  EXPECT_THAT([] { cli::ccm::restrained({}, true, "default"); },
              ThrowsMessage<Error>(HasSubstr("have 0")));
}

}  // namespace
}  // namespace ccmigrate::policy
