#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "controller/api/approval_settings.h"
#include "controller/api/snapshot.h"
#include "controller/policy/approval/index.h"
#include "controller/policy/approval/verdict.h"

namespace ccmigrate::policy {

// The key that a first join was approved for.
struct JoinClaim {
  std::string keyDigest;
  std::string csr;
  WallTime filed;
  WallTime approved;
};
JoinClaim claimOf(const api::Csr& csr, WallTime approved);
// After this long without a Node, the kubelet is taken to have lost its key.
inline constexpr Duration kJoinClaimLasts = 15min;
// By canonical node name.
using JoinClaims = std::map<std::string, JoinClaim, std::less<>>;

// What the network said, once a verdict has asked for it.
struct Observations {
  struct Resolution {
    std::vector<Ip> ips;
    std::string failure;
  };
  struct Certificate {
    std::optional<api::Identity> identity;
    std::string failure;
  };

  std::map<std::string, Resolution, std::less<>> dns;
  // The one that the node's kubelet serves now, verified.
  std::optional<Certificate> certificate;
};

// A serving CSR of a node with a Machine or an inventory entry reads the two Machine tables,
// `apiService` and `infrastructure`. A join also reads `nodes` and `clientCsrs`, and renewal by
// certificate `kubeletCa`, `nodes`, `network`, `hostSubnets` and `egressIps`.
struct ApprovalFacts {
  const api::Snapshot& snapshot;
  const ApprovalIndex& index;
  const api::ApprovalSettings& settings;
  WallTime now;
  // Approvals that the Snapshot may not show.
  const JoinClaims* claims = nullptr;
  const Observations* observed = nullptr;
};

// What should become of the CSR if it were pending. Wait while a table that it needs is incomplete.
[[nodiscard]] Verdict judge(const api::Csr& csr, const ApprovalFacts& facts);

// The PEM roots against which a kubelet's current certificate must verify, or nothing.
[[nodiscard]] std::string_view kubeletRoots(const api::Snapshot& snapshot);

// The node that the CSR is for, unverified; nothing when the CSR is not ours to decide.
[[nodiscard]] std::string nodeOf(const api::Csr& csr);

}  // namespace ccmigrate::policy
