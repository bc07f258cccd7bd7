#pragma once

#include "controller/http/prober.h"
#include "controller/policy/approval/approval.h"

// What a verdict can ask for, for the operator and `explain csr` alike.
namespace ccmigrate::reconcilers {

// Calls `visit` with each table that the verdict has read or waits for, in its real type.
template <class Visit>
void forEachTableOf(const policy::Verdict& verdict, api::Snapshot& snapshot, Visit visit) {
  const auto each = [&](auto&... tables) {
    ((contains(verdict.tables, &tables) ? visit(tables) : void()), ...);
  };
  each(snapshot.nodes, snapshot.clientCsrs, snapshot.kubeletCa, snapshot.network,
       snapshot.hostSubnets, snapshot.egressIps);
}

[[nodiscard]] bool needsNetwork(const policy::Verdict& verdict);

// Looks up the names, or fetches the kubelet's certificate. A failure is an observation too.
Task<policy::Observations> observe(http::Prober& prober, policy::Verdict verdict,
                                   std::string kubeletRoots);

}  // namespace ccmigrate::reconcilers
