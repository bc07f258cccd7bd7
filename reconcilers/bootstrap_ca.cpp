#include "reconcilers/bootstrap_ca.h"

#include "controller/base/log.h"
#include "controller/policy/bootstrap_ca.h"
#include "metrics/network_metrics.h"
#include "reconcilers/context.h"

namespace ccmigrate::reconcilers {
namespace {

using State = policy::BootstrapCaVerdict::State;

// No watch reports a new serving certificate, and the Secret may not be watched.
constexpr Duration kCheckInterval = 1min;
constexpr Duration kRetryInterval = 5s;

Task<void> fetchByName(kube::Client& client, api::Table<api::PublishedCa>& table) {
  const api::Selection& one = table.selection;
  api::TableFeed<api::PublishedCa> feed(table);
  try {
    const auto object = co_await client.get(one.resource.path(one.ns, one.name));
    feed.beginList();
    if (object) feed.stage(*object);
    feed.commitList();
  } catch (const kube::ApiError& error) {
    feed.fail(error.status == 403 ? api::Availability::Forbidden : api::Availability::Unsynced,
              error.what());
  } catch (const Error& error) {
    feed.fail(api::Availability::Unsynced, error.what());
  }
}

Task<void> fetchServingChain(kube::Client& client, std::string& chain) {
  http::Request request{.target = "/version"};
  request.onCertificates = [&chain](std::string pem) { chain = std::move(pem); };
  try {
    co_await client.send(std::move(request));
  } catch (const Error& error) {
    log::debug("cannot see the API server's certificate", {{"cause", error.what()}});
  }
}

// Its series end with it, so a replica that has lost the Lease says nothing.
class StaleCaReport {
 public:
  explicit StaleCaReport(metrics::Registry& registry)
      : family_(metrics::staleBootstrapCas(registry)) {}
  StaleCaReport(const StaleCaReport&) = delete;
  StaleCaReport& operator=(const StaleCaReport&) = delete;
  ~StaleCaReport() { publish({}); }

  void publish(const std::vector<policy::BootstrapCaVerdict>& verdicts) {
    for (prometheus::Gauge* gauge : std::exchange(gauges_, {})) family_.Remove(gauge);
    for (const auto& verdict : verdicts) {
      const bool news = std::exchange(causes_[verdict.source], verdict.cause) != verdict.cause;
      if (verdict.state == State::Unknown) {
        if (news) {
          log::info("cannot tell whether a bootstrap CA is stale",
                    {{"object", verdict.object}, {"cause", verdict.cause}});
        }
        continue;
      }
      gauges_.push_back(&family_.Add({{"source", verdict.source}}));
      gauges_.back()->Set(verdict.state == State::Stale ? 1 : 0);
      if (news && verdict.state == State::Stale) {
        log::warning(
            "new nodes would get a stale CA",
            {{"object", verdict.object}, {"cause", verdict.cause}, {"remedy", verdict.remedy}});
      }
    }
  }

 private:
  metrics::Gauges& family_;
  std::vector<prometheus::Gauge*> gauges_;
  StringMap causes_;
};

}  // namespace

Task<void> fetchBootstrapTrust(kube::Client& client, api::BootstrapTrust& trust) {
  co_await fetchByName(client, trust.clusterInfo);
  co_await fetchByName(client, trust.openShiftSecret);
  if (trust.clusterInfo.one() == nullptr && trust.openShiftSecret.one() == nullptr) co_return;
  co_await fetchByName(client, trust.rootCa);
  if (trust.openShiftSecret.one() != nullptr) co_await fetchByName(client, trust.openShiftServerCa);
  co_await fetchServingChain(client, trust.servingChain);
}

Task<void> runBootstrapCaCheck(const Context& context) {
  StaleCaReport report(context.metrics);
  Signal changed;
  bool dirty = false;
  const auto wake = [&] {
    dirty = true;
    changed.notify();
  };
  const Subscription watch = context.cluster.caches.watch(
      context.snapshot.bootstrap.clusterInfo, [&](auto*, auto*) { wake(); }, wake);
  while (true) {
    dirty = false;
    api::BootstrapTrust trust;
    co_await fetchBootstrapTrust(context.cluster.client, trust);
    // An outage leaves the last answer standing, so that it does not reset an alert.
    const bool answered = trust.clusterInfo.availability != api::Availability::Unsynced &&
                          trust.openShiftSecret.availability != api::Availability::Unsynced;
    if (answered) report.publish(policy::judgeBootstrapCas(trust, context.clock.wallNow()));
    if (dirty) continue;
    co_await context.clock.within(answered ? kCheckInterval : kRetryInterval, changed.wait());
  }
}

}  // namespace ccmigrate::reconcilers
