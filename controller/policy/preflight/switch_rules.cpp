// Whether OpenShift's gate can be turned on now, and at what price.

#include <array>

#include "controller/policy/preflight/review.h"

namespace ccmigrate::policy::preflight {
namespace {

using api::Truth;

bool switchesByGate(const Facts& facts, Review& review) {
  if (facts.switchBy == SwitchBy::Gate) return true;
  review.doesNotApply("the switch does not use OpenShift's gate");
  return false;
}

bool knowsGateEffect(const Facts& facts, Review& review) {
  if (facts.platform.gateEffect != GateEffect::Unknown) return true;
  review.sees(facts.cluster.clusterVersion, facts.cluster.infrastructure);
  review.cannotCheck("the platform or its version is unknown");
  return false;
}

void gateDoesNothing(const Facts& facts, Review& review) {
  if (!switchesByGate(facts, review)) return;
  const Platform& platform = facts.platform;
  if (!platform.openShift && facts.cluster.clusterVersion.complete()) {
    return review.report({.object = "clusterversion/version",
                          .message = "this cluster is not OpenShift, so it has no such gate",
                          .remedy = "Use the Kubernetes driver.",
                          .command = "ccmigrate check --driver Kubernetes"});
  }
  if (!knowsGateEffect(facts, review) || platform.gateEffect == GateEffect::Switches) return;
  Finding finding{.object = "infrastructure/cluster"};
  if (platform.gateEffect == GateEffect::NoProvider) {
    finding.message = fmt::format("the platform {} has no cloud provider", platform.name);
    finding.remedy = "Leave the gate off: there is nothing to migrate.";
  } else if (platform.gateEffect == GateEffect::TooEarly) {
    finding.message = fmt::format("OpenShift {} has only the in-tree provider for {}",
                                  platform.openShiftRelease->text(), platform.name);
    finding.remedy =
        fmt::format("Upgrade first. The gate works from {}, and {} switches without it.",
                    platform.gateFrom->text(), platform.externalFrom->text());
    finding.command = "oc adm upgrade";
  } else {
    finding.message = fmt::format("{} is external already on this release", platform.name);
    finding.remedy =
        "Leave the gate off: there is nothing to migrate. `ccmigrate guard` protects later "
        "changes of the CCM.";
  }
  review.report(std::move(finding));
}

void gateForfeitsUpgrades(const Facts& facts, Review& review) {
  if (!switchesByGate(facts, review) || !knowsGateEffect(facts, review)) return;
  if (facts.platform.gateEffect != GateEffect::Switches) {
    return review.doesNotApply("the gate does nothing here");
  }
  if (facts.platform.gateOn) return review.doesNotApply("the gate is on already");
  review.report(
      {.severity = Severity::Warning,
       .object = "featuregate/cluster",
       .message = fmt::format("the gate cannot be turned off again; OpenShift {} switches {} by "
                              "itself, without it",
                              facts.platform.externalFrom->text(), facts.platform.name),
       .remedy = fmt::format("To keep support and upgrades, upgrade to {} instead. Otherwise "
                             "`ccmigrate start` asks for your consent.",
                             facts.platform.externalFrom->text())});
}

bool pausedByUs(const api::MachineConfigPool& pool) {
  return pool.paused && pool.ownAnnotations.contains(api::kPausedByAnnotation);
}

void poolPaused(const Facts& facts, Review& review) {
  if (!switchesByGate(facts, review) || !review.sees(facts.cluster.pools)) return;
  for (const auto& [name, pool] : facts.cluster.pools.objects) {
    if (!pool.paused || pausedByUs(pool)) continue;
    review.report({.object = "machineconfigpool/" + name,
                   .message = "it is paused, and not by ccmigrate",
                   .remedy = "Find out why it was paused. Then resume it, and let it finish any "
                             "update that it has held back. If you accept this instead, ccmigrate "
                             "does reboot the pool's nodes, and leaves the pool paused afterwards.",
                   .command = commandOn(facts, "patch", "machineconfigpool", pool.meta,
                                        R"(--type merge -p '{"spec":{"paused":false}}')")});
  }
}

void poolUpdating(const Facts& facts, Review& review) {
  if (!switchesByGate(facts, review) || !review.sees(facts.cluster.pools)) return;
  for (const auto& [name, pool] : facts.cluster.pools.objects) {
    const bool degraded =
        pool.degradedMachineCount > 0 || api::statusOf(pool.conditions, "Degraded") == Truth::True;
    const bool behind = pool.updatedMachineCount < pool.machineCount ||
                        (pool.machineCount > 0 && pool.current != pool.target) ||
                        api::statusOf(pool.conditions, "Updating") == Truth::True;
    if (pausedByUs(pool) || !(degraded || behind)) continue;
    review.report(
        // Once the gate is on, the update is the switch itself, and better guarded than not.
        {.severity = facts.platform.gateOn ? Severity::Warning : Severity::Blocker,
         .object = "machineconfigpool/" + name,
         .message = degraded
                        ? fmt::format("it is degraded, on {} of {} nodes",
                                      pool.degradedMachineCount, pool.machineCount)
                        : fmt::format("it is on its way to {}, with {} of {} nodes counted as "
                                      "updated",
                                      pool.target, pool.updatedMachineCount, pool.machineCount),
         .remedy = degraded ? "Repair the nodes that the pool's conditions name."
                            : "Let the update finish.",
         .command = degraded ? commandOn(facts, "describe", "machineconfigpool", pool.meta)
                             : commandOn(facts, "wait", "machineconfigpool", pool.meta,
                                         "--for condition=Updated --timeout 2h")});
  }
}

void upgradeInProgress(const Facts& facts, Review& review) {
  if (!switchesByGate(facts, review) || !review.sees(facts.cluster.clusterVersion)) return;
  const auto* version = facts.cluster.clusterVersion.one();
  if (version == nullptr) return review.cannotCheck("there is no ClusterVersion");
  const bool requested =
      !version->requestedVersion.empty() && version->requestedVersion != version->version;
  if (version->settled && !requested &&
      api::statusOf(version->conditions, "Progressing") != Truth::True) {
    return;
  }
  review.report(
      {.object = "clusterversion/version",
       .message = requested
                      ? fmt::format("an upgrade to {} is requested", version->requestedVersion)
                      : fmt::format("the move to {} has not completed", version->version),
       .remedy = "Let the upgrade finish.",
       .command = "oc adm upgrade"});
}

void oauthToken(const Facts& facts, Review& review) {
  if (facts.inputs.oauthToken == OAuthToken::No) return;
  if (facts.inputs.oauthToken == OAuthToken::Unknown) {
    if (!facts.platform.openShift) return review.doesNotApply("the cluster is not OpenShift");
    return review.cannotCheck("a dump does not show how you sign in");
  }
  const bool driving = facts.inputs.oauthToken == OAuthToken::Driving;
  review.report(
      {.severity = driving ? Severity::Blocker : Severity::Warning,
       .object = "kubeconfig",
       .message = driving ? "you are signed in with an OAuth token, and no operator runs that "
                            "could drive the switch without you"
                          : "you are signed in with an OAuth token; the operator would go on, but "
                            "you could not reach it",
       .remedy = "Use the installer's kubeconfig, whose client certificate needs no route. In the "
                 "folder of the installation:",
       .command = "export KUBECONFIG=\"$PWD/auth/kubeconfig\""});
}

constexpr std::array<Rule, 6> kSwitchRules{{
    {"gate-does-nothing", "The gate would forfeit upgrades and switch nothing.",
     "The platform has no provider, is external already, or has no CCM in this release.", "blocker",
     gateDoesNothing},
    {kGateForfeitsUpgrades,
     "The gate makes the cluster unsupported and blocks minor upgrades for good.",
     "The gate is still off. Accepting this rule is the consent to turn it on.", "warning",
     gateForfeitsUpgrades},
    {"pool-paused", "Releasing a node would also roll out what someone else is holding back.",
     "A MachineConfigPool is paused without the annotation `ccmigrate.io/paused-by`.", "blocker",
     poolPaused},
    {"pool-updating", "Nodes that are already rebooting could come back without a provider.",
     "A MachineConfigPool that ccmigrate has not paused is mid-update or degraded.",
     "blocker; warning once the gate is on", poolUpdating},
    {"upgrade-in-progress", "The switch would stall the upgrade, and hide which one broke what.",
     "The ClusterVersion is progressing, or an upgrade is requested.", "blocker",
     upgradeInProgress},
    {"oauth-token", "An outage of the login route would lock you out half-way.",
     "The kubeconfig signs in with an OpenShift OAuth token (`sha256~`).",
     "blocker; warning while an operator holds the Lease", oauthToken},
}};

}  // namespace

std::span<const Rule> switchRules() { return kSwitchRules; }

}  // namespace ccmigrate::policy::preflight
