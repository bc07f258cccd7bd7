// The approver against an API server in memory, where lag, lost answers and hours can be arranged.

#include <gmock/gmock.h>

#include "controller/base/log.h"
#include "reconcilers/approver/approver.h"
#include "tests/support/fake_clock.h"
#include "tests/support/memory/replica.h"
#include "tests/unit/approval/world.h"

namespace ccmigrate::reconcilers {
namespace {

using ::testing::HasSubstr;
using testing::Host;
using Fate = testing::MemoryTransport::Fate;

// Every name resolves to `ips`, and no kubelet ever answers.
struct Network final : http::Prober {
  explicit Network(Clock& time) : clock(time) {}

  Task<api::ProbeResult> probe(api::Probe /*probe*/) override { throw Error("no probes here"); }
  Task<std::vector<Ip>> resolve(std::string /*name*/, Duration /*timeout*/) override {
    co_return ips;
  }
  Task<std::string> serverCertificate(Ip /*ip*/, int /*port*/, std::string /*caBundle*/,
                                      Duration timeout) override {
    co_await clock.sleep(timeout);
    throw Error("timed out");
  }

  Clock& clock;
  std::vector<Ip> ips;
};

class Approver : public ::testing::Test {
 protected:
  using Steps = std::vector<std::pair<Duration, std::function<void()>>>;

  Approver() { log::setLevel(log::Level::Off); }

  // Runs the approver, and each step when its time has come.
  void play(Steps steps) {
    const Cluster cluster{replica.client, replica.caches, writer};
    const Context context{cluster,  cluster,         snapshot, events, network,
                          settings, replica.metrics, clock,    random};
    tasks.spawn(replica.caches.run());
    tasks.spawn(events.run());
    tasks.spawn(runApprover(context, 16));
    tasks.spawn(perform(std::move(steps)));
    clock.run(tasks.run());
  }

  Task<void> perform(Steps steps) {
    for (const auto& [time, step] : steps) {
      co_await clock.sleep(time - clock.elapsed());
      step();
    }
    tasks.stop();
  }

  void ask(const std::string& name, const Host& host) {
    const std::string pem = testing::certificateRequest(testing::servingSubject(host));
    testing::addCsr(server, policy::filedCsr(name, pem, api::kServingSigner, host.name));
  }
  void askToJoin(const std::string& name, const std::string& node = "w1") {
    const std::string pem = testing::certificateRequest(testing::clientSubject(node));
    testing::addCsr(server, policy::filedCsr(name, pem, api::kClientSigner, node));
  }
  // Delays the events of watches on that resource.
  void lag(const std::string& resource, Duration delay) {
    replica.transport.delay = [=](const http::Request& request) -> Duration {
      return request.target.find(resource + "?watch") != std::string::npos ? delay : 1ms;
    };
  }
  void configure(const std::string& approval) {
    settings.replace(config::parseSettings("approval: {" + approval + "}", "test"));
  }

  std::string state(const std::string& name) { return testing::csrState(server, name); }
  size_t eventCount() { return server.objects("events.events.k8s.io").size(); }
  std::string linkOf(const std::string& name) {
    const Json machine = server.get(api::kOpenShiftMachines.path(testing::kMachineNamespace, name));
    return machine["status"]["nodeRef"]["name"].string();
  }
  [[nodiscard]] auto requestsWith(std::string_view text) const {
    return std::ranges::count_if(replica.transport.requests, [&](const std::string& request) {
      return request.find(text) != std::string::npos;
    });
  }

  const Host w1 = testing::numberedHost("w1", 1);
  const Host w2 = testing::numberedHost("w2", 2);
  testing::FakeClock clock;
  testing::SeededRandom random;
  testing::MemoryServer server{clock};
  api::Snapshot snapshot;
  testing::Replica replica{server, clock, random};
  runtime::Writer writer{replica.client, {}};
  runtime::EventRecorder events{writer, clock, random, "test"};
  Network network{clock};
  config::LiveSettings settings;
  TaskGroup tasks;
};

TEST_F(Approver, ALaggingMachineWatchCostsNoEventAndNoListOfNodes) {
  lag("machines", 300ms);
  play({{1s,
         [&] {
           testing::addLinkedHost(server, w1);
           ask("csr", w1);
         }},
        {1500ms, [&] { EXPECT_EQ(state("csr"), "Approved"); }},
        {1min, [] {}}});
  EXPECT_EQ(eventCount(), 0);
  EXPECT_EQ(snapshot.nodes.availability, api::Availability::Unsynced);
  EXPECT_EQ(requestsWith("/nodes?limit"), 1) << "only the names, for the stock metric";
}

TEST_F(Approver, AContestedAddressIsFreedByTheOtherMachine) {
  testing::addLinkedHost(server, w1);
  testing::addLinkedHost(server, {.name = "stale", .addresses = {w1.addresses[0]}});
  ask("csr", w1);
  const std::string stale = api::kOpenShiftMachines.path(testing::kMachineNamespace, "stale");
  play({{10s, [&] { configure("writeDenied: true"); }},
        {20s, [&] { replica.transport.cutWatches(); }},
        {1h,
         [&] {
           EXPECT_EQ(state("csr"), "Pending");
           const std::string metrics = replica.metrics.render();
           EXPECT_THAT(metrics, HasSubstr(R"(verdict="wait"} 1)"));
           EXPECT_THAT(metrics, HasSubstr("\nccmigrate_csr_pending 1\n"));
           EXPECT_THAT(metrics, HasSubstr("oldest_pending_age_seconds 3600\n"));
           EXPECT_THAT(metrics, HasSubstr("\nmapi_current_pending_csr 0\n"));
           server.patchStatus(stale, Json::object({{"phase", "Failed"}}));
         }},
        {1h + 10ms, [&] { EXPECT_EQ(state("csr"), "Approved"); }}});
  EXPECT_EQ(requestsWith("POST /apis/events.k8s.io"), 1);
}

TEST_F(Approver, DecidesNothingUntilTheMachinesCanBeRead) {
  testing::addLinkedHost(server, w1);
  ask("csr", w1);
  server.refusals[api::kClusterApiMachines.fullName()] = 403;
  play({{1min,
         [&] {
           EXPECT_EQ(state("csr"), "Pending");
           EXPECT_EQ(eventCount(), 1);
           server.refusals.clear();
         }},
        {3min, [&] { EXPECT_EQ(state("csr"), "Approved"); }}});
}

TEST_F(Approver, ANewCsrOfTheSameNameDoesNotGetTheOldOnesApproval) {
  testing::addLinkedHost(server, w1);
  ask("csr", w1);
  replica.transport.delay = [](const http::Request& request) -> Duration {
    return request.method == "PUT" ? 2s : 1ms;
  };
  play({{1s,
         [&] {
           server.remove(api::kCsrs.path({}, "csr"));
           ask("csr", {.name = "w1", .addresses = w2.addresses});
         }},
        {1min, [&] { EXPECT_EQ(state("csr"), "Pending"); }}});
  EXPECT_EQ(requestsWith("PUT"), 1);
}

TEST_F(Approver, LeavesDecidedCsrsAloneAndDropsOneThatIsGone) {
  testing::addLinkedHost(server, w1);
  for (const char* decided : {"Approved", "Denied", "Failed"}) {
    ask(lowerCase(decided), w1);
    server.patchStatus(api::kCsrs.path({}, lowerCase(decided)),
                       Json::object({{"conditions", testing::conditions({{decided, true}})}}));
  }
  ask("gone", w1);
  replica.transport.delay = [](const http::Request& request) -> Duration {
    return request.method == "PUT" ? 2s : 1ms;
  };
  play({{1s, [&] { server.remove(api::kCsrs.path({}, "gone")); }}, {5min, [] {}}});
  EXPECT_EQ(requestsWith("PUT"), 1);
  EXPECT_EQ(requestsWith("/gone/approval"), 1);
}

TEST_F(Approver, ALinkNeverOverwritesOneThatWasMadeMeanwhile) {
  testing::addNode(server, w1);
  testing::addMachine(server, testing::machineObject(w1));
  replica.transport.delay = [](const http::Request& request) -> Duration {
    return request.method == "PATCH" ? 2s : 1ms;
  };
  play({{1s,
         [&] {
           server.patchStatus(api::kOpenShiftMachines.path(testing::kMachineNamespace, "w1"),
                              Json::parse(R"({"nodeRef": {"name": "theirs"}})"));
         }},
        {1min, [] {}}});
  EXPECT_EQ(requestsWith("PATCH"), 1);
  EXPECT_EQ(linkOf("w1"), "theirs");
}

TEST_F(Approver, TheLinkOfAV1beta2MachineIsANameAlone) {
  testing::addNode(server, w1);
  testing::addMachine(server, testing::clusterApiMachineObject(w1));
  play({{1min, [] {}}});
  EXPECT_EQ(server.get(api::kClusterApiMachines.path("default", "w1"))["status"]["nodeRef"],
            Json::object({{"name", "w1"}}));
}

TEST_F(Approver, AClaimOutlastsOtherJoins) {
  testing::addMachine(server, testing::machineObject(w1));
  testing::addMachine(server, testing::machineObject(w2));
  askToJoin("first");
  play({{5min,
         [&] {
           server.remove(api::kCsrs.path({}, "first"));
           askToJoin("other", "w2");
         }},
        {6min, [&] { askToJoin("second"); }},
        {7min, [] {}}});
  EXPECT_EQ(state("other"), "Approved");
  EXPECT_EQ(state("second"), "Pending");
}

TEST_F(Approver, TriesAgainUntilTheServerIsBack) {
  testing::addLinkedHost(server, w1);
  ask("csr", w1);
  replica.transport.fate = [&](const http::Request& request) {
    return request.method == "PUT" && clock.elapsed() < 1min ? Fate::Unreachable : Fate::Delivered;
  };
  play({{70s, [&] { EXPECT_EQ(state("csr"), "Approved"); }}});
}

TEST_F(Approver, OneKeyJoinsEvenIfItsApprovalIsNeverConfirmed) {
  testing::addMachine(server, testing::machineObject(w1));
  askToJoin("first");
  replica.transport.fate = [](const http::Request& request) {
    return request.method == "PUT" ? Fate::ReplyLost : Fate::Delivered;
  };
  play({{1s,
         [&] {
           EXPECT_EQ(state("first"), "Approved");
           server.remove(api::kCsrs.path({}, "first"));
           askToJoin("second");
         }},
        {2s, [&] { askToJoin("third"); }},
        {14min, [&] { EXPECT_EQ(state("third"), "Pending"); }},
        {16min, [&] { EXPECT_EQ(state("third"), "Approved"); }},
        {1h, [&] { EXPECT_EQ(state("second"), "Pending"); }}});
}

TEST_F(Approver, AJoinIsNotApprovedForANodeThatTheWatchHasNotShown) {
  testing::addMachine(server, testing::machineObject(w1));
  lag("nodes", 5s);
  play({{20s,
         [&] {
           testing::addNode(server, {.name = "w1", .providerId = "cloud:///running"});
           askToJoin("csr");
         }},
        {1min, [&] { EXPECT_EQ(state("csr"), "Pending"); }}});
}

TEST_F(Approver, AFloodDelaysNoOtherNodeAndCrowdsOutNoEvent) {
  testing::addLinkedHost(server, w1);
  testing::addLinkedHost(server, w2);
  const std::string pem = testing::certificateRequest(testing::servingSubject(w1));
  for (int i = 0; i < 2000; ++i) {
    const std::string name = "flood-" + std::to_string(i);
    // Half of them could be approved, and half are in another node's name.
    testing::addCsr(server, policy::filedCsr(name, pem, api::kServingSigner, i % 2 ? "w1" : "w9"));
  }
  play({{100ms,
         [&] {
           ask("quiet", w2);
           ask("unknown", testing::numberedHost("w3", 3));
         }},
        {110ms,
         [&] {
           EXPECT_EQ(state("quiet"), "Approved");
           EXPECT_LT(requestsWith("PUT"), 100);
         }},
        {10s, [&] { EXPECT_EQ(eventCount(), 101); }}});
  EXPECT_EQ(requestsWith("PUT"), 1001);
}

TEST_F(Approver, SilentKubeletsHoldUpNoOtherApproval) {
  testing::add(server, api::kConfigMaps, "openshift-config-managed", "csr-controller-ca",
               Json::parse(R"({"data": {"ca-bundle.crt": "roots"}})"));
  for (int i = 10; i < 50; ++i) {
    const Host host = testing::numberedHost("bare-" + std::to_string(i), i);
    testing::addNode(server, host);
    server.patchStatus(api::kNodes.path({}, host.name),
                       Json::parse(R"({"daemonEndpoints": {"kubeletEndpoint": {"Port": 10250}}})"));
    ask(host.name, host);
  }
  testing::addLinkedHost(server, w1);
  play({{5s, [&] { ask("csr", w1); }},
        {5s + 10ms, [&] { EXPECT_EQ(state("csr"), "Approved"); }},
        {2min, [&] {
           EXPECT_THAT(replica.metrics.render(),
                       ::testing::ContainsRegex("CertificateUnavailable.*} 40\n"));
         }}});
}

TEST_F(Approver, APoolMemberIsApprovedOnceItsNameResolves) {
  configure("pools: [{name: p, nodePattern: '^w', ranges: [198.18.0.0/15]}]");
  ask("csr", w1);
  play({{10s,
         [&] {
           EXPECT_EQ(state("csr"), "Pending");
           network.ips = {Ip::parse(w1.addresses[0].second).value()};
         }},
        {1min, [&] { EXPECT_EQ(state("csr"), "Approved"); }}});
}

TEST_F(Approver, LinksOnceAnAmbiguityEndsAndThenLetsTheNodesGo) {
  testing::addMachine(server, testing::machineObject({.name = "a", .addresses = w1.addresses}));
  testing::addMachine(server, testing::machineObject({.name = "b", .addresses = w1.addresses}));
  testing::addNode(server, w1);
  play({{5s,
         [&] {
           EXPECT_EQ(linkOf("a") + linkOf("b"), "");
           server.remove(api::kOpenShiftMachines.path(testing::kMachineNamespace, "a"));
         }},
        {5s + 10ms, [&] { EXPECT_EQ(linkOf("b"), "w1"); }},
        {11min,
         [&] {
           EXPECT_TRUE(snapshot.nodes.objects.empty());
           testing::addNode(server, w2);
           testing::addMachine(server, testing::machineObject(w2));
         }},
        {12min, [&] { EXPECT_EQ(linkOf("w2"), "w2"); }}});
}

TEST_F(Approver, ALinkInFlightKeepsASecondMachineOffTheNode) {
  testing::addNode(server, w1);
  testing::addMachine(server, testing::machineObject({.name = "a", .addresses = w1.addresses}));
  replica.transport.delay = [](const http::Request& request) -> Duration {
    return request.method == "PATCH" ? 2s : 1ms;
  };
  play({{1s, [&] { testing::addMachine(server, testing::machineObject(w1)); }}, {1min, [] {}}});
  EXPECT_EQ(linkOf("a"), "w1");
  EXPECT_EQ(linkOf("w1"), "");
}

}  // namespace
}  // namespace ccmigrate::reconcilers
