#include <gtest/gtest.h>

#include "controller/api/feed.h"
#include "tests/unit/approval/world.h"

namespace ccmigrate::policy {
namespace {

using namespace rules;

void expectJoins(const std::vector<Row>& rows) { expectRows(api::kClientSigner, rows); }

api::Csr& approvedJoin(Scene& scene, Duration ago, const std::string& node = "w1") {
  scene.own.meta.created = kNow - 1h;
  api::Csr& csr = scene.otherJoin("approved", -ago, node);
  csr.state = api::Csr::State::Approved;
  csr.decided = kNow - ago;
  return csr;
}

// A node whose certificate expired during a long shutdown.
api::Node& expired(Scene& scene, const std::string& settings = "rejoin: true") {
  scene.configure(settings);
  scene.own.nodeName = "w1";
  scene.own.meta.created = kNow - 1000h;
  return scene.node("w1");
}

TEST(Join, Requesters) {
  expectJoins({
      {"the bootstrapper", &kFirstJoin, [](Scene&) {}, "Machine ns/m1"},
      {"a renewal", &kRequesterNotBootstrapper,
       [](Scene& s) { s.spec = R"({"username": "system:node:w1"})"; }},
      {"a group less", &kRequesterNotBootstrapper,
       [](Scene& s) {
         s.spec = R"({"groups": ["system:serviceaccounts", "system:authenticated"]})";
       }},
      {"a group more", &kRequesterNotBootstrapper,
       [](Scene& s) {
         s.spec = R"({"groups": ["system:serviceaccounts", "system:authenticated", "x",
                     "system:serviceaccounts:openshift-machine-config-operator"]})";
       }},
      {"turned off", &kJoinsDisabled, [](Scene& s) { s.configure("firstJoin: false"); }},
      {"a DNS SAN", &kForbiddenSan, [](Scene& s) { s.subject.dnsNames = {"w1"}; }},
      {"an IP SAN", &kForbiddenSan, [](Scene& s) { s.subject.ips = {"192.0.2.1"}; }},
  });
}

TEST(Join, Machines) {
  expectJoins({
      {"the Node exists", &kNodeExists, [](Scene& s) { s.node("w1"); }},
      {"the Node exists in another spelling", &kNodeExists,
       [](Scene& s) {
         s.node("w1");
         s.subject.commonName = "system:node:W1.";
       }},
      {"the Nodes are unknown", &kFactsUnavailable,
       [](Scene& s) { s.snapshot.nodes.availability = api::Availability::Unsynced; }},
      {"a Hostname", &kFirstJoin, [](Scene& s) { s.own.addresses = addresses({"Hostname=W1."}); }},
      {"an ExternalDNS", &kNoNewMachine,
       [](Scene& s) { s.own.addresses = addresses({"ExternalDNS=w1"}); }},
      {"a Failed Machine", &kNoNewMachine, [](Scene& s) { s.own.failed = true; }},
      {"two Machines", &kSeveralMachines, [](Scene& s) { s.machine("m2", "w2", {"w1"}); }},
      {"a predecessor being deleted", &kFirstJoin,
       [](Scene& s) { s.machine("m0", "w1", {"w1"}).meta.deleting = true; }},
      {"a mirror", &kFirstJoin,
       [](Scene& s) { s.machine("m1", "", {"w1"}, api::Machine::Api::ClusterApiV1Beta1); }},
      {"linked", &kMachineAlreadyLinked, [](Scene& s) { s.own.nodeName = "w1"; }},
      {"its mirror is linked", &kMachineAlreadyLinked,
       [](Scene& s) { s.machine("m1", "w1", {}, api::Machine::Api::ClusterApiV1Beta1); }},
      {"a hosted cluster's new Machine", &kOtherClustersMachine,
       [](Scene& s) {
         s.snapshot.openShiftMachines.objects.clear();
         s.hostedMachine("clusters-guest", "", {"w1"});
       }},
      {"an inventory admits no new node", &kNoNewMachine,
       [](Scene& s) {
         s.own.failed = true;
         s.configure("rejoin: true, inventory: {w1: [w1]}");
       }},
  });
}

TEST(Join, Window) {
  expectJoins({
      {"9 s before", &kFirstJoin, [](Scene& s) { s.own.meta.created = kNow + 9s; }},
      {"10 s before", &kOutsideJoinWindow, [](Scene& s) { s.own.meta.created = kNow + 10s; },
       "10s before"},
      {"just under 2 h after", &kFirstJoin, [](Scene& s) { s.own.meta.created = kNow - 2h + 1s; }},
      {"2 h after", &kOutsideJoinWindow, [](Scene& s) { s.own.meta.created = kNow - 2h; }},
      {"a wider window", &kFirstJoin,
       [](Scene& s) {
         s.own.meta.created = kNow - 5h;
         s.configure("joinWindow: {after: 6h}");
       }},
  });
}

TEST(Join, OneKeyPerMachine) {
  expectJoins({
      {"an older CSR", &kFirstJoin, [](Scene& s) { s.otherJoin("old", -1s); }},
      {"a newer CSR", &kSuperseded, [](Scene& s) { s.otherJoin("new", 1s); }, "new"},
      {"a newer CSR in the same second", &kSuperseded,
       [](Scene& s) { s.otherJoin("a", 0s).meta.resourceVersion = "10"; }},
      {"a newer one that is refused", &kFirstJoin,
       [](Scene& s) { s.otherJoin("new", 1s).usages.other = true; }},
      {"a newer one outside the window", &kFirstJoin, [](Scene& s) { s.otherJoin("new", 3h); }},
      {"a newer one of another node", &kFirstJoin, [](Scene& s) { s.otherJoin("new", 1s, "w2"); }},
      {"an approved key", &kOtherKeyApproved, [](Scene& s) { approvedJoin(s, 14min); }},
      {"one that the watch has not shown", &kOtherKeyApproved,
       [](Scene& s) { s.claims["w1"] = {"digest", "unseen", kNow, kNow}; }, "unseen"},
      {"one under the Machine's other name", &kOtherKeyApproved,
       [](Scene& s) {
         s.own.addresses = addresses({"w1", "Hostname=w1.test"});
         approvedJoin(s, 1min, "w1.test");
       }},
      {"the same key again", &kFirstJoin,
       [](Scene& s) {
         const std::string pem = testing::certificateRequest(s.subject, s.key);
         approvedJoin(s, 1min).request = api::LazyRequest::decode(encodeBase64(pem));
       }},
      {"a claim that has lapsed", &kFirstJoin, [](Scene& s) { approvedJoin(s, 15min); }},
      {"no lapse once a Node has appeared", &kOtherKeyApproved,
       [](Scene& s) {
         s.own.addresses = addresses({"w1", "Hostname=w1.test"});
         approvedJoin(s, 30min, "w1.test");
         s.node("w1.test");
       }},
      {"a claim on an earlier Machine", &kFirstJoin,
       [](Scene& s) {
         approvedJoin(s, 5min);
         s.own.meta.created = kNow - 1min;
       }},
  });
}

TEST(Join, Rejoin) {
  expectJoins({
      {"off by default", &kNodeExists, [](Scene& s) { expired(s, ""); }},
      {"on", &kRejoin, [](Scene& s) { expired(s); }},
      {"a running node", &kNodeExists, [](Scene& s) { expired(s).ready = api::Truth::True; }},
      {"a Machine of another node", &kMachineAlreadyLinked,
       [](Scene& s) {
         expired(s);
         s.own.nodeName = "w2";
       }},
      {"known to the inventory", &kRejoin,
       [](Scene& s) {
         expired(s, "rejoin: true, inventory: {w1: [w1]}");
         s.snapshot.openShiftMachines.objects.clear();
       }},
      {"known to nothing", &kNoMachine,
       [](Scene& s) {
         expired(s);
         s.snapshot.openShiftMachines.objects.clear();
       }},
      {"still one key", &kOtherKeyApproved,
       [](Scene& s) {
         approvedJoin(s, 1min);
         expired(s);
       }},
  });
}

}  // namespace
}  // namespace ccmigrate::policy
