// The built operator against a real API server, whose kube-controller-manager signs what it
// approves.

#include <gmock/gmock.h>

#include "controller/api/certificate.h"
#include "controller/api/snapshot.h"
#include "tests/support/control_plane.h"
#include "tests/support/loopback.h"
#include "tests/support/objects.h"

namespace ccmigrate::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Approval : public ::testing::Test {
 protected:
  void ask(const std::string& name, const Subject& subject, const Json& more = Json::object()) {
    Json csr = csrObject(name, certificateRequest(subject));
    merge(csr, more);
    addCsr(*plane.as({subject.commonName, {"system:nodes"}}), csr);
  }
  void askToJoin(const std::string& name, const Host& host) {
    addCsr(*plane.as(openShiftBootstrapper()),
           csrObject(name, certificateRequest(clientSubject(host.name)), api::kClientSigner));
  }
  std::unique_ptr<Operator> start(Strings flags = {}) {
    flags.insert(flags.end(), {"--leader-elect=false", "--components=approver"});
    return plane.ccmigrate().startOperator(flags);
  }
  [[nodiscard]] bool becomes(const std::string& name, const std::string& state) {
    return eventually([&] { return csrState(admin, name) == state; });
  }
  // The identity in the certificate, once it is issued.
  api::Identity issued(const std::string& name) {
    EXPECT_TRUE(eventually([&] { return !issuedCertificate(admin, name).empty(); })) << name;
    return api::identityOfCertificate(derOf(issuedCertificate(admin, name))).value();
  }
  std::vector<Json> eventsOf(const std::string& name) {
    return admin.list("/api/v1/events?fieldSelector=involvedObject.name%3D" + name);
  }
  static bool hasJudged(const Operator& instance, const char* verdict, double count) {
    return eventually([&] {
      return instance.metric("ccmigrate_csr_decisions_total", {{"verdict", verdict}}) == count;
    });
  }

  ControlPlane& plane = ControlPlane::shared(machineApiCrds() + clusterApiCrds("v1beta1"));
  Api& admin = plane.admin();
  const Scratch scratch;
  const Host w1 = numberedHost("w1", 1, 3);
  const Host w2 = numberedHost("w2", 2, 3);
};

TEST_F(Approval, ANewMachineJoinsIsLinkedAndGetsEveryAddressSigned) {
  plane.startControllerManager();
  const auto instance = start();
  addMachine(admin, machineObject(w1));
  askToJoin("join", w1);
  EXPECT_EQ(issued("join").commonNames, Strings{"system:node:w1"});
  askToJoin("second-key", w1);
  ASSERT_TRUE(eventually([&] { return eventsOf("second-key").size() == 1; }));

  ask("serving", servingSubject(w1));
  const Json node = addNode(admin, w1);
  const api::Identity identity = issued("serving");
  EXPECT_EQ(identity.dnsNames, Strings{"w1"});
  EXPECT_EQ(identity.ips.size(), 3);
  const Json machine = admin.get(api::kOpenShiftMachines.path(kMachineNamespace, "w1"));
  EXPECT_EQ(machine["status"]["nodeRef"],
            Json::object({{"kind", "Node"}, {"name", "w1"}, {"uid", node["metadata"]["uid"]}}));
  EXPECT_EQ(machine["metadata"]["generation"].integer(), 1);
  EXPECT_EQ(csrState(admin, "second-key"), "Pending");
  EXPECT_EQ(instance->stop().exit, 0);
}

TEST_F(Approval, ARestartRemembersWhichKeyHasJoined) {
  addMachine(admin, machineObject(w1));
  askToJoin("first", w1);
  auto instance = start();
  ASSERT_TRUE(becomes("first", "Approved"));
  instance->kill();
  askToJoin("second", w1);
  instance = start();
  ASSERT_TRUE(hasJudged(*instance, "wait", 1));
  EXPECT_THAT(instance->log(), HasSubstr("reason=OtherKeyApproved"));
}

TEST_F(Approval, ApprovingLosesNothingOfTheObject) {
  addLinkedHost(admin, w1);
  const Json metadata = Json::parse(R"({"labels": {"team": "infra"}, "annotations": {"a": "b"}})");
  ask("rich", servingSubject(w1), Json::object({{"metadata", metadata}}));
  admin.patchStatus(api::kCsrs.path({}, "rich"),
                    Json::object({{"conditions", conditions({{"Reviewed", true}})}}));
  ask("bare", servingSubject(w1), Json::parse(R"({"metadata": {"generateName": "csr-"}})"));
  Subject large = servingSubject(w1);
  large.ips.resize(900, large.ips[0]);
  ask("large", large);
  const Json before = admin.get(api::kCsrs.path({}, "bare"));

  const auto instance = start();
  for (const char* name : {"rich", "bare", "large"}) ASSERT_TRUE(becomes(name, "Approved")) << name;
  const Json rich = admin.get(api::kCsrs.path({}, "rich"));
  EXPECT_EQ(rich["metadata"]["labels"], metadata["labels"]);
  EXPECT_EQ(rich["metadata"]["annotations"], metadata["annotations"]);
  EXPECT_TRUE(conditionOf(rich, "Reviewed").exists());
  const Json bare = admin.get(api::kCsrs.path({}, "bare"));
  EXPECT_EQ(bare["spec"], before["spec"]);
  EXPECT_EQ(bare["metadata"]["generateName"].text(), "csr-");
  EXPECT_EQ(conditionOf(bare, "Approved")["reason"].text(), "MachineAddresses");
}

TEST_F(Approval, AWaitingCsrIsExplainedAndAnnouncedOnce) {
  addLinkedHost(admin, w1);
  Host grown = w1;
  grown.addresses.emplace_back("InternalIP", "192.0.2.9");
  ask("csr", servingSubject(grown));
  auto instance = start();
  ASSERT_TRUE(eventually([&] { return eventsOf("csr").size() == 1; }));
  EXPECT_THAT(eventsOf("csr")[0]["message"].string(), HasSubstr("192.0.2.9"));
  EXPECT_EQ(instance->metric("ccmigrate_csr_pending"), 1);

  const Outcome text = plane.ccmigrate().run({"explain", "csr", "csr"});
  EXPECT_EQ(text.exit, 1);
  EXPECT_THAT(text.out, HasSubstr("wait (AddressNotOnMachine)"));
  EXPECT_THAT(text.out, ::testing::ContainsRegex("NO +192.0.2.9 +not listed by Machine"));
  EXPECT_EQ(plane.ccmigrate().run({"explain", "csr", "missing"}).exit, 2);

  instance = start();
  ask("later", servingSubject(w2));
  ASSERT_TRUE(eventually([&] { return eventsOf("later").size() == 1; }));
  EXPECT_EQ(eventsOf("csr").size(), 1);

  admin.patchStatus(api::kOpenShiftMachines.path(kMachineNamespace, "w1"),
                    Json::object({{"addresses", addressList(grown.addresses)}}));
  ASSERT_TRUE(becomes("csr", "Approved"));
  const Outcome json = plane.ccmigrate().run({"explain", "csr", "csr/csr", "-o", "json"});
  EXPECT_EQ(json.exit, 0);
  EXPECT_EQ(json.json()["verdict"].text(), "approve");
  EXPECT_EQ(json.json()["addresses"].size(), 5);
}

TEST_F(Approval, ExplainsACsrInADump) {
  addLinkedHost(admin, w1);
  ask("own", servingSubject(w1));
  ask("unknown", servingSubject(w2));
  scratch.write("dump/csrs.json", admin.get(api::kCsrs.path()).dump());
  scratch.write("dump/machines.json", admin.get(api::kOpenShiftMachines.path()).dump());
  const auto reasonFor = [&](const char* name) {
    const Outcome outcome =
        Ccmigrate{}.run({"explain", "csr", name, "--from", scratch.path("dump"), "-o", "json"});
    return outcome.json()["reason"].string();
  };
  EXPECT_EQ(reasonFor("own"), "MachineAddresses");
  EXPECT_EQ(reasonFor("unknown"), "NoMachine");
}

TEST_F(Approval, TheSettingsReloadAndABadFileChangesNothing) {
  addNode(admin, w1);
  addLinkedHost(admin, w2);
  ask("csr", servingSubject(w1));
  Subject wildcard = servingSubject(w1);
  wildcard.dnsNames = {"*.example.test"};
  ask("wildcard", wildcard);
  const auto instance = start({"--config", scratch.path("settings.yaml")});
  ASSERT_TRUE(hasJudged(*instance, "deny", 1) && hasJudged(*instance, "wait", 1));
  EXPECT_EQ(csrState(admin, "wildcard"), "Pending");

  const Outcome inventory = plane.ccmigrate().run({"inventory"});
  EXPECT_THAT(inventory.out, Not(HasSubstr("w2")));
  scratch.write("settings.yaml", inventory.out + "  writeDenied: true\n");
  ASSERT_TRUE(becomes("csr", "Approved") && becomes("wildcard", "Denied"));

  scratch.write("settings.yaml", "approval:\n  inventroy: {}\n");
  ASSERT_TRUE(eventually([&] { return instance->metric("ccmigrate_settings_valid") == 0; }));
  EXPECT_THAT(instance->log(), HasSubstr("settings.yaml:2: approval.inventroy"));
  ask("again", servingSubject(w1));
  EXPECT_TRUE(becomes("again", "Approved"));
}

TEST_F(Approval, ADryRunCountsAndWritesNothing) {
  addLinkedHost(admin, w1);
  addNode(admin, w2);
  const Json machine = addMachine(admin, machineObject(w2));
  ask("linked", servingSubject(w1));
  ask("unlinked", servingSubject(w2));
  const auto instance = start({"--dry-run"});
  ASSERT_TRUE(hasJudged(*instance, "approve", 1) && hasJudged(*instance, "wait", 1));
  ASSERT_TRUE(eventually([&] { return instance->metric("ccmigrate_machine_links_total") == 1; }));
  for (const char* method : {"PUT", "PATCH", "POST"}) {
    EXPECT_THAT(instance->metrics(), Not(HasSubstr(method)));
  }
  EXPECT_EQ(csrState(admin, "linked"), "Pending");
  EXPECT_EQ(admin.get(api::kOpenShiftMachines.path(kMachineNamespace, "w2")), machine);
}

TEST_F(Approval, TakesThePlaceOfOpenShiftsApprover) {
  addLinkedHost(admin, w1);
  addNode(admin, numberedHost("bare", 3));
  addMachine(admin, machineObject(w2));
  // It would contest every address, were its API read.
  addMachine(admin,
             clusterApiMachineObject({.name = "x", .addresses = w1.addresses}, "x", "v1beta1"));
  admin.ensureNamespace("stock");
  ask("serving", servingSubject(w1));
  askToJoin("join", w2);
  addNode(admin, numberedHost("bare-too", 4));

  const int port = freePort();
  Ccmigrate stock = plane.ccmigrate();
  stock.environment = {{"METRICS_PORT", std::to_string(port)},
                       {"METRICS_BIND_ADDRESS", "127.0.0.1"}};
  Operator instance(
      stock.launch(
          {"run", "--config=" + scratch.write("c.yaml", "nodeClientCert: {disabled: true}"), "-v=2",
           "--logtostderr", "--v=2", "--stderrthreshold=INFO", "--leader-elect=true",
           "--leader-elect-lease-duration=137s", "--leader-elect-renew-deadline=107s",
           "--leader-elect-retry-period=26s", "--leader-elect-resource-namespace=stock",
           "--leader-elect-resource-name=leader", "--max-concurrent-reconciles=10",
           "--api-group-version=machine.openshift.io/v1beta1"}),
      port);
  ASSERT_TRUE(becomes("serving", "Approved") && hasJudged(instance, "ignore", 1)) << instance.log();
  EXPECT_EQ(
      admin.get(api::kLeases.path("stock", "leader"))["spec"]["leaseDurationSeconds"].integer(),
      137);
  EXPECT_TRUE(eventually([&] {
    return instance.metric("mapi_max_pending_csr") == 103 &&
           instance.metric("mapi_current_pending_csr") == 1;
  }));
}

TEST_F(Approval, AManagedClustersMachineDoesNotVouchForANamesake) {
  Host guest = w2;
  guest.name = w1.name;
  addNode(admin, w1);
  addMachine(admin, clusterApiMachineObject(guest, guest.name, "v1beta1", "another-cluster"));
  ask("theirs", servingSubject(guest));
  const auto instance = start();
  ASSERT_TRUE(hasJudged(*instance, "wait", 1)) << instance->log();
  EXPECT_THAT(instance->log(), HasSubstr("OtherClustersMachine"));
  EXPECT_EQ(csrState(admin, "theirs"), "Pending");
  EXPECT_THAT(plane.ccmigrate().run({"explain", "csr", "theirs"}).out,
              HasSubstr("OtherClustersMachine"));
}

TEST_F(Approval, AHostedControlPlaneHasItsMachinesElsewhere) {
  ControlPlane workload;
  addMachine(admin, clusterApiMachineObject(w1, "", "v1beta1", "ours"));
  addMachine(admin, clusterApiMachineObject(w1, "w1", "v1beta1", "another-cluster"));
  addNode(workload.admin(), w1);
  addCsr(*workload.as(nodeUser("w1")), csrObject("csr", certificateRequest(servingSubject(w1))));
  const Strings flags{"--management-cluster-kubeconfig=" + plane.kubeconfig(),
                      "--workload-cluster-kubeconfig=" + workload.kubeconfig(),
                      "--machine-namespace=ours", "--apigroup=cluster.x-k8s.io"};
  const auto instance = Ccmigrate{}.startOperator(flags);
  ASSERT_TRUE(eventually([&] { return csrState(workload.admin(), "csr") == "Approved"; }))
      << instance->log();
  EXPECT_TRUE(workload.admin().find(api::kLeases.path("kube-system", "ccmigrate")));
  const Json machine = admin.get("/apis/cluster.x-k8s.io/v1beta1/namespaces/ours/machines/w1");
  EXPECT_EQ(machine["status"]["nodeRef"]["name"].text(), "w1");

  Strings explain{"explain", "csr", "csr"};
  explain.insert(explain.end(), flags.begin(), flags.end());
  EXPECT_EQ(Ccmigrate{}.run(explain).exit, 0);
}

}  // namespace
}  // namespace ccmigrate::testing
