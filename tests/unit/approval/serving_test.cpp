#include <gtest/gtest.h>

#include "tests/unit/approval/world.h"

namespace ccmigrate::policy {
namespace {

using namespace rules;
using api::Availability;

constexpr auto kClusterApi = api::Machine::Api::ClusterApiV1Beta2;

void expectServing(const std::vector<Row>& rows) { expectRows(api::kServingSigner, rows); }

void list(Scene& scene, const Strings& entries) { scene.own.addresses = addresses(entries); }

// The request and two Machines have this IP.
void share(Scene& scene, const std::string& ip) {
  list(scene, {"w1", "192.0.2.1", ip});
  scene.machine("m2", "w2", {ip});
  scene.subject.ips.push_back(ip);
}

TEST(Serving, Requesters) {
  expectServing({
      {"a node", &kMachineAddresses, [](Scene&) {}, "Machine ns/m1"},
      {"another signer", &kOtherSigner, [](Scene& s) { s.spec = R"({"signerName": "a.test/b"})"; }},
      {"an operator, however odd its request", &kRequesterNotANode,
       [](Scene& s) { s.spec = R"({"username": "db-operator", "request": ""})"; }, "db-operator"},
      {"not in system:nodes", &kRequesterNotANode,
       [](Scene& s) { s.spec = R"({"groups": ["system:authenticated"]})"; }},
      {"not authenticated", &kRequesterNotANode,
       [](Scene& s) { s.spec = R"({"groups": ["system:nodes"]})"; }},
      {"more groups", &kMachineAddresses,
       [](Scene& s) { s.spec = R"({"groups": ["x", "system:nodes", "system:authenticated"]})"; }},
      {"in another's name", &kSubjectNotRequester,
       [](Scene& s) { s.spec = R"({"username": "system:node:w2"})"; }, "w2"},
      {"no SAN", &kNoSans, [](Scene& s) { s.subject = testing::clientSubject("w1"); }},
  });
}

TEST(Serving, Owners) {
  expectServing({
      {"none", &kNoMachine, [](Scene& s) { s.snapshot.openShiftMachines.objects.clear(); }, "w1"},
      {"not linked yet", &kMachineNotLinked, [](Scene& s) { s.own.nodeName.clear(); }},
      {"linked elsewhere", &kNoMachine, [](Scene& s) { s.own.nodeName = "w2"; }},
      {"two live", &kSeveralMachines, [](Scene& s) { s.machine("m2", "w1", {}); }, "ns/m1, ns/m2"},
      {"a Failed one alone", &kMachineAddresses, [](Scene& s) { s.own.failed = true; }},
      {"a deleting one alone", &kMachineAddresses, [](Scene& s) { s.own.meta.deleting = true; }},
      {"two dead", &kSeveralMachines,
       [](Scene& s) { s.own.failed = s.machine("m2", "w1", {}).failed = true; }},
      {"a live one outranks a dead one", &kAddressNotOnMachine,
       [](Scene& s) {
         s.own.failed = true;
         s.machine("m2", "w1", {"w1"});
       },
       "ns/m2"},
      {"a dead one loses what a live one lists", &kAddressContested,
       [](Scene& s) {
         s.own.failed = true;
         s.machine("m2", "", {"192.0.2.1"});
       }},
      {"a mirror", &kMachineAddresses,
       [](Scene& s) { s.machine("m1", "w1", {"w1", "192.0.2.1"}, kClusterApi); }},
      {"a mirror that is ahead", &kMachineAddresses,
       [](Scene& s) {
         list(s, {"w1"});
         s.machine("m1", "", {"w1", "192.0.2.1"}, kClusterApi);
       }},
      {"a namesake with another providerID", &kSeveralMachines,
       [](Scene& s) {
         s.own.providerId = "cloud:///a";
         s.machine("m1", "w1", {}, kClusterApi).providerId = "cloud:///b";
       }},
      {"a namesake with another node", &kAddressContested,
       [](Scene& s) { s.machine("m1", "w2", {"192.0.2.1"}, kClusterApi); }},
      {"an API that is not served", &kMachineAddresses,
       [](Scene& s) { s.snapshot.clusterApiMachines.availability = Availability::Absent; }},
  });
}

TEST(Serving, AHostedClustersMachineVouchesForNothing) {
  static constexpr auto kOnly = [](Scene& s, const char* ns, const char* node) {
    s.snapshot.openShiftMachines.objects.clear();
    s.hostedMachine(ns, node, {"w1", "192.0.2.1"});
  };
  expectServing({
      {"a namesake's", &kOtherClustersMachine, [](Scene& s) { kOnly(s, "clusters-guest", "w1"); },
       "clusters-guest/m1"},
      {"an unlinked one", &kOtherClustersMachine, [](Scene& s) { kOnly(s, "clusters-guest", ""); }},
      {"nor as a mirror", &kAddressNotOnMachine,
       [](Scene& s) {
         s.hostedMachine("clusters-guest", "w1", {"192.0.2.9"});
         s.subject.ips = {"192.0.2.9"};
       }},
      {"OpenShift's own", &kMachineAddresses,
       [](Scene& s) { kOnly(s, "openshift-cluster-api", "w1"); }},
      {"in the namespace that was named", &kMachineAddresses,
       [](Scene& s) {
         kOnly(s, "clusters-guest", "w1");
         s.snapshot.clusterApiMachines.selection.ns = "clusters-guest";
       }},
  });
}

TEST(Serving, OffOpenShiftTheProviderIdTellsWhoseMachineItIs) {
  static constexpr auto kNamesake = [](Scene& s, const char* nodesId) {
    s.snapshot.openShiftMachines.objects.clear();
    s.machine("theirs", "w1", {"w1", "192.0.2.1"}, kClusterApi).providerId = "cloud:///theirs";
    s.node("w1").providerId = nodesId;
  };
  expectServing({
      {"another", &kOtherClustersMachine, [](Scene& s) { kNamesake(s, "cloud:///ours"); },
       "ns/theirs has the node's name, but not its providerID"},
      {"the same", &kMachineAddresses, [](Scene& s) { kNamesake(s, "cloud:///theirs"); }},
      {"none yet", &kMachineAddresses, [](Scene& s) { kNamesake(s, ""); }},
      {"the node's own beside it", &kMachineAddresses,
       [](Scene& s) {
         kNamesake(s, "cloud:///ours");
         s.machine("ours", "w1", {"192.0.2.2"}, kClusterApi).providerId = "cloud:///ours";
         s.subject.dnsNames.clear();
         s.subject.ips = {"192.0.2.2"};
       },
       "ns/ours"},
      {"Nodes that cannot be read", &kFactsUnavailable,
       [](Scene& s) {
         kNamesake(s, "cloud:///theirs");
         s.snapshot.nodes.availability = Availability::Forbidden;
       }},
      {"no need of Nodes with a named namespace", &kMachineAddresses,
       [](Scene& s) {
         kNamesake(s, "cloud:///theirs");
         s.snapshot.nodes.availability = Availability::Forbidden;
         s.snapshot.clusterApiMachines.selection.ns = "ns";
       }},
  });
}

TEST(Serving, WaitsForEveryTableThatItReads) {
  for (const auto state :
       {Availability::Unsynced, Availability::Forbidden, Availability::Damaged}) {
    for (size_t i = 0; i < 4; ++i) {
      Scene scene(api::kServingSigner);
      api::Snapshot& snapshot = scene.snapshot;
      const std::vector<api::TableState*> tables{&snapshot.openShiftMachines,
                                                 &snapshot.clusterApiMachines, &snapshot.apiService,
                                                 &snapshot.infrastructure};
      tables[i]->availability = state;
      EXPECT_EQ(scene.verdict().reason(), kFactsUnavailable.reason) << i;
    }
  }
}

TEST(Serving, Addresses) {
  expectServing({
      {"every type, in any order, repeated", &kMachineAddresses,
       [](Scene& s) {
         list(s, {"Hostname=w1", "ExternalDNS=w1.test", "ExternalIP=203.0.113.1", "192.0.2.1",
                  "Hostname=192.0.2.2", "192.0.2.3"});
         s.subject.dnsNames = {"w1.test", "w1", "w1"};
         s.subject.ips = {"192.0.2.2", "203.0.113.1", "192.0.2.1", "192.0.2.1"};
       }},
      {"as many as the limit", &kMachineAddresses,
       [](Scene& s) { s.subject.dnsNames.resize(api::kMostSans - 1, "w1"); }},
      {"a missing IP", &kAddressNotOnMachine,
       [](Scene& s) { s.subject.ips.emplace_back("192.0.2.9"); }, "192.0.2.9"},
      {"a longer name", &kAddressNotOnMachine, [](Scene& s) { s.subject.dnsNames = {"w1.test"}; },
       "w1.test"},
      {"a shorter name", &kAddressNotOnMachine,
       [](Scene& s) { list(s, {"w1.test", "192.0.2.1"}); }},
      {"an IP recorded as a DNS name", &kAddressNotOnMachine,
       [](Scene& s) { list(s, {"w1", "InternalDNS=192.0.2.1"}); }},
      {"a name recorded as an IP", &kAddressNotOnMachine,
       [](Scene& s) { list(s, {"InternalIP=w1", "192.0.2.1"}); }},
      {"case and final dots", &kMachineAddresses,
       [](Scene& s) {
         list(s, {"W1.", "a.test", "192.0.2.1"});
         s.subject.dnsNames = {"w1", "A.Test."};
       }},
      {"spellings of IPs", &kMachineAddresses,
       [](Scene& s) {
         list(s, {"w1", "::ffff:192.0.2.1", "192.0.2.2", "2001:0DB8:0:0:0:0:0:A5", "192.0.2.7/26"});
         s.subject.ips = {"192.0.2.1", "::ffff:192.0.2.2", "2001:db8::a5", "192.0.2.7"};
       }},
      {"a prefix length is no range", &kAddressNotOnMachine,
       [](Scene& s) { list(s, {"w1", "192.0.2.7/26"}); }},
      {"entries that do not parse", &kMachineAddresses,
       [](Scene& s) { list(s, {"InternalIP=", "InternalIP=1.2.3", "Odd=x", "w1", "192.0.2.1"}); }},
      {"the Node's word", &kAddressNotOnMachine,
       [](Scene& s) {
         list(s, {"w1"});
         s.node("w1", {"192.0.2.1"});
       }},
  });
}

TEST(Serving, ContestedAddresses) {
  expectServing({
      {"an IP", &kAddressContested, [](Scene& s) { share(s, "192.0.2.5"); },
       "192.0.2.5 is also listed by Machine ns/m2"},
      {"a name", &kAddressContested, [](Scene& s) { s.machine("m2", "", {"W1."}, kClusterApi); }},
      {"by a Failed Machine", &kMachineAddresses,
       [](Scene& s) { s.machine("m2", "w2", {"192.0.2.1"}).failed = true; }},
      {"by a deleting Machine", &kMachineAddresses,
       [](Scene& s) { s.machine("m2", "w2", {"192.0.2.1"}).meta.deleting = true; }},
      {"by the inventory", &kAddressContested,
       [](Scene& s) { s.configure("inventory: {w2: [192.0.2.1]}"); }, "inventory entry of w2"},
      {"not requested", &kMachineAddresses,
       [](Scene& s) {
         share(s, "192.0.2.5");
         s.subject.ips.pop_back();
       }},
      {"link-local", &kMachineAddresses, [](Scene& s) { share(s, "169.254.169.2"); }},
      {"link-local IPv6", &kMachineAddresses, [](Scene& s) { share(s, "fe80::1"); }},
      {"in a shared range", &kMachineAddresses,
       [](Scene& s) {
         share(s, "203.0.113.5");
         s.configure("sharedRanges: [203.0.113.0/24]");
       }},
      {"shared, but not the owner's", &kAddressNotOnMachine,
       [](Scene& s) {
         s.subject.ips = {"203.0.113.5"};
         s.configure("sharedRanges: [203.0.113.0/24]");
       }},
  });
}

}  // namespace
}  // namespace ccmigrate::policy
