#include "reconcilers/approver/decision.h"

#include "controller/base/log.h"
#include "controller/policy/approval/approval.h"
#include "controller/policy/approval/rules.h"

namespace ccmigrate::reconcilers {
namespace {

using api::Csr;
using policy::Action;

constexpr size_t kMostAddressesLogged = 16;

std::string_view nameOf(Csr::Signer signer) {
  return signer == Csr::Signer::Serving ? api::kServingSigner : api::kClientSigner;
}

// The server keeps the spec that it has, so leaving that out spares both sides most of the bytes.
Json bareObject(const Csr& csr) {
  Json object = Json::object();
  JsonRef metadata = object.addMember("metadata");
  metadata.set("name", csr.meta.name);
  if (csr.generatedName) metadata.set("generateName", "csr-");
  metadata.set("uid", csr.meta.uid);
  metadata.set("resourceVersion", csr.meta.resourceVersion);
  return object;
}

}  // namespace

runtime::Write decisionWrite(const Csr& csr, const policy::Verdict& verdict, JsonView stored) {
  Json object = stored.exists() ? Json(stored) : bareObject(csr);
  object.set("apiVersion", api::kCsrs.apiVersion());
  object.set("kind", api::kCsrs.kind);
  const bool approved = verdict.action() == Action::Approve;
  JsonRef condition = object.child("status").child("conditions").addItem();
  condition.set("type", approved ? "Approved" : "Denied");
  condition.set("status", "True");
  condition.set("reason", verdict.reason());
  condition.set("message", fmt::format("{} by ccmigrate: {}", approved ? "Approved" : "Denied",
                                       printable(verdict.message)));
  return runtime::Write::replace(api::kCsrs.path({}, csr.meta.name) + "/approval", object);
}

runtime::Event decisionEvent(const Csr& csr, const policy::Verdict& verdict) {
  return {.resource = api::kCsrs,
          .regarding = csr.meta,
          .type = runtime::Event::Type::Warning,
          .action = verdict.action() == Action::Deny ? "Refuse" : "Wait",
          .reason = std::string(verdict.reason()),
          .note = fmt::format("{}. {} For the evidence: ccmigrate explain csr {}", verdict.message,
                              verdict.rule->remedy, shellWord(csr.meta.name)),
          .onceKey = "verdict"};
}

bool EventBudget::allows(const Csr& csr) {
  constexpr Duration kPeriod = 1min;
  constexpr int kMostInAPeriod = 100;
  if (clock_.now() - periodStart_ > kPeriod) {
    periodStart_ = clock_.now();
    used_.clear();
  }
  return ++used_[csr.username] <= kMostInAPeriod;
}

DecisionLog::DecisionLog(const Context& context)
    : clock_(context.clock), dryRun_(context.cluster.writer.dryRun()), metrics_(context.metrics) {
  // A series that starts at 0 lets rate() see the first approval.
  counterFor(Csr::Signer::Serving, policy::rules::kMachineAddresses);
  counterFor(Csr::Signer::Client, policy::rules::kFirstJoin);
}

prometheus::Counter& DecisionLog::counterFor(Csr::Signer signer, const policy::Rule& rule) {
  prometheus::Counter*& counter = counters_[{signer, rule.reason}];
  if (counter == nullptr) {
    counter = &metrics_.decisions.Add({{"signer", std::string(nameOf(signer))},
                                       {"verdict", std::string(policy::nameOf(rule.action))},
                                       {"reason", std::string(rule.reason)}});
  }
  return *counter;
}

void DecisionLog::record(const Csr& csr, const policy::Verdict& verdict, Instant started) {
  counterFor(csr.signer, *verdict.rule).Increment();
  metrics_.latency.Observe(toSeconds(clock_.now() - started));
  Strings addresses;
  for (const policy::AddressEvidence& each : verdict.requested) addresses.push_back(each.address);
  const auto write = verdict.action() == Action::Deny ? log::warning : log::info;
  write(dryRun_ ? "judged a CSR, in a dry run" : "judged a CSR",
        {{"csr", csr.meta.name},
         {"signer", nameOf(csr.signer)},
         {"node", shorten(policy::nodeOf(csr), 253)},
         {"verdict", policy::nameOf(verdict.action())},
         {"reason", verdict.reason()},
         {"addresses", shorten(joinSome(addresses, kMostAddressesLogged), 2048)},
         {"evidence", verdict.message}});
}

}  // namespace ccmigrate::reconcilers
