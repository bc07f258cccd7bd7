#pragma once

#include <array>
#include <string>
#include <string_view>

#include "controller/base/text.h"

namespace ccmigrate::policy {

// Accepting "node-stuck:NAME" leaves that node out of the migration. It takes the name: to leave
// every node out would end the migration, and let the pools reboot them all without a gate.
inline constexpr std::string_view kNodeStuck = "node-stuck";
inline constexpr std::string_view kNodeStuckNeedsName =
    "node-stuck is accepted for one node at a time, as node-stuck:NAME";

inline std::string stuckId(const std::string& node) { return std::string(kNodeStuck) + ":" + node; }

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
