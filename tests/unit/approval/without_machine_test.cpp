#include <gtest/gtest.h>

#include "tests/unit/approval/world.h"

namespace ccmigrate::policy {
namespace {

using namespace rules;

Ip ip(std::string_view text) { return Ip::parse(text).value(); }

void unowned(Scene& scene, const std::string& settings) {
  scene.snapshot.openShiftMachines.objects.clear();
  scene.configure(settings);
}

void inPool(Scene& scene, const std::string& more = "") {
  unowned(scene, "pools: [{name: p, nodePattern: '^w', ranges: [192.0.2.0/24], " + more + "}]");
  scene.observed.dns["w1"].ips = {ip("192.0.2.1")};
}

// Returns the certificate that the kubelet serves, which matches the request.
api::Identity& renewing(Scene& scene, const std::string& plugin = "Other") {
  unowned(scene, "");
  scene.snapshot.kubeletCa.objects["ca"].data = {{"ca-bundle.crt", "roots"}};
  scene.snapshot.network.objects["cluster"].type = plugin;
  scene.snapshot.hostSubnets.objects["w1"] = {.egressIps = {"192.0.2.50"},
                                              .egressCidrs = {"198.51.100.0/28"}};
  scene.snapshot.egressIps.objects["e"].assignments = {{"w1", "192.0.2.60"}, {"w2", "192.0.2.61"}};
  scene.node("w1", {"w1", "192.0.2.1"});
  return scene.observed.certificate.emplace().identity.emplace(api::Identity{
      .commonNames = {"system:node:w1"}, .dnsNames = {"w1"}, .ips = {ip("192.0.2.1")}});
}

TEST(WithoutMachine, Inventory) {
  expectRows(api::kServingSigner,
             {{"matched like a Machine's", &kInventoryAddresses,
               [](Scene& s) { unowned(s, "inventory: {w1: [W1., 192.0.2.1/24, 192.0.2.2]}"); }},
              {"an address short", &kAddressNotInInventory,
               [](Scene& s) { unowned(s, "inventory: {w1: [w1]}"); }, "192.0.2.1"},
              {"another node's entry", &kNoMachine,
               [](Scene& s) { unowned(s, "inventory: {w2: [w1, 192.0.2.1]}"); }},
              {"in two entries", &kAddressContested,
               [](Scene& s) { unowned(s, "inventory: {w1: [w1, 192.0.2.1], w2: [192.0.2.1]}"); }},
              {"on a Machine too", &kAddressContested,
               [](Scene& s) {
                 unowned(s, "inventory: {w1: [w1, 192.0.2.1]}");
                 s.machine("m2", "w2", {"192.0.2.1"});
               }},
              {"it adds nothing to a Machine", &kAddressNotOnMachine,
               [](Scene& s) {
                 s.configure("inventory: {w1: [w1, 192.0.2.9]}");
                 s.subject.ips = {"192.0.2.9"};
               }},
              {"it lifts no refusal", &kApiServerIdentity, [](Scene& s) {
                 unowned(s, "inventory: {w1: [kubernetes, 192.0.2.1]}");
                 s.subject.dnsNames = {"kubernetes"};
               }}});
}

TEST(WithoutMachine, Pools) {
  expectRows(
      api::kServingSigner,
      {{"a member", &kPoolMember, [](Scene& s) { inPool(s); }, "pool p"},
       {"no member", &kNoMachine,
        [](Scene& s) { unowned(s, "pools: {name: p, nodePattern: db, ranges: 0.0.0.0/0}"); }},
       {"its Machine is about to be linked", &kMachineNotLinked,
        [](Scene& s) {
          inPool(s);
          s.machine("m1", "", {"w1"});
        }},
       {"an IP outside", &kOutsidePool,
        [](Scene& s) {
          inPool(s);
          s.subject.ips = {"203.0.113.1"};
        },
        "203.0.113.1"},
       {"a name outside", &kOutsidePool, [](Scene& s) { inPool(s, "dnsPattern: 'test$'"); }},
       {"an unanchored pattern", &kPoolMember, [](Scene& s) { inPool(s, "dnsPattern: '1'"); }},
       {"a prefix that is no label", &kOutsidePool,
        [](Scene& s) {
          inPool(s, "resolveNames: false");
          s.subject.dnsNames = {"w10.test"};
        },
        "w10.test"},
       {"a prefix that is a label", &kPoolMember,
        [](Scene& s) {
          inPool(s, "resolveNames: false");
          s.subject.dnsNames = {"w1.test"};
        }},
       {"no prefix needed", &kPoolMember,
        [](Scene& s) {
          inPool(s, "resolveNames: false, requireNodeNamePrefix: false, maxDnsNames: 2");
          s.subject.dnsNames = {"a.test", "b.test"};
        }},
       {"too many names", &kOutsidePool,
        [](Scene& s) {
          inPool(s);
          s.subject.dnsNames = {"w1", "w1.test"};
        },
        "2 DNS names"},
       {"too long a life", &kOutsidePool,
        [](Scene& s) {
          inPool(s);
          s.spec = R"({"expirationSeconds": 31708801})";
        }},
       {"a name that does not resolve", &kDnsMismatch,
        [](Scene& s) {
          inPool(s);
          s.observed.dns["w1"] = {.failure = "no such host"};
        },
        "no such host"},
       {"a name that resolves outside", &kDnsMismatch,
        [](Scene& s) {
          inPool(s);
          s.observed.dns["w1"].ips.push_back(ip("203.0.113.1"));
        }},
       {"another member's IP, without any name", &kDnsMismatch,
        [](Scene& s) {
          inPool(s);
          s.subject.dnsNames.clear();
          s.subject.ips = {"192.0.2.2"};
        },
        "192.0.2.2"},
       {"a Machine's IP", &kAddressContested, [](Scene& s) {
          inPool(s);
          s.machine("m2", "w2", {"192.0.2.1"});
        }}});
}

TEST(WithoutMachine, Renewal) {
  expectRows(
      api::kServingSigner,
      {{"the same names", &kCurrentCertificate, [](Scene& s) { renewing(s); }},
       {"no roots", &kNoMachine,
        [](Scene& s) {
          renewing(s);
          s.snapshot.kubeletCa.objects.clear();
        }},
       {"turned off", &kNoMachine,
        [](Scene& s) {
          renewing(s);
          s.configure("renewByCertificate: false");
        }},
       {"a node with a Machine", &kAddressNotOnMachine,
        [](Scene& s) {
          renewing(s);
          s.machine("m1", "w1", {"w1"});
        }},
       {"no valid certificate", &kCertificateUnavailable,
        [](Scene& s) {
          renewing(s);
          s.observed.certificate = {.failure = "expired"};
        },
        "expired"},
       {"another node's", &kCertificateDiffers,
        [](Scene& s) { renewing(s).commonNames = {"system:node:w2"}; }},
       {"a name more", &kCertificateDiffers, [](Scene& s) { renewing(s).dnsNames.clear(); }, "w1"},
       {"a name less", &kCertificateDiffers,
        [](Scene& s) { renewing(s, "OpenShiftSDN").dnsNames.emplace_back("old"); }, "old"},
       {"a URI less", &kCertificateDiffers, [](Scene& s) { renewing(s).otherSan = "URI x"; }},
       {"an IP less", &kCertificateDiffers,
        [](Scene& s) { renewing(s).ips.push_back(ip("192.0.2.50")); }},
       {"an egress IP less", &kCurrentCertificate,
        [](Scene& s) { renewing(s, "OpenShiftSDN").ips.push_back(ip("192.0.2.51")); }},
       {"another node's IP inside an egress range", &kAddressContested,
        [](Scene& s) {
          renewing(s, "OpenShiftSDN");
          s.node("w2", {"198.51.100.9"});
          s.subject.ips.emplace_back("198.51.100.9");
        },
        "node w2"},
       {"the API's VIP inside an egress range", &kAddressContested,
        [](Scene& s) {
          renewing(s, "OpenShiftSDN");
          s.snapshot.infrastructure.objects["cluster"].virtualIps = {"198.51.100.5"};
          s.subject.ips.emplace_back("198.51.100.5");
        },
        "VIP"},
       {"an address that was given to a Machine", &kAddressContested, [](Scene& s) {
          renewing(s);
          s.machine("m2", "w2", {"192.0.2.1"});
        }}});
}

TEST(WithoutMachine, EgressIpsCountOnlyUnderTheirOwnPlugin) {
  const std::vector<std::tuple<std::string, std::string, bool>> cases{
      {"OpenShiftSDN", "192.0.2.50", true},     {"OpenShiftSDN", "198.51.100.9", true},
      {"OpenShiftSDN", "198.51.100.16", false}, {"OpenShiftSDN", "192.0.2.60", false},
      {"OVNKubernetes", "192.0.2.60", true},    {"OVNKubernetes", "192.0.2.61", false},
      {"OVNKubernetes", "192.0.2.50", false},   {"Calico", "192.0.2.50", false}};
  for (const auto& [plugin, added, approved] : cases) {
    Scene scene(api::kServingSigner);
    renewing(scene, plugin);
    scene.subject.ips.push_back(added);
    EXPECT_EQ(scene.verdict().action() == Action::Approve, approved) << plugin << " " << added;
  }
}

TEST(WithoutMachine, ANodeCannotSendTheApproverAnywhere) {
  const auto dialled = [](const Strings& reported, const Strings& requested) {
    Scene scene(api::kServingSigner);
    renewing(scene);
    scene.observed = {};
    scene.node("w1", reported);
    scene.subject.ips = requested;
    const Verdict verdict = scene.verdict();
    EXPECT_NE(verdict.action(), Action::Approve);
    return verdict.need == Verdict::Need::CurrentCertificate ? verdict.kubeletIp.text() : "";
  };
  EXPECT_EQ(dialled({"192.0.2.2", "192.0.2.1"}, {"192.0.2.1", "192.0.2.2"}), "192.0.2.2");
  EXPECT_EQ(dialled({"192.0.2.9"}, {"192.0.2.1"}), "");
  EXPECT_EQ(dialled({"127.0.0.1"}, {"127.0.0.1"}), "");
  EXPECT_EQ(dialled({"169.254.0.7"}, {"169.254.0.7"}), "");
  EXPECT_EQ(dialled({}, {"192.0.2.1"}), "");
}

}  // namespace
}  // namespace ccmigrate::policy
