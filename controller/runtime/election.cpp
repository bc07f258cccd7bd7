#include "controller/runtime/election.h"

#include <algorithm>

#include "controller/base/log.h"
#include "metrics/runtime_metrics.h"

namespace ccmigrate::runtime {

void LeaseOptions::validate() const {
  if (retryPeriod <= 0s || retryPeriod >= renewDeadline || renewDeadline >= duration) {
    throw Error(
        "the Lease's retry period ({}), renew deadline ({}) and duration ({}) must each be longer "
        "than the one before, and than zero",
        formatDuration(retryPeriod), formatDuration(renewDeadline), formatDuration(duration));
  }
}

Duration timeUntilFree(const api::Lease* lease, std::string_view identity, Duration unchangedFor) {
  if (lease == nullptr || lease->holder.empty() || lease->holder == identity) return 0s;
  return std::max(Duration(), lease->duration - unchangedFor);
}

Election::Election(kube::Client& client, Caches& caches, Clock& clock, metrics::Registry& registry,
                   LeaseOptions options, std::string identity)
    : client_(client),
      caches_(caches),
      clock_(clock),
      registry_(registry),
      options_(std::move(options)),
      identity_(std::move(identity)),
      writer_(client, {}) {
  options_.validate();
}

bool Election::mayWrite() const { return held_ && clock_.now() < deadline_; }

Task<void> Election::run(std::function<Task<void>()> term) {
  const std::string lease = options_.ns + "/" + options_.name;
  for (;;) {
    metrics::leaderGauge(registry_).Set(0);
    co_await acquire();
    metrics::leaderGauge(registry_).Set(1);
    log::info("holding the Lease", {{"lease", lease}, {"identity", identity_}});
    co_await race(hold(), term());
    held_.reset();
    log::warning("lost the Lease; writing nothing until it is ours again", {{"lease", lease}});
  }
}

// Candidates watch the Lease, so that one which is released is taken at once.
Task<void> Election::acquire() {
  api::Table<api::Lease> table({api::kLeases, options_.ns, options_.name});
  Signal changed;
  Instant changedAt;
  const auto noteChange = [&] {
    changedAt = clock_.now();
    changed.notify();
  };
  const Subscription watch =
      caches_.watch(table, [&](const api::Lease*, const api::Lease*) { noteChange(); }, noteChange);
  std::string announced;
  for (;;) {
    while (!table.complete()) co_await changed.wait();
    const api::Lease* lease = table.one();
    Duration wait = timeUntilFree(lease, identity_, clock_.now() - changedAt);
    if (wait == 0s) {
      std::optional<api::Lease> seen = lease != nullptr ? std::optional(*lease) : std::nullopt;
      const bool ours = co_await claim(std::move(seen));
      if (ours) co_return;
      wait = options_.retryPeriod;
    } else if (std::exchange(announced, lease->holder) != lease->holder) {
      log::info("standing by", {{"holder", lease->holder}});
    }
    co_await clock_.within(wait, changed.wait());
  }
}

Task<void> Election::hold() { co_await race(keepRenewing(), untilDeadline()); }

Task<void> Election::keepRenewing() {
  while (held_) {
    co_await clock_.sleep(options_.retryPeriod);
    // One connection that has gone silent must not use up the whole deadline.
    co_await clock_.within((options_.renewDeadline - options_.retryPeriod) / 2, renewOnce());
  }
}

Task<void> Election::renewOnce() {
  const bool renewed = co_await claim(held_);
  if (renewed) co_return;
  // Our own last write may have gone through unseen.
  co_await reread();
  if (held_) co_await claim(held_);
}

Task<void> Election::untilDeadline() {
  while (clock_.now() < deadline_) co_await clock_.sleep(deadline_ - clock_.now());
}

Task<bool> Election::claim(std::optional<api::Lease> seen) {
  const Instant sent = clock_.now();
  const std::string now = formatMicroTime(clock_.wallNow());
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(options_.duration).count();
  Json lease = Json::object({{"spec", Json::object({{"holderIdentity", identity_},
                                                    {"leaseDurationSeconds", seconds},
                                                    {"renewTime", now}})}});
  if (!seen || seen->holder != identity_) {
    lease.child("spec").set("acquireTime", now);
    lease.child("spec").set("leaseTransitions", seen ? seen->transitions + 1 : 0);
  }
  if (!seen) lease.child("metadata").set("name", options_.name);
  Write write = seen ? Write::guardedPatch(api::kLeases, seen->meta, lease)
                     : Write::create(api::kLeases.path(options_.ns), lease);

  const WriteResult result = co_await writer_.write(std::move(write));
  if (result.done()) {
    held_ = api::decodeObject<api::Lease>(result.object());
    deadline_ = sent + options_.renewDeadline;
  } else if (result.outcome != WriteResult::Outcome::Conflict) {
    log::warning("cannot write the Lease", {{"cause", result.message}});
  }
  co_return result.done();
}

Task<void> Election::reread() {
  try {
    const auto object = co_await client_.get(api::kLeases.path(options_.ns, options_.name));
    held_.reset();
    if (object && (*object)["spec"]["holderIdentity"].text() == identity_) {
      held_ = api::decodeObject<api::Lease>(*object);
    }
  } catch (const Error& error) {
    log::debug("cannot read the Lease", {{"cause", error.what()}});
  }
}

Task<void> Election::release() {
  if (!held_) co_return;
  deadline_ = {};
  // A renewal may have been cancelled in flight.
  co_await reread();
  if (!held_) co_return;
  Write write = Write::guardedPatch(
      api::kLeases, std::exchange(held_, {})->meta,
      Json::object(
          {{"spec", Json::object({{"holderIdentity", ""}, {"leaseDurationSeconds", 1}})}}));
  const WriteResult result = co_await writer_.write(std::move(write));
  if (result.done()) log::info("released the Lease");
}

}  // namespace ccmigrate::runtime
