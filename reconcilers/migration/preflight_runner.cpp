#include "reconcilers/migration/preflight_runner.h"

#include "reconcilers/preflight_facts.h"

namespace ccmigrate::reconcilers {
namespace {

using policy::Concerns;

Concerns concernsOf(const policy::Preflight& preflight) {
  Concerns concerns;
  for (const policy::Finding& finding : preflight.blockers()) {
    concerns.push_back(
        {.id = finding.id(),
         .message = fmt::format("{} on {}: {}", finding.rule, finding.object, finding.message),
         .remedy = finding.remedy + " `ccmigrate check` shows more."});
  }
  for (const policy::RuleOutcome& outcome : preflight.notChecked()) {
    if (!outcome.unreadable) continue;
    concerns.push_back(
        {.id = "not-checked:" + outcome.rule,
         .message = fmt::format("{} could not be checked: {}", outcome.rule, outcome.reason),
         .remedy = "Let ccmigrate read it."});
  }
  return concerns;
}

}  // namespace

void PreflightRunner::want(std::optional<Instant> from, api::DriverKind driver) {
  driver_ = driver;
  if (std::exchange(wanted_, from) != from) changed_.notify();
}

void PreflightRunner::forget() {
  latest_.reset();
  wanted_.reset();
  forgotten_ = true;
}

Task<void> PreflightRunner::run() {
  Clock& clock = context_.clock;
  for (;;) {
    if (!wanted_ || (latest_ && latest_->started >= *wanted_)) {
      co_await changed_.wait();
    } else if (*wanted_ > clock.now()) {
      co_await race(changed_.wait(), clock.sleep(*wanted_ - clock.now()));
    } else {
      forgotten_ = false;
      const Instant started = clock.now();
      Concerns concerns = co_await check();
      if (!forgotten_) latest_ = {started, std::move(concerns), clock.now() - started};
      onResult_();
    }
  }
}

Task<Concerns> PreflightRunner::check() {
  api::Snapshot snapshot;
  Concerns concerns;
  try {
    co_await fetchPreflightFacts(context_.cluster.client, snapshot);
    auto inputs = preflightInputs(*context_.settings.get(), context_.clock.wallNow());
    inputs.switchBy =
        driver_ == api::DriverKind::OpenShift ? policy::SwitchBy::Gate : policy::SwitchBy::Flags;
    if (context_.signedInWithOAuthToken) inputs.oauthToken = policy::OAuthToken::Driving;
    concerns = concernsOf(policy::runPreflight(snapshot, inputs));
  } catch (const Error& error) {
    concerns.push_back({.id = "preflight",
                        .message = fmt::format("the preflight could not run: {}", error.what()),
                        .remedy = "Check the API server and the way to it.",
                        .acceptable = false,
                        .patience = 30s});
  }
  co_return concerns;
}

}  // namespace ccmigrate::reconcilers
