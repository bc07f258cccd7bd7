#include "controller/policy/approval/approval.h"

#include <array>

#include "controller/policy/approval/flows.h"

namespace ccmigrate::policy {
namespace {

using api::Csr;

std::optional<Verdict> ignore(const Csr& csr, const api::ApprovalSettings& settings) {
  if (csr.signer == Csr::Signer::Other) {
    return verdict(rules::kOtherSigner, "its signer is neither {} nor {}", api::kServingSigner,
                   api::kClientSigner);
  }
  if (csr.signer == Csr::Signer::Serving) {
    if (!csr.requestingNode().empty()) return std::nullopt;
    return verdict(rules::kRequesterNotANode, "its requester, {}, is no node", csr.username);
  }
  if (!csr.fromBootstrapper()) {
    return verdict(rules::kRequesterNotBootstrapper, "its requester, {}, {}", csr.username,
                   csr.username == api::kBootstrapper
                       ? "lacks the groups of that ServiceAccount, or has more"
                       : "is not OpenShift's node-bootstrapper");
  }
  if (settings.firstJoin) return std::nullopt;
  return verdict(rules::kJoinsDisabled, "the approval of joins is turned off");
}

Verdict judgeOurs(const Csr& csr, const ApprovalFacts& facts) {
  const api::Snapshot& snapshot = facts.snapshot;
  if (auto refusal = refuseRequest(csr)) return *refusal;
  if (auto wait = awaitTables({&snapshot.apiService, &snapshot.infrastructure,
                               &snapshot.openShiftMachines, &snapshot.clusterApiMachines})) {
    return *wait;
  }
  if (auto refusal = refuseApiServerIdentity(csr, snapshot)) return *refusal;
  const bool serving = csr.signer == Csr::Signer::Serving;
  Tables further;
  if (!serving || nodesTellClustersApart(snapshot)) further.push_back(&snapshot.nodes);
  if (!serving) further.push_back(&snapshot.clientCsrs);
  const auto wait = awaitTables(further);
  Verdict result = wait ? *wait : (serving ? judgeServing : judgeJoin)(csr, facts);
  result.tables.insert(result.tables.end(), further.begin(), further.end());
  return result;
}

}  // namespace

std::string_view nameOf(Action action) {
  constexpr std::array kNames{"approve", "wait", "deny", "ignore"};
  return kNames.at(static_cast<size_t>(action));
}

Verdict judge(const Csr& csr, const ApprovalFacts& facts) {
  if (auto ignored = ignore(csr, facts.settings)) return *ignored;
  Verdict result = judgeOurs(csr, facts);
  if (result.requested.empty()) {
    for (std::string& address : requestedAddresses(csr.request.get().identity)) {
      const bool offends = address == result.address;
      result.requested.push_back({std::move(address), false, offends ? "refused" : "not checked"});
    }
  }
  return result;
}

std::string nodeOf(const Csr& csr) {
  if (csr.signer == Csr::Signer::Serving) return std::string(csr.requestingNode());
  if (csr.signer == Csr::Signer::Other || !csr.fromBootstrapper()) return "";
  const std::string name = csr.request.claimedName();
  return name.starts_with(api::kNodeUserPrefix) ? name.substr(api::kNodeUserPrefix.size()) : "";
}

std::optional<Verdict> awaitTables(const Tables& tables) {
  for (const api::TableState* table : tables) {
    if (table->complete()) continue;
    Verdict wait = verdict(rules::kFactsUnavailable, "cannot read {}: {}", table->selection.text(),
                           table->problem.empty() ? "not listed yet" : table->problem);
    wait.need = table->problem.empty() ? Verdict::Need::FirstList : Verdict::Need::Tables;
    return wait;
  }
  return std::nullopt;
}

std::optional<Verdict> awaitOtherCluster(const std::vector<const api::Machine*>& machines,
                                         const ApprovalFacts& facts) {
  const auto foreign = [&](const auto* each) { return ofAnotherCluster(*each, facts.snapshot); };
  if (machines.empty() || !std::ranges::all_of(machines, foreign)) return std::nullopt;
  return verdict(rules::kOtherClustersMachine, "{} has the node's name, but {}",
                 describe(*machines.front()),
                 nodesTellClustersApart(facts.snapshot) ? "not its providerID"
                                                        : "is outside OpenShift's own namespaces");
}

Strings requestedAddresses(const api::Identity& identity) {
  Strings addresses;
  addresses.reserve(identity.dnsNames.size() + identity.ips.size());
  const auto add = [&](std::string address) {
    if (!contains(addresses, address)) addresses.push_back(std::move(address));
  };
  for (const std::string& name : identity.dnsNames) add(api::canonicalName(name));
  for (const Ip& ip : identity.ips) add(ip.text());
  return addresses;
}

std::string rivalFor(const std::string& address, std::string_view node, const api::Machine* owner,
                     const ApprovalFacts& facts) {
  if (const auto ip = Ip::parse(address); ip && facts.settings.isShared(*ip)) return "";
  const auto machines = facts.index.machines.byAddress.find(address, [&](const auto& machine) {
    return owner == nullptr || !sameMachine(machine, *owner);
  });
  if (!machines.empty()) return describe(*machines.front());
  const std::string_view host = facts.settings.inventory.otherOwner(address, node);
  return host.empty() ? "" : fmt::format("the inventory entry of {}", host);
}

void accept(Verdict& verdict, std::string address, std::string evidence) {
  verdict.requested.push_back({std::move(address), true, std::move(evidence)});
}

void object(Verdict& verdict, const Rule& rule, std::string address, std::string objection) {
  if (verdict.action() == Action::Approve) {
    verdict.rule = &rule;
    verdict.message = fmt::format("{} is {}", address, objection);
    verdict.address = address;
  }
  verdict.requested.push_back({std::move(address), false, std::move(objection)});
}

void acceptUncontested(Verdict& verdict, std::string address, std::string evidence,
                       const std::string& rival) {
  if (rival.empty()) return accept(verdict, std::move(address), std::move(evidence));
  object(verdict, rules::kAddressContested, std::move(address), "also listed by " + rival);
}

}  // namespace ccmigrate::policy
