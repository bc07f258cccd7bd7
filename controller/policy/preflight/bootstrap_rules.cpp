// Whether a node that is replaced or reinstalled during the switch can join again.

#include <array>

#include "controller/policy/bootstrap_ca.h"
#include "controller/policy/preflight/review.h"

namespace ccmigrate::policy::preflight {
namespace {

void bootstrapCaStale(const Facts& facts, Review& review) {
  using State = BootstrapCaVerdict::State;
  for (const auto& verdict : judgeBootstrapCas(facts.cluster.bootstrap, facts.inputs.now)) {
    if (verdict.state == State::Stale) {
      review.report(
          {.severity = Severity::Warning,
           .object = verdict.object,
           .message = fmt::format("New nodes get their CA from here, and {}.", verdict.cause),
           .remedy = verdict.remedy});
    } else if (verdict.state == State::Unknown && verdict.openShift == facts.platform.openShift) {
      review.cannotCheck(fmt::format("{}: {}", verdict.object, verdict.cause));
    }
  }
}

constexpr std::array<Rule, 1> kBootstrapRules{{
    {"bootstrap-ca-stale", "A node that has to bootstrap again cannot join.",
     "The CA in `kube-public/cluster-info`, or in OpenShift's `node-bootstrapper-token` Secret, is "
     "not the API server's.",
     "warning", bootstrapCaStale},
}};

}  // namespace

std::span<const Rule> bootstrapRules() { return kBootstrapRules; }

}  // namespace ccmigrate::policy::preflight
