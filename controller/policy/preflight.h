#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "controller/api/approval_settings.h"
#include "controller/api/snapshot.h"
#include "controller/policy/finding.h"
#include "controller/policy/managers.h"
#include "controller/policy/platform.h"

namespace ccmigrate::policy {

// The warning whose acceptance is the consent to turn OpenShift's gate on.
inline constexpr std::string_view kGateForfeitsUpgrades = "gate-forfeits-upgrades";

// How the cluster is to be switched.
enum class SwitchBy {
  // The gate on OpenShift, and flags elsewhere.
  Detect,
  // The OpenShift driver.
  Gate,
  // The Kubernetes driver.
  Flags,
  // An OpenShift upgrade, to which the rules about the gate and the pools do not apply.
  Upgrade,
};

// Whether the person at the keyboard is signed in with an OpenShift OAuth token.
enum class OAuthToken {
  No,
  // An operator with credentials of its own drives the switch.
  Watching,
  Driving,
  // As with a dump.
  Unknown,
};

// What the rules know beside the cluster.
struct PreflightInputs {
  WallTime now;
  api::ApprovalSettings approval;
  SwitchBy switchBy = SwitchBy::Detect;
  OAuthToken oauthToken = OAuthToken::No;
  // Rules, and ids of single findings.
  Strings accepted;
  // From manifests that are not applied yet; judged in place of a CCM that runs.
  std::vector<Manager> plannedCcms;
  // The text of a cloud configuration, by where it came from; judged in place of the cluster's.
  StringMap cloudConfigs;
};

struct RuleOutcome {
  enum class Result { Passed, Found, NotChecked, NotApplicable };

  std::string rule;
  // NotChecked also when only a part was judged, which may have given findings.
  Result result = Result::Passed;
  // Why it was not checked, or does not apply.
  std::string reason;
  // A table was forbidden, damaged or did not answer, as opposed to there being nothing to read.
  bool unreadable = false;
};

struct Preflight {
  Platform platform;
  Standing standing = Standing::Unknown;
  // Never Detect.
  SwitchBy switchBy = SwitchBy::Gate;
  // Blockers first, then in the order of the rules.
  std::vector<Finding> findings;
  // One for each rule.
  std::vector<RuleOutcome> outcomes;

  // Those that are not accepted.
  [[nodiscard]] std::vector<Finding> blockers() const;
  [[nodiscard]] std::vector<RuleOutcome> notChecked() const;
};

[[nodiscard]] Preflight runPreflight(const api::Snapshot& snapshot, const PreflightInputs& inputs);

// Whether `id` names a rule, or a finding of one. For refusing a mistyped id.
[[nodiscard]] bool isPreflightId(std::string_view id);

// "blocker", "warning" or "info".
std::string_view nameOf(Severity severity);

}  // namespace ccmigrate::policy
