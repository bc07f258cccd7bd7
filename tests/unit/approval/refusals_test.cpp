#include <fmt/core.h>
#include <gtest/gtest.h>

#include "controller/api/feed.h"
#include "tests/unit/approval/world.h"

namespace ccmigrate::policy {
namespace {

using namespace rules;
using testing::KeyType;
using testing::newKey;

void changeDer(Scene& scene, void (*change)(std::string&)) {
  scene.tamper = [change](std::string& pem) {
    std::string der = testing::derOf(pem);
    change(der);
    pem = testing::pemOf("CERTIFICATE REQUEST", der);
  };
}

void addApiServer(Scene& scene) {
  scene.snapshot.infrastructure.objects["cluster"] = {
      .apiServerUrl = "https://API.example.test:6443",
      .apiServerInternalUrl = "https://[2001:db8::6443]:6443"};
  scene.snapshot.apiService.objects["default/kubernetes"].clusterIps = {"172.30.0.1", "fd02::1"};
}

// The verdict on one more address, which the Machine lists too.
Verdict withListed(const std::string& address, bool asDnsName = false) {
  Scene scene(api::kServingSigner);
  addApiServer(scene);
  scene.own.addresses = addresses({"w1", "192.0.2.1", address});
  (Ip::parse(address) && !asDnsName ? scene.subject.ips : scene.subject.dnsNames)
      .push_back(address);
  return scene.verdict();
}

TEST(Refusals, BindBothFlows) {
  const std::vector<Row> rows{
      {"changed signature", &kBadSignature,
       [](Scene& s) { changeDer(s, [](std::string& der) { der.back() ^= 1; }); }},
      {"changed subject", &kBadSignature,
       [](Scene& s) { changeDer(s, [](std::string& der) { der[der.find(":w1") + 2] = '2'; }); }},
      {"a point that is not on the curve", &kMalformedRequest,
       [](Scene& s) {
         changeDer(s, [](std::string& der) { der[der.find("\x03\x01\x07\x03\x42") + 20] ^= 1; });
       },
       "public key"},
      {"cut short", &kMalformedRequest,
       [](Scene& s) { changeDer(s, [](std::string& der) { der.pop_back(); }); }},
      {"bytes after the end", &kMalformedRequest,
       [](Scene& s) { changeDer(s, [](std::string& der) { der += "x"; }); }},
      {"two PEM blocks", &kMalformedRequest,
       [](Scene& s) { s.tamper = [](std::string& pem) { pem += pem; }; }},
      {"no request", &kMalformedRequest, [](Scene& s) { s.spec = R"({"request": null})"; }},
      {"too many bytes", &kRequestTooLarge,
       [](Scene& s) { s.tamper = [](std::string& pem) { pem.resize(65 * size_t{1024}, '\n'); }; },
       "64 KiB"},
      {"too many SANs", &kRequestTooLarge,
       [](Scene& s) { s.subject.dnsNames.resize(api::kMostSans + 1, "w1"); }, "1000"},
      {"no CN", &kBadSubject, [](Scene& s) { s.subject.commonName.clear(); }, "missing"},
      {"two CNs", &kBadSubject, [](Scene& s) { s.subject.attributes = {{"CN", "admin"}}; },
       "admin"},
      {"a CN that is no node", &kBadSubject, [](Scene& s) { s.subject.commonName = "admin"; }},
      {"an empty node name", &kBadSubject, [](Scene& s) { s.subject.commonName = "system:node:"; }},
      {"no O", &kBadSubject, [](Scene& s) { s.subject.organizations.clear(); }},
      {"another O", &kBadSubject, [](Scene& s) { s.subject.organizations = {"system:masters"}; }},
      {"a second O", &kBadSubject,
       [](Scene& s) { s.subject.organizations.emplace_back("system:masters"); }, "system:masters"},
      {"both kinds of auth", &kBadUsages,
       [](Scene& s) {
         s.spec = R"({"usages": ["digital signature", "server auth", "client auth"]})";
       }},
      {"no auth", &kBadUsages, [](Scene& s) { s.spec = R"({"usages": ["digital signature"]})"; }},
      {"a CA", &kCaRequested,
       [](Scene& s) { s.subject.extensions = {{"basicConstraints", "critical,CA:TRUE"}}; }},
      {"an extension twice", &kMalformedRequest,
       [](Scene& s) {
         s.subject.extensions = {{"basicConstraints", "CA:FALSE"}, {"basicConstraints", "CA:TRUE"}};
       },
       "twice"},
      {"RSA 1024", &kWeakKey, [](Scene& s) { s.key = newKey(KeyType::Rsa1024); }, "1024"},
      {"P-224", &kWeakKey, [](Scene& s) { s.key = newKey(KeyType::P224); }, "224"},
      {"an e-mail", &kForbiddenSan, [](Scene& s) { s.subject.emails = {"a@b.test"}; }, "a@b.test"},
      {"a URI", &kForbiddenSan, [](Scene& s) { s.subject.uris = {"spiffe://x"}; }, "spiffe://x"},
  };
  expectRows(api::kServingSigner, rows);
  expectRows(api::kClientSigner, rows);
}

TEST(Refusals, SpareEverySoundKeyWithEitherSetOfUsages) {
  for (const auto type : {KeyType::P256, KeyType::P384, KeyType::Ed25519, KeyType::Rsa2048}) {
    const std::string key = newKey(type);
    for (const char* more : {"", R"(, "key encipherment")"}) {
      Scene scene(api::kServingSigner);
      scene.key = key;
      scene.subject.extensions = {{"basicConstraints", "CA:FALSE"}};
      scene.spec = fmt::format(R"({{"usages": ["server auth", "digital signature"{}]}})", more);
      EXPECT_EQ(scene.verdict().action(), Action::Approve) << static_cast<int>(type) << more;
    }
  }
}

TEST(Refusals, AllowNoOtherUsages) {
  for (const char* usages : {R"("server auth")", R"("digital signature", "client auth")",
                             R"("digital signature", "server auth", "cert sign")"}) {
    Scene scene(api::kServingSigner);
    scene.spec = fmt::format(R"({{"usages": [{}]}})", usages);
    EXPECT_EQ(scene.verdict().reason(), kBadUsages.reason) << usages;
  }
}

TEST(Refusals, HoldWhateverTheMachineLists) {
  const std::vector<std::pair<const Rule*, Strings>> cases{
      {&kNotOneHost,
       {"*.example.test", "w*.test", "127.0.0.1", "127.8.8.8", "::1", "::ffff:127.0.0.1", "0.0.0.0",
        "localhost", "LocalHost.", "localhost.localdomain", "w1.localhost", "a..b", "a b"}},
      {&kApiServerIdentity,
       {"kubernetes", "Kubernetes.Default.", "kubernetes.default.svc",
        "kubernetes.default.svc.cluster.local", "api.example.test", "2001:db8::6443", "172.30.0.1",
        "fd02:0::1"}},
      {&kMachineAddresses,
       {"kubernetes.example.test", "kubernetes.default.svcs", "a.localhost.test", "my_host",
        "172.30.0.2"}}};
  for (const auto& [rule, names] : cases) {
    for (const std::string& name : names)
      EXPECT_EQ(withListed(name).reason(), rule->reason) << name;
  }
  EXPECT_EQ(withListed("192.0.2.1", true).reason(), kNotOneHost.reason);
  EXPECT_EQ(withListed(std::string("w1\0.evil.test", 13)).reason(), kNotOneHost.reason);
}

TEST(Refusals, BindTheNodesName) {
  const std::vector<std::pair<std::string, const Rule*>> cases{
      {"localhost.localdomain", &kNotOneHost},
      {"127.0.0.1", &kNotOneHost},
      {"*", &kNotOneHost},
      {"kubernetes", &kApiServerIdentity},
      {"api.example.test", &kApiServerIdentity}};
  for (const auto& [name, rule] : cases) {
    for (const auto signer : {api::kServingSigner, api::kClientSigner}) {
      Scene scene(signer);
      addApiServer(scene);
      scene.subject.commonName = "system:node:" + name;
      if (signer == api::kServingSigner) {
        scene.spec = fmt::format(R"({{"username": "system:node:{}"}})", name);
      }
      EXPECT_EQ(scene.verdict().reason(), rule->reason) << name;
    }
  }
}

TEST(Refusals, NoChangedByteOfARequestIsApproved) {
  const Scene scene(api::kServingSigner);
  const std::string der = testing::derOf(testing::certificateRequest(scene.subject));
  for (size_t i = 0; i < der.size(); ++i) {
    for (const int bit : {0x01, 0x80}) {
      std::string changed = der;
      changed[i] = static_cast<char>(changed[i] ^ bit);
      const Json object =
          filedCsr("csr", testing::pemOf("CERTIFICATE REQUEST", changed), scene.signer, "w1");
      EXPECT_EQ(scene.judge(api::decodeObject<api::Csr>(object)).action(), Action::Deny) << i;
    }
  }
}

TEST(Csr, TheOperatorKeepsOnlyTheRequestsThatItMayJudge) {
  const auto kept = [](std::string_view signer, const char* condition, size_t names) {
    testing::Subject subject = testing::clientSubject("w1");
    subject.dnsNames.resize(names, "some-long-name.example.test");
    Json object = filedCsr("csr", testing::certificateRequest(subject), signer, "w1");
    object.child("status").set("conditions", testing::conditions({{condition, true}}));
    auto csr = api::decodeObject<api::Csr>(object);
    api::trimForOperator(csr);
    return csr.request.kept();
  };
  EXPECT_TRUE(kept(api::kServingSigner, "Reviewed", 1));
  EXPECT_FALSE(kept(api::kServingSigner, "Reviewed", 100));
  EXPECT_FALSE(kept(api::kServingSigner, "Approved", 1));
  EXPECT_TRUE(kept(api::kClientSigner, "Approved", 0));
  EXPECT_FALSE(kept(api::kClientSigner, "Denied", 0));
}

}  // namespace
}  // namespace ccmigrate::policy
