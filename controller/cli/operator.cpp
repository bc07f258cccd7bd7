#include "controller/cli/operator.h"

#include <array>
#include <optional>

#include <unistd.h>

#include "controller/kube/api_transport.h"
#include "metrics/runtime_metrics.h"
#include "reconcilers/approver/approver.h"
#include "reconcilers/bootstrap_ca.h"
#include "reconcilers/context.h"
#include "reconcilers/migration.h"
#include "reconcilers/proxy_watch.h"

namespace ccmigrate::cli {
namespace {

// Together they stay well inside the two seconds that a stop may take.
constexpr Duration kTimeForLastEvents = 500ms;
constexpr Duration kTimeToRelease = 1s;

// The suffix tells two processes on one host apart.
std::string newIdentity(Random& random) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}_{:016x}", host.data(), random.next());
}

// What the operator keeps for one API server.
struct ClusterParts {
  ClusterParts(Session& session, kube::Client& cluster, runtime::Writer::Options writing)
      : client(cluster),
        caches(client, session.clock(), session.random(), session.metrics()),
        writer(client, std::move(writing)) {}

  reconcilers::Cluster view() { return {client, caches, writer}; }

  kube::Client& client;
  runtime::Caches caches;
  runtime::Writer writer;
};

}  // namespace

struct Operator::Parts {
  Parts(Session& commandSession, OperatorOptions operatorOptions)
      : session(commandSession),
        options(std::move(operatorOptions)),
        identity(newIdentity(session.random())),
        cluster(session, options.machines.workload(session), writing()),
        events(cluster.writer, session.clock(), session.random(), identity) {
    options.machines.select(snapshot);
    if (options.machines.managementKubeconfig != options.machines.workloadKubeconfig) {
      management.emplace(session, options.machines.management(session), writing());
    }
    if (options.leaderElect && !options.dryRun) {
      election.emplace(cluster.client, cluster.caches, session.clock(), session.metrics(),
                       options.lease, identity);
    }
  }

  runtime::Writer::Options writing() {
    return {options.dryRun, [this] { return !election || election->mayWrite(); }};
  }

  reconcilers::Context context() {
    return {cluster.view(),    management ? management->view() : cluster.view(),
            snapshot,          events,
            session.prober(),  session.settings(),
            session.metrics(), session.clock(),
            session.random()};
  }

  // What every replica does, with or without the Lease.
  Task<void> standBy() {
    TaskGroup tasks;
    tasks.spawn(cluster.caches.run());
    if (management) tasks.spawn(management->caches.run());
    tasks.spawn(events.run());
    // A hosted control plane runs outside its cluster's network, and so not behind its proxy.
    if (options.longRunning && !management) {
      tasks.spawn(reconcilers::followOpenShiftProxy(cluster.caches, snapshot, *session.proxies()));
    }
    tasks.spawn(session.transportOf(cluster.client).followRoute());
    if (management) tasks.spawn(session.transportOf(management->client).followRoute());
    const Subscription proxyMetrics = reconcilers::reportProxies(
        session.metrics(), *session.proxies(), session.transportOf(cluster.client));
    co_await tasks.run();
  }

  // What the leader does.
  Task<void> reconcile() {
    reconcilers::Context shared = context();
    if (options.migrations) {
      shared.signedInWithOAuthToken = co_await session.usesOAuthToken(cluster.client);
    }
    TaskGroup tasks;
    if (options.approver) tasks.spawn(reconcilers::runApprover(shared, options.parallelWrites));
    if (options.migrations) tasks.spawn(reconcilers::runMigrations(shared));
    if (options.longRunning && options.migrations) {
      tasks.spawn(reconcilers::runBootstrapCaCheck(shared));
    }
    if (!options.dryRun) {
      tasks.spawn(reconcilers::runOperatorStatus(shared, options.status, options.migrations));
    }
    co_await tasks.run();
  }

  Task<void> lead() {
    if (election) return election->run([this] { return reconcile(); });
    metrics::leaderGauge(session.metrics()).Set(1);
    return reconcile();
  }

  Task<void> leadUntil(Task<void> end) {
    std::exception_ptr failure;
    try {
      co_await race(lead(), std::move(end));
    } catch (const Error&) {
      failure = std::current_exception();
    }
    co_await session.clock().within(kTimeForLastEvents, events.drained());
    if (election) co_await session.clock().within(kTimeToRelease, election->release());
    if (failure) std::rethrow_exception(failure);
  }

  Session& session;
  OperatorOptions options;
  std::string identity;
  api::Snapshot snapshot;
  ClusterParts cluster;
  std::optional<ClusterParts> management;
  std::optional<runtime::Election> election;
  runtime::EventRecorder events;
};

Operator::Operator(Session& session, OperatorOptions options)
    : parts_(std::make_unique<Parts>(session, std::move(options))) {}

Operator::~Operator() = default;

Task<void> Operator::runUntil(Task<void> end) {
  co_await race(parts_->standBy(), parts_->leadUntil(std::move(end)));
}

bool Operator::ready() const {
  return parts_->cluster.caches.synced() &&
         (!parts_->management || parts_->management->caches.synced());
}

runtime::Caches& Operator::caches() { return parts_->cluster.caches; }

}  // namespace ccmigrate::cli
