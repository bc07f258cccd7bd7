#include "tests/unit/approval/world.h"

#include <gmock/gmock.h>

#include "config/settings.h"
#include "controller/api/feed.h"

namespace ccmigrate::policy {

api::Addresses addresses(const Strings& entries) {
  testing::HostAddresses typed;
  for (const std::string& entry : entries) {
    if (const size_t sign = entry.find('='); sign != std::string::npos) {
      typed.emplace_back(entry.substr(0, sign), entry.substr(sign + 1));
    } else {
      typed.emplace_back(IpRange::parse(entry) ? "InternalIP" : "InternalDNS", entry);
    }
  }
  return api::decodeAddresses(testing::addressList(typed));
}

Json filedCsr(const std::string& name, const std::string& requestPem, std::string_view signer,
              const std::string& node) {
  Json csr = testing::csrObject(name, requestPem, signer);
  JsonRef spec = csr.child("spec");
  if (signer == api::kServingSigner) {
    spec.set("username", "system:node:" + node);
    spec.set("groups", Strings{"system:nodes", "system:authenticated"});
  } else {
    spec.set("username", api::kBootstrapper);
    spec.set("groups", Strings{"system:serviceaccounts",
                               "system:serviceaccounts:openshift-machine-config-operator",
                               "system:authenticated"});
  }
  return csr;
}

World::World() {
  const auto complete = [](auto&... tables) {
    ((tables.availability = api::Availability::Synced), ...);
  };
  complete(snapshot.nodes, snapshot.openShiftMachines, snapshot.clusterApiMachines,
           snapshot.servingCsrs, snapshot.clientCsrs, snapshot.apiService, snapshot.infrastructure,
           snapshot.kubeletCa, snapshot.network, snapshot.hostSubnets, snapshot.egressIps);
}

api::Machine& World::machine(const std::string& name, const std::string& node,
                             const Strings& entries, api::Machine::Api api) {
  auto& table = api == api::Machine::Api::OpenShift ? snapshot.openShiftMachines
                                                    : snapshot.clusterApiMachines;
  const api::Meta meta{.name = name, .ns = "ns", .created = kNow - 10min};
  return table.objects[meta.key()] = {
             .meta = meta, .nodeName = node, .addresses = addresses(entries), .api = api};
}

api::Machine& World::hostedMachine(const std::string& ns, const std::string& node,
                                   const Strings& entries) {
  snapshot.infrastructure.objects["cluster"] = {};
  auto& machines = snapshot.clusterApiMachines.objects;
  const api::Machine& made = machine("m1", node, entries, api::Machine::Api::ClusterApiV1Beta2);
  api::Machine moved = machines.extract(made.meta.key()).mapped();
  moved.meta.ns = ns;
  return machines[moved.meta.key()] = moved;
}

api::Node& World::node(const std::string& name, const Strings& entries) {
  return snapshot.nodes.objects[name] = {.meta = {.name = name, .created = kNow - 5min},
                                         .addresses = addresses(entries),
                                         .kubeletPort = 10250};
}

void World::configure(const std::string& yaml) {
  settings = config::parseSettings("approval: {" + yaml + "}", "test").approval;
}

Verdict World::judge(const api::Csr& csr) const {
  const ApprovalIndex index(snapshot);
  return policy::judge(csr, {snapshot, index, settings, kNow, &claims, &observed});
}

Scene::Scene(std::string_view csrSigner)
    : signer(csrSigner),
      own(machine("m1", signer == api::kServingSigner ? "w1" : "", {"w1", "192.0.2.1"})),
      subject(testing::clientSubject("w1")) {
  if (signer != api::kServingSigner) return;
  subject.dnsNames = {"w1"};
  subject.ips = {"192.0.2.1"};
}

api::Csr& Scene::otherJoin(const std::string& name, Duration after, const std::string& node) {
  const std::string pem = testing::certificateRequest(testing::clientSubject(node));
  auto csr = api::decodeObject<api::Csr>(filedCsr(name, pem, api::kClientSigner, node));
  csr.meta.created = kNow + after;
  return snapshot.clientCsrs.objects[name] = csr;
}

Verdict Scene::verdict() {
  std::string pem = testing::certificateRequest(subject, key);
  if (tamper) tamper(pem);
  Json object = filedCsr("csr", pem, signer, "w1");
  testing::merge(object.child("spec"), Json::parse(spec));
  auto csr = api::decodeObject<api::Csr>(object);
  csr.meta.created = kNow;
  if (signer == api::kClientSigner) snapshot.clientCsrs.objects["csr"] = csr;
  return judge(csr);
}

void expectRows(std::string_view signer, const std::vector<Row>& rows) {
  for (const Row& row : rows) {
    Scene scene(signer);
    row.arrange(scene);
    const Verdict verdict = scene.verdict();
    EXPECT_EQ(verdict.reason(), row.expected->reason)
        << signer << ", " << row.name << ": " << verdict.message;
    EXPECT_THAT(verdict.message, ::testing::HasSubstr(row.mentions)) << row.name;
  }
}

}  // namespace ccmigrate::policy
