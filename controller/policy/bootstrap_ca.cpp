#include "controller/policy/bootstrap_ca.h"

#include <algorithm>

#include <fmt/core.h>

#include "controller/base/certificate.h"

namespace ccmigrate::policy {
namespace {

using State = BootstrapCaVerdict::State;
using StateAndCause = std::pair<State, std::string>;

Certificates unexpired(const api::Table<api::PublishedCa>& table, WallTime now) {
  if (table.one() == nullptr) return {};
  Certificates certificates = Certificate::parseAll(table.one()->bundle);
  std::erase_if(certificates, [&](const Certificate& each) { return each.notAfter() < now; });
  return certificates;
}

// OpenShift shows a different certificate at each of its names, and publishes a new signer well
// before it uses it. So there the test is that no signer is missing.
StateAndCause judgeBySigners(const Certificates& published, const Certificates& signers) {
  for (const Certificate& signer : signers) {
    if (!contains(published, signer)) {
      return {State::Stale, fmt::format("it lacks the API server's CA {}", signer.subject())};
    }
  }
  return {State::Current, ""};
}

StateAndCause judgeByServer(const Certificates& published, const api::BootstrapTrust& trust,
                            WallTime now) {
  const Certificates chain = Certificate::parseAll(trust.servingChain);
  const Certificates roots = unexpired(trust.rootCa, now);
  if (vouchesFor(published, chain, now)) return {State::Current, ""};
  // Where the cluster's own roots do not know the certificate either, we have come through a front
  // door that nodes do not use.
  if (!chain.empty() && (roots.empty() || vouchesFor(roots, chain, now))) {
    return {State::Stale,
            fmt::format("its CA does not verify the API server's certificate, which {} has issued",
                        chain.front().issuer())};
  }
  if (roots.empty()) return {State::Unknown, "there is no current CA to compare it with"};
  if (std::ranges::find_first_of(published, roots) != published.end()) return {State::Current, ""};
  return {State::Stale, "its CA is none of those in the ConfigMap kube-root-ca.crt"};
}

StateAndCause judge(const api::Table<api::PublishedCa>& place, const Certificates& signers,
                    const api::BootstrapTrust& trust, WallTime now) {
  if (!place.complete())
    return {State::Unknown, place.problem.empty() ? "it was not read" : place.problem};
  const Certificates published = unexpired(place, now);
  if (published.empty()) return {State::Stale, "its CA is missing or has expired"};
  return signers.empty() ? judgeByServer(published, trust, now)
                         : judgeBySigners(published, signers);
}

bool mayExist(const api::Table<api::PublishedCa>& place) {
  return place.one() != nullptr || !place.complete();
}

}  // namespace

std::vector<BootstrapCaVerdict> judgeBootstrapCas(const api::BootstrapTrust& trust, WallTime now) {
  std::vector<BootstrapCaVerdict> verdicts;
  if (mayExist(trust.clusterInfo)) {
    auto [state, cause] = judge(trust.clusterInfo, {}, trust, now);
    verdicts.push_back({"cluster-info", "configmap/kube-public/cluster-info", state,
                        std::move(cause),
                        "Put the present CA into certificate-authority-data: kubectl -n "
                        "kube-public edit configmap cluster-info"});
  }
  if (mayExist(trust.openShiftSecret)) {
    auto [state, cause] =
        judge(trust.openShiftSecret, unexpired(trust.openShiftServerCa, now), trust, now);
    verdicts.push_back({"node-bootstrapper-token",
                        "secret/openshift-machine-config-operator/node-bootstrapper-token", state,
                        std::move(cause),
                        "kube-controller-manager keeps that Secret's ca.crt current; find out why "
                        "it has not: oc describe clusteroperator kube-controller-manager",
                        true});
  }
  return verdicts;
}

}  // namespace ccmigrate::policy
