#include "reconcilers/operator_status.h"

#include <algorithm>

#include "controller/api/cluster_operator.h"
#include "controller/policy/operator_status.h"
#include "controller/runtime/work_queue.h"
#include "reconcilers/context.h"
#include "reconcilers/preflight_facts.h"

namespace ccmigrate::reconcilers {
namespace {

using api::Availability;
using runtime::Next;

constexpr const char* kStatus = "status";
constexpr const char* kPreflight = "preflight";

// The caches come and go with the other reconcilers. To look at them sends no request.
constexpr Duration kLookAtCachesEvery = 2s;
// The rules read Pods and volumes too, which are not worth watching for this.
constexpr Duration kPreflightEvery = 5min;
// However often Nodes change, the preflight's lists take a tenth of the time at most.
constexpr int kRestPerPreflight = 10;
constexpr Duration kShortestRest = 2s;

class OperatorStatus {
 public:
  OperatorStatus(const Context& context, OperatorStatusOptions options, bool migrations)
      : context_(context),
        options_(std::move(options)),
        migrations_(migrations),
        queue_("operator-status", context.clock, context.metrics),
        own_({api::kClusterOperators, "", options_.name}) {
    watch(watches_, kStatus, own_);
  }

  Task<void> run() {
    return queue_.run(2, [this](const std::string& key) {
      return key == kStatus ? reportStatus() : rerunPreflight();
    });
  }

 private:
  template <class... T>
  void watch(std::vector<Subscription>& watches, const char* key, api::Table<T>&... tables) {
    const auto wake = [this, key](const auto*...) { queue_.add(key); };
    (watches.push_back(context_.cluster.caches.watch(tables, wake, wake)), ...);
  }

  Task<Next> reportStatus() {
    if (own_.availability != Availability::Synced) co_return Next::done();
    followPlatform();
    if (const auto write = neededWrite()) {
      const runtime::WriteResult result = co_await context_.cluster.writer.write(*write);
      if (result.outcome == runtime::WriteResult::Outcome::Conflict) co_return Next::retry();
      result.require("write the ClusterOperator " + options_.name);
    }
    co_return Next::againIn(kLookAtCachesEvery);
  }

  // Only a cluster that has ClusterOperators gets here, and only one whose next upgrade switches
  // has its Nodes and Machines watched for the preflight.
  void followPlatform() {
    api::Snapshot& snapshot = context_.snapshot;
    if (migrations_ && platformWatches_.empty()) {
      watch(platformWatches_, kStatus, snapshot.clusterVersion, snapshot.infrastructure,
            snapshot.featureGate, migration_);
    }
    if (upgradeSwitches() == false) {
      preflightWatches_.clear();
      preflight_.reset();
    } else if (upgradeSwitches() == true && preflightWatches_.empty()) {
      watch(preflightWatches_, kPreflight, snapshot.nodes, snapshot.openShiftMachines);
      preflightWatches_.push_back(context_.settings.onChange([this] { queue_.add(kPreflight); }));
      queue_.add(kPreflight);
    }
    if (preflight_ && accepted() != judgedWith_) {
      restUntil_ = {};
      queue_.add(kPreflight);
    }
  }

  [[nodiscard]] std::optional<bool> upgradeSwitches() const {
    if (!migrations_) return false;
    const api::Snapshot& snapshot = context_.snapshot;
    if (!snapshot.clusterVersion.complete() || !snapshot.infrastructure.complete() ||
        !snapshot.featureGate.complete()) {
      return std::nullopt;
    }
    return snapshot.clusterVersion.one() != nullptr &&
           policy::nextMinorSwitches(policy::describePlatform(snapshot));
  }

  [[nodiscard]] Strings accepted() const {
    Strings ids = own_.one() != nullptr ? own_.one()->accepted : Strings();
    if (const api::CloudMigration* migration = migration_.one()) {
      ids.insert(ids.end(), migration->spec.accept.begin(), migration->spec.accept.end());
    }
    return ids;
  }

  Task<Next> rerunPreflight() {
    // A first list wakes us again, so a run before it would be made twice.
    const auto unlisted = [](const api::TableState& table) {
      return !table.complete() && table.problem.empty();
    };
    if (preflightWatches_.empty() || unlisted(context_.snapshot.nodes) ||
        unlisted(context_.snapshot.openShiftMachines)) {
      co_return Next::done();
    }
    const Instant started = context_.clock.now();
    if (started < restUntil_) co_return Next::againIn(restUntil_ - started);

    api::Snapshot snapshot;
    co_await fetchPreflightFacts(context_.cluster.client, snapshot);
    auto inputs = preflightInputs(*context_.settings.get(), context_.clock.wallNow());
    inputs.switchBy = policy::SwitchBy::Upgrade;
    inputs.accepted = judgedWith_ = accepted();
    preflight_ = policy::runPreflight(snapshot, inputs);

    const Instant ended = context_.clock.now();
    restUntil_ = ended + std::max(kShortestRest, (ended - started) * kRestPerPreflight);
    queue_.add(kStatus);
    co_return Next::againIn(kPreflightEvery);
  }

  policy::OperatorFacts facts() {
    auto tables = context_.cluster.caches.tables();
    if (&context_.management.caches != &context_.cluster.caches) {
      std::ranges::copy(context_.management.caches.tables(), std::back_inserter(tables));
    }
    const Instant now = context_.clock.now();
    const bool inStep = std::ranges::all_of(tables, [](const api::TableState* table) {
      return table->complete() || table->availability == Availability::Forbidden;
    });
    outOfStepSince_ = inStep ? std::nullopt : std::optional(outOfStepSince_.value_or(now));
    return {.tables = std::move(tables),
            .outOfStepFor = now - outOfStepSince_.value_or(now),
            .migration = migration_.one(),
            .upgradeSwitches = upgradeSwitches(),
            .preflight = preflight_ ? &*preflight_ : nullptr,
            .accepted = judgedWith_};
  }

  [[nodiscard]] std::vector<api::OwnClusterOperator::Related> related() const {
    std::vector<api::OwnClusterOperator::Related> related;
    const auto add = [&](const api::Resource& resource) {
      related.push_back({std::string(resource.group), std::string(resource.plural)});
    };
    if (!options_.ns.empty()) related.push_back({.resource = "namespaces", .name = options_.ns});
    add(api::kCsrs);
    if (migrations_) add(api::kCloudMigrations);
    return related;
  }

  std::optional<runtime::Write> neededWrite() {
    const api::OwnClusterOperator* own = own_.one();
    if (own == nullptr) {
      const Json object = Json::object({{"apiVersion", api::kClusterOperators.apiVersion()},
                                        {"kind", api::kClusterOperators.kind},
                                        {"metadata", Json::object({{"name", options_.name}})},
                                        {"spec", Json::object()}});
      return runtime::Write::create(api::kClusterOperators.path(), object);
    }
    const api::OwnClusterOperator::Status status{
        policy::operatorConditions(facts(), own->status.conditions, context_.clock.wallNow()),
        options_.version, related()};
    if (status == own->status) return std::nullopt;
    return runtime::Write::guardedPatch(api::kClusterOperators, own->meta,
                                        Json::object({{"status", encode(status)}}), "/status");
  }

  const Context& context_;
  OperatorStatusOptions options_;
  bool migrations_;
  runtime::WorkQueue queue_;
  api::Table<api::OwnClusterOperator> own_;
  api::Table<api::CloudMigration> migration_ = api::migrationTable();
  std::optional<Instant> outOfStepSince_;
  std::optional<policy::Preflight> preflight_;
  Strings judgedWith_;
  Instant restUntil_;
  std::vector<Subscription> watches_;
  std::vector<Subscription> platformWatches_;
  std::vector<Subscription> preflightWatches_;
};

}  // namespace

Task<void> runOperatorStatus(const Context& context, OperatorStatusOptions options,
                             bool migrations) {
  if (options.name.empty()) co_return;
  OperatorStatus status(context, std::move(options), migrations);
  co_await status.run();
}

}  // namespace ccmigrate::reconcilers
