#pragma once

#include <functional>
#include <string>
#include <vector>

#include "controller/policy/approval/approval.h"
#include "controller/policy/approval/rules.h"
#include "tests/support/objects.h"

namespace ccmigrate::policy {

inline constexpr WallTime kNow{24h * 20'000};

// "w1" is an InternalDNS and "192.0.2.1" an InternalIP; "Hostname=w1" names another type.
api::Addresses addresses(const Strings& entries);
// A CSR as the server stores it, filed by a node or, for the client signer, by the bootstrapper.
Json filedCsr(const std::string& name, const std::string& requestPem, std::string_view signer,
              const std::string& node);

// A cluster whose tables are all complete and empty.
struct World {
  World();

  api::Machine& machine(const std::string& name, const std::string& node, const Strings& entries,
                        api::Machine::Api api = api::Machine::Api::OpenShift);
  api::Node& node(const std::string& name, const Strings& entries = {});
  // Makes this cluster an OpenShift, with a Cluster API Machine in that namespace.
  api::Machine& hostedMachine(const std::string& ns, const std::string& node,
                              const Strings& entries);
  // The `approval` section of a settings file.
  void configure(const std::string& yaml);
  [[nodiscard]] Verdict judge(const api::Csr& csr) const;

  api::Snapshot snapshot;
  api::ApprovalSettings settings;
  JoinClaims claims;
  Observations observed;
};

// One CSR that would be approved, for a table's row to change.
struct Scene : World {
  explicit Scene(std::string_view csrSigner);

  // Another join of the same node, filed `after` ours.
  api::Csr& otherJoin(const std::string& name, Duration after, const std::string& node = "w1");
  [[nodiscard]] Verdict verdict();

  std::string_view signer;
  api::Machine& own;
  testing::Subject subject;
  std::string key = testing::newKey();
  // Changes the request's PEM after it is signed.
  std::function<void(std::string&)> tamper;
  // A merge patch of the CSR's spec.
  std::string spec = "{}";
};

struct Row {
  const char* name;
  const Rule* expected;
  void (*arrange)(Scene&);
  // What the message must name.
  const char* mentions = "";
};
void expectRows(std::string_view signer, const std::vector<Row>& rows);

}  // namespace ccmigrate::policy
