#include "controller/cli/apply/applier.h"

#include <set>

#include "controller/cli/apply/node_ports.h"
#include "controller/cli/apply/plan.h"
#include "controller/cli/apply/refusal.h"

namespace ccmigrate::apply {
namespace {

using runtime::WriteResult;

// Enough to hide the round trips, and few enough for one user's share of the API server.
constexpr size_t kMostRequests = 16;
// For a passing error to pass, or a CRD to be established.
constexpr Duration kPatience = 30s;
// For every API server to take up the new schema of a CRD. Nothing tells when they have.
constexpr Duration kSchemaDelay = 2s;
// For a Service to be stored, once the server has set its ports and IP aside.
constexpr Duration kAllocationDelay = 2s;
constexpr Duration kFirstPause = 20ms;
constexpr Duration kLongestPause = 1s;

JsonView conditionOf(JsonView object, std::string_view type) {
  for (const JsonView condition : object["status"]["conditions"].items()) {
    if (condition["type"].text() == type) return condition;
  }
  return {};
}

bool isEstablished(JsonView crd) {
  return conditionOf(crd, "Established")["status"].text() == "True";
}

class Applier {
 public:
  Applier(kube::Client& client, runtime::Writer& writer, Clock& clock, std::vector<Step> plan,
          const Options& options)
      : client_(client),
        writer_(writer),
        clock_(clock),
        plan_(std::move(plan)),
        options_(options) {}

  Task<Report> run() {
    co_await judgeWhatCanBe();
    if (!options_.dryRun && sound()) co_await writeAll();
    Report report{.dryRun = options_.dryRun, .interrupted = interrupted_};
    for (Step& step : plan_) {
      if (step.open() && options_.dryRun && !interrupted_) {
        step.result.change = step.predicted.value_or(Change::NotJudged);
      }
      report.results.push_back(std::move(step.result));
    }
    co_return report;
  }

 private:
  using Work = Task<void> (Applier::*)(Step&);

  [[nodiscard]] bool sound() const {
    return std::ranges::none_of(plan_,
                                [](const Step& s) { return s.result.change == Change::Failed; });
  }

  std::vector<Step*> openSteps(const std::function<bool(const Step&)>& wanted) {
    std::vector<Step*> steps;
    for (Step& step : plan_) {
      if (step.open() && wanted(step)) steps.push_back(&step);
    }
    return steps;
  }

  std::vector<Step*> stepsOf(Stage stage) {
    return openSteps([stage](const Step& step) { return step.stage == stage; });
  }

  std::vector<Step*> unjudged() {
    return openSteps([](const Step& step) { return !step.predicted; });
  }

  Task<void> forEach(std::vector<Step*> steps, Work work) {
    auto one = [&](size_t i) { return attempt(*steps[i], work); };
    co_await forEachIndex(steps.size(), kMostRequests, one);
  }

  Task<void> attempt(Step& step, Work work) {
    if (interrupted_) co_return;
    try {
      co_await (this->*work)(step);
    } catch (const Error& error) {
      step.result.fail(step.manifest.line, error.what());
      interrupted_ = true;
    }
  }

  Task<void> judgeWhatCanBe() {
    co_await checkNodePorts();
    co_await forEach(stepsOf(Stage::Foundations), &Applier::judge);
    std::vector<Step*> ready;
    std::vector<Step*> awaitingNamespace;
    std::vector<Step*> awaitingCrd;
    for (Step* step : unjudged()) {
      if (crdIsPending(*step)) {
        step->result.waitedFor = plan_[*step->crdStep].result.label();
        awaitingCrd.push_back(step);
      } else if (namespaceIsPending(*step)) {
        step->result.waitedFor = plan_[*step->namespaceStep].result.label();
        awaitingNamespace.push_back(step);
      } else {
        ready.push_back(step);
      }
    }
    co_await forEach(ready, &Applier::judge);
    co_await forEach(awaitingCrd, &Applier::checkNamespace);
    // The server checks the schema before it misses the namespace. That takes it 50 ms an object,
    // so it is asked only when no better chance will come.
    if (options_.dryRun || !sound()) co_await forEach(awaitingNamespace, &Applier::judge);
  }

  Task<void> writeAll() {
    co_await forEach(stepsOf(Stage::Foundations), &Applier::write);
    if (!sound()) co_return;
    foundationsLaid_ = clock_.now();
    co_await forEach(unjudged(), &Applier::judge);
    for (const Step& step : plan_) {
      if (!step.open()) continue;
      if (!sound()) co_return;
      co_await forEach(stepsOf(step.stage), &Applier::write);
    }
  }

  [[nodiscard]] bool crdIsPending(const Step& step) const {
    return step.crdStep && !currentCrds_.contains(plan_[*step.crdStep].path);
  }

  [[nodiscard]] bool namespaceIsPending(const Step& step) const {
    return step.namespaceStep && !foundationsLaid_ &&
           plan_[*step.namespaceStep].predicted.value_or(Change::Created) == Change::Created;
  }

  Task<void> checkNodePorts() {
    const auto services =
        openSteps([](const Step& s) { return !nodePortsOf(s.manifest.root).empty(); });
    if (services.empty()) co_return;
    const auto listed = co_await listPortHolders(client_);
    PortHolders holders = listed.value_or(PortHolders());
    for (Step* service : services) claimNodePorts(*service, holders);
  }

  Task<void> checkNamespace(Step& step) {
    if (step.result.ns.empty() || step.namespaceStep) co_return;
    http::Request request{.target = "/api/v1/namespaces/" + urlComponent(step.result.ns)};
    const http::Response response = co_await client_.send(std::move(request));
    const Refusal refusal({.status = response.status, .body = response.body});
    if (refusal.namespaceMissing()) fail(step, refusal);
  }

  void fail(Step& step, const Refusal& refusal) {
    for (Fault& fault : refusal.faultsOf(step.manifest)) {
      step.result.fail(fault.line, std::move(fault.message));
    }
    interrupted_ = interrupted_ || refusal.stopsEverything();
  }

  // Whether an API server may not have caught up with a CRD that this run wrote.
  [[nodiscard]] bool serverMayLag(const Step& step, const Refusal& refusal) const {
    if (!foundationsLaid_ || !crdIsPending(step)) return false;
    if (refusal.status() == 404) return !refusal.namespaceMissing();
    return plan_[*step.crdStep].result.change == Change::Changed &&
           clock_.now() < *foundationsLaid_ + kSchemaDelay;
  }

  // Fails the step, naming the holder, if another Service has one of its ports.
  Task<void> recheckNodePorts(Step& step) {
    auto holders = co_await listPortHolders(client_);
    if (holders) claimNodePorts(step, *holders);
  }

  // Applying twice does no harm, so a request whose outcome is unknown is sent again too.
  Task<WriteResult> send(Step& step, bool dryRun) {
    const auto query = fmt::format("{}{}", dryRun ? "&dryRun=All" : "",
                                   options_.forceConflicts ? "&force=true" : "");
    const Instant start = clock_.now();
    for (Duration pause = kFirstPause;; pause = std::min(pause * 2, kLongestPause)) {
      auto request = runtime::Write::apply(step.path, step.manifest.root, query);
      WriteResult result = co_await writer_.write(std::move(request));
      // A webhook's could quote a Secret.
      if (result.done() && step.result.kind != "Secret") step.result.warnings = result.warnings;
      if (result.done() || interrupted_ || clock_.now() >= start + kPatience) co_return result;
      const Refusal refusal(result);
      bool again = refusal.passing() || serverMayLag(step, refusal);
      // A port or an IP is also taken while another run is creating this very Service.
      if (refusal.mentions("is already allocated")) {
        co_await recheckNodePorts(step);
        again = step.open() && clock_.now() < start + kAllocationDelay;
      }
      if (!again) co_return result;
      co_await clock_.sleep(pause);
    }
  }

  // Admission looks up a Pod's ServiceAccount, say, or the Role that a binding grants.
  bool deferToReferent(Step& step, const Refusal& refusal) {
    if (refusal.status() != 403 && refusal.status() != 404) return false;
    for (const size_t referent : step.referents) {
      const Result& other = plan_[referent].result;
      const bool missed = refusal.mentions(other.name + "\" not found") ||
                          refusal.mentions(other.name + " was found");
      if (!missed) continue;
      step.result.waitedFor = other.label();
      return true;
    }
    return false;
  }

  Task<void> judge(Step& step) {
    WriteResult result = co_await send(step, true);
    if (result.status == 201) {
      step.predicted = Change::Created;
    } else if (result.done()) {
      co_await compareWithLive(step, Json::parse(std::move(result.body)));
    } else if (const Refusal refusal(result); step.open()) {
      const bool expected = refusal.namespaceMissing() && namespaceIsPending(step);
      if (!expected && !deferToReferent(step, refusal)) fail(step, refusal);
    }
  }

  Task<void> compareWithLive(Step& step, Json wanted) {
    if (wanted["metadata"]["deletionTimestamp"].exists()) {
      step.result.fail(step.manifest.line, "it is being deleted; wait until it is gone");
      co_return;
    }
    step.resourceVersion = wanted["metadata"]["resourceVersion"].string();
    step.predicted = Change::Changed;
    http::Request request{.target = step.path};
    try {
      http::Response live = co_await client_.send(std::move(request));
      if (!live.ok() || !changesNothing(step.manifest, Json::parse(std::move(live.body)), wanted)) {
        co_return;
      }
    } catch (const http::TransportError&) {
      co_return;  // the write will tell
    }
    step.predicted = Change::Unchanged;
    if (step.isCrd() && isEstablished(wanted)) currentCrds_.insert(step.path);
  }

  Task<void> write(Step& step) {
    if (step.predicted == Change::Unchanged) {
      step.result.change = Change::Unchanged;
    } else {
      const WriteResult result = co_await send(step, false);
      if (!result.done()) {
        if (step.open()) fail(step, Refusal(result));
        co_return;
      }
      if (result.status == 201 || step.predicted == Change::Created) {
        step.result.change = Change::Created;
      } else {
        const bool same =
            result.object()["metadata"]["resourceVersion"].text() == step.resourceVersion;
        step.result.change = same ? Change::Unchanged : Change::Changed;
      }
    }
    if (step.isCrd() && !currentCrds_.contains(step.path)) co_await awaitEstablished(step);
  }

  Task<void> awaitEstablished(Step& crd) {
    const Instant deadline = clock_.now() + kPatience;
    std::string cause = "the API server has not established it; see its conditions";
    for (Duration pause = kFirstPause; clock_.now() < deadline;
         pause = std::min(pause * 2, kLongestPause)) {
      try {
        const std::optional<Json> live = co_await client_.get(crd.path);
        const JsonView object = live ? JsonView(*live) : JsonView();
        const JsonView names = conditionOf(object, "NamesAccepted");
        if (names["status"].text() == "False") {
          cause = "another CRD has one of its names: " + names["message"].string();
          break;
        }
        if (isEstablished(object)) co_return;
      } catch (const http::TransportError& error) {
        cause = error.what();
      }
      co_await clock_.sleep(pause);
    }
    crd.result.fail(crd.manifest.line, "stored, but not in force: " + cause);
  }

  kube::Client& client_;
  runtime::Writer& writer_;
  Clock& clock_;
  std::vector<Step> plan_;
  const Options& options_;
  // The paths of the CRDs that were in force, as the files have them, before this run.
  std::set<std::string> currentCrds_;
  std::optional<Instant> foundationsLaid_;
  bool interrupted_ = false;
};

}  // namespace

Task<Report> applyManifests(kube::Client& client, runtime::Writer& writer, Clock& clock,
                            std::vector<Manifest> manifests, Options options) {
  const kube::Discovery discovery = co_await kube::discover(client, apiVersionsOf(manifests));
  Applier applier(client, writer, clock, makePlan(std::move(manifests), discovery, options),
                  options);
  co_return co_await applier.run();
}

}  // namespace ccmigrate::apply
