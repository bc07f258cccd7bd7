#pragma once

#include <array>
#include <string_view>

namespace ccmigrate::policy {

// How the ids that can be accepted begin, apart from the preflight's rules. For refusing a mistyped
// one; docs/migration.md explains each.
inline constexpr auto kAcceptableKinds = std::to_array<std::string_view>({
    "baseline-lost",  "ccm-down",          "ccm-leaderless",
    "ccm-rollout",    "handover",          "load-balancer",
    "node-address",   "node-down",         "node-joining",
    "node-lost",      "node-network",      "node-stuck",
    "not-checked",    "operator-degraded", "operator-unavailable",
    "pool-unchanged", "pool-unrendered",   "route",
    "serving-csr",    "ccm-lease",         "cloud-node-early",
    "cloud-node-off", "csi-migration",     "kcm-down",
    "kcm-leaderless", "migration-lease",   "pod-loss",
});

}  // namespace ccmigrate::policy
