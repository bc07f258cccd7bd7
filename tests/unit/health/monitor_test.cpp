#include <set>

#include <gmock/gmock.h>

#include "controller/base/error.h"
#include "controller/base/log.h"
#include "controller/policy/route_health.h"
#include "metrics/registry.h"
#include "reconcilers/health_monitor.h"
#include "tests/support/fake_clock.h"

namespace ccmigrate::reconcilers {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using Fault = api::ProbeResult::Fault;
using State = policy::RouteVerdict::State;

class ScriptedProber final : public http::Prober {
 public:
  explicit ScriptedProber(Clock& clock) : clock_(clock) {}

  Task<api::ProbeResult> probe(api::Probe probe) override {
    const bool hangs = hanging.contains(probe.url);
    ++probes[probe.url];
    mostInFlight = std::max(mostInFlight, ++inFlight_);
    co_await clock_.sleep(hangs ? probe.timeout : Duration(20ms));
    --inFlight_;
    co_return hangs ? timedOut_ : answer;
  }
  Task<std::vector<Ip>> resolve(std::string, Duration) override { throw Error("not scripted"); }
  Task<std::string> serverCertificate(Ip, int, std::string, Duration) override {
    throw Error("not scripted");
  }

  std::set<std::string> hanging;
  api::ProbeResult answer;
  std::map<std::string, int> probes;
  size_t mostInFlight = 0;

 private:
  Clock& clock_;
  api::ProbeResult timedOut_{Fault::Timeout};
  size_t inFlight_ = 0;
};

struct Monitor : ::testing::Test {
  Monitor() { log::setLevel(log::Level::Off); }

  void run(Task<void> script) {
    monitor.probe(routes, spec);
    clock.run(alongside(std::move(script)));
  }
  Task<void> alongside(Task<void> script) { co_await race(std::move(script), monitor.run()); }

  void addSelected(int count) {
    for (int i = 0; i < count; ++i) {
      routes.targets.push_back({.name = std::to_string(i), .url = std::to_string(i)});
    }
  }
  void hangSelected(int count) {
    for (int i = 0; i < count; ++i) prober.hanging.insert(std::to_string(i));
  }
  policy::RouteVerdict verdict(Strings accepted = {}, bool takingBaseline = false) {
    return policy::judgeRoutes(
        monitor.evidence(), spec,
        policy::RouteQuestion{clock.now(), Instant(), 2s, std::move(accepted), takingBaseline});
  }

  testing::FakeClock clock;
  ScriptedProber prober{clock};
  metrics::Registry registry;
  int wakes = 0;
  HealthMonitor monitor{prober, clock, registry, [this] { ++wakes; }};
  api::RouteBaseline routes{.targets = {{api::RouteTarget::Kind::Console, "console", "console"}}};
  api::HealthSpec spec;
};

TEST_F(Monitor, ProbesAtTheIntervalAndWakesOnlyOnChange) {
  run([](Monitor& t) -> Task<void> {
    co_await t.clock.sleep(9500ms);
    EXPECT_EQ(t.prober.probes["console"], 10);
    EXPECT_EQ(t.wakes, 1);
    EXPECT_EQ(t.verdict().state, State::Green);

    t.prober.answer.fault = Fault::Eof;
    co_await t.clock.sleep(1s);
    EXPECT_EQ(t.wakes, 2);
    EXPECT_EQ(t.verdict().state, State::Waiting);
    co_await t.clock.sleep(10s);
    EXPECT_EQ(t.wakes, 3);
    EXPECT_EQ(t.verdict().state, State::Red);

    t.prober.answer.fault = Fault::None;
    co_await t.clock.sleep(1s);
    EXPECT_EQ(t.wakes, 4);
    EXPECT_EQ(t.verdict().state, State::Waiting);
    co_await t.clock.sleep(2s);
    EXPECT_EQ(t.verdict().state, State::Green);
  }(*this));
}

TEST_F(Monitor, AThousandHealthyRoutesAreGreenAtEveryInstant) {
  addSelected(999);
  run([](Monitor& t) -> Task<void> {
    co_await t.clock.sleep(3s);
    for (int i = 0; i < 30; ++i) {
      EXPECT_EQ(t.verdict().state, State::Green);
      co_await t.clock.sleep(70ms);
    }
  }(*this));
  EXPECT_EQ(prober.mostInFlight, kMostSelectedProbesInFlight + 1);
}

TEST_F(Monitor, AThousandProbesLeaveRoomForOtherWork) {
  addSelected(999);
  run([](Monitor& t) -> Task<void> {
    for (size_t round = 1; round <= 20; ++round) {
      co_await t.clock.sleep(0s);
      EXPECT_LE(t.prober.probes.size(), round + 1);
    }
  }(*this));
  EXPECT_GT(prober.probes.size(), 1);
}

TEST_F(Monitor, ADeadRouteShowsInTimeWhile999OthersHang) {
  addSelected(999);
  hangSelected(999);
  run([](Monitor& t) -> Task<void> {
    const Strings others(1, "route");
    co_await t.clock.sleep(20100ms);
    EXPECT_EQ(t.verdict().state, State::Red);
    EXPECT_EQ(t.verdict(others).state, State::Green);

    t.prober.hanging.insert("console");
    co_await t.clock.sleep(t.spec.interval + 5s);
    EXPECT_EQ(t.monitor.evidence().front().failuresInARow, 1);
    EXPECT_EQ(t.verdict(others).state, State::Waiting);
  }(*this));
  EXPECT_LE(prober.mostInFlight, kMostSelectedProbesInFlight + kMostFailingProbesInFlight + 1);
}

// Its own probe may wait for a place until the others have timed out.
TEST_F(Monitor, ADeadSelectedRouteStopsReleasesInTimeBehind999ThatHang) {
  addSelected(1000);
  run([](Monitor& t) -> Task<void> {
    Strings others;
    for (int i = 0; i < 999; ++i) others.push_back("route:" + std::to_string(i));
    co_await t.clock.sleep(3500ms);
    EXPECT_EQ(t.verdict(others).state, State::Green);

    t.hangSelected(1000);
    const int probes = t.prober.probes["999"];
    co_await t.clock.sleep(t.spec.interval + 5s);
    EXPECT_EQ(t.prober.probes["999"], probes);
    EXPECT_EQ(t.verdict(others).state, State::Waiting);
    EXPECT_EQ(t.verdict(others).troubledId, "route:999");
  }(*this));
}

TEST_F(Monitor, HangingRoutesDoNotKeepABaselineFromSettling) {
  addSelected(999);
  hangSelected(990);
  run([](Monitor& t) -> Task<void> { co_await t.clock.sleep(50s); }(*this));
  EXPECT_EQ(verdict({}, true).state, State::Green);
  EXPECT_EQ(verdict({}, true).leftOut.size(), 990);
}

TEST_F(Monitor, KeepsTheEvidenceOfWhatStaysAndForgetsWhatGoes) {
  addSelected(2);
  hangSelected(1);
  prober.answer.certificateExpiry = WallTime(1234s);
  run([](Monitor& t) -> Task<void> {
    co_await t.clock.sleep(7500ms);
    const std::string before = t.registry.render();
    EXPECT_THAT(before, HasSubstr("ccmigrate_route_healthy{route=\"0\"} 0"));
    EXPECT_THAT(before, HasSubstr("ccmigrate_route_healthy{route=\"1\"} 1"));
    EXPECT_THAT(before, HasSubstr("ccmigrate_route_probe_duration_seconds{route=\"1\"} 0.02"));
    EXPECT_THAT(before, HasSubstr("expiry_timestamp_seconds{route=\"1\"} 1234"));

    // One goes while its probe is in flight, and one between probes.
    t.routes.targets.resize(1);
    t.monitor.probe(t.routes, t.spec);
    EXPECT_EQ(t.verdict().state, State::Green);
    co_await t.clock.sleep(1min);
    EXPECT_EQ(t.prober.probes["0"], 2);
    EXPECT_EQ(t.prober.probes["1"], 8);
    EXPECT_THAT(t.registry.render(), Not(HasSubstr("route=\"0\"")));
    EXPECT_THAT(t.registry.render(), Not(HasSubstr("route=\"1\"")));

    t.routes.targets[0].url = "moved";
    t.monitor.probe(t.routes, t.spec);
    EXPECT_EQ(t.verdict().state, State::Waiting);
    co_await t.clock.sleep(3s);
    EXPECT_EQ(t.verdict().state, State::Green);
    EXPECT_THAT(t.registry.render(), HasSubstr("ccmigrate_route_healthy{route=\"console\"} 1"));
  }(*this));
}

TEST_F(Monitor, JudgesAQueryByItsAnswer) {
  routes.targets.clear();
  spec.prometheus = api::PrometheusQuery{"http://p.test", "up"};
  prober.answer.body = R"({"status":"success","data":{"resultType":"vector","result":[]}})";
  run([](Monitor& t) -> Task<void> { co_await t.clock.sleep(3s); }(*this));
  EXPECT_EQ(verdict().problems.at(0).message,
            "the Prometheus query fails at http://p.test/api/v1/query: body: the query returned no "
            "sample");
}

}  // namespace
}  // namespace ccmigrate::reconcilers
