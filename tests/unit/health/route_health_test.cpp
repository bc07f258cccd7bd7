#include "controller/policy/route_health.h"

#include <gmock/gmock.h>

namespace ccmigrate::policy {
namespace {

using api::RouteEvidence;
using ::testing::HasSubstr;
using Fault = api::ProbeResult::Fault;
using Origin = api::HealthCheck::Origin;
using State = RouteVerdict::State;

constexpr Instant kZero{1h};

// One letter for each second from kZero: a probe that passes (+) or fails (-) after 10ms, one that
// is not answered (?), or none ( ).
RouteEvidence history(std::string_view probes, Origin origin = Origin::Platform) {
  RouteEvidence route{.name = "console", .origin = origin, .url = "https://console.test/"};
  Instant now = kZero;
  for (const char probe : probes) {
    if (probe == '?') route.unansweredSince = now;
    if (probe == '+' || probe == '-') {
      const api::ProbeResult result{probe == '+' ? Fault::None : Fault::Eof, "the peer hung up"};
      route = recordProbe(route, {now, now + 10ms}, result, 1s);
    }
    now += 1s;
  }
  return route;
}

TEST(RouteGate, IsGreenOnlyOnFreshAndUnbrokenEvidence) {
  struct Case {
    std::string_view probes;
    Duration now;
    Duration after;
    Duration settle;
    State state;
    std::string_view waitingFor;
  };
  const std::vector<Case> cases{
      {"", 0s, 0s, 0s, State::Waiting, "fresh probes"},
      {"+", 500ms, 0s, 0s, State::Green},
      // The probe ended after the change, but it started before.
      {"+", 500ms, 5ms, 0s, State::Waiting, "fresh probes"},
      {"+++", 2500ms, 0s, 2s, State::Green},
      {"+++", 2900ms, 500ms, 2s, State::Waiting, "to stay healthy for 2s"},
      // The route hangs as a batch ends: each answer on record is good, and out of date.
      {"++++?", 4900ms, 3500ms, 1s, State::Waiting, "to stay healthy for 1s"},
      {"++++?", 4500ms, 0s, 1s, State::Green},
      {"++++?", 5100ms, 0s, 1s, State::Waiting, "console to answer"},
      {"++++-", 4500ms, 0s, 1s, State::Waiting, "console to recover (EOF: the peer hung up)"},
      {"+++-++", 5500ms, 0s, 2s, State::Waiting, "after it failed (EOF"},
      {"+++-+++", 6500ms, 0s, 2s, State::Green},
      {"+--+--", 5500ms, 0s, 0s, State::Waiting, "to recover"},
      {"+---", 3500ms, 0s, 0s, State::Red},
      {"---+", 3500ms, 0s, 0s, State::Green},
      // The process was frozen.
      {"+++", 20s, 0s, 1s, State::Waiting, "a recent probe"},
      {"+++         +", 12500ms, 0s, 1s, State::Waiting, "to stay healthy"},
  };
  for (const Case& each : cases) {
    SCOPED_TRACE(std::string(each.probes) + " at " + formatDuration(each.now));
    const RouteVerdict verdict = judgeRoutes({history(each.probes)}, {},
                                             {kZero + each.now, kZero + each.after, each.settle});
    EXPECT_EQ(verdict.state, each.state);
    EXPECT_THAT(verdict.waitingFor, HasSubstr(std::string(each.waitingFor)));
    EXPECT_EQ(verdict.askAgainIn > 0s, each.state == State::Waiting);
  }
}

TEST(RouteGate, SaysWhenSettlingEnds) {
  EXPECT_EQ(judgeRoutes({history("-++")}, {}, {kZero + 3s, kZero, 60s}).askAgainIn, 58s);
}

TEST(RouteGate, ARouteThatIsSlowByHabitIsNotOverdue) {
  RouteEvidence route = recordProbe({}, {kZero, kZero + 2s}, {}, 1s);
  route.unansweredSince = kZero + 2s;
  EXPECT_EQ(judgeRoutes({route}, {}, {kZero + 4s, kZero}).state, State::Green);
  EXPECT_EQ(judgeRoutes({route}, {}, {kZero + 6100ms, kZero}).state, State::Waiting);
}

TEST(RouteGate, NamesTheRouteTheCauseAndTheWayOut) {
  const RouteVerdict verdict = judgeRoutes({history("---")}, {}, {kZero + 3s, kZero});
  ASSERT_EQ(verdict.problems.size(), 1);
  EXPECT_EQ(verdict.problems[0].message,
            "route console fails at https://console.test/: EOF: the peer hung up");
  EXPECT_THAT(verdict.problems[0].remedy, HasSubstr("openshift-ingress"));
}

TEST(RouteGate, OnlyASelectedRouteCanBeAcceptedOrLeftOut) {
  for (const Origin origin : {Origin::Platform, Origin::User, Origin::Query, Origin::Selected}) {
    const std::vector evidence{history("---", origin)};
    const State expected = origin == Origin::Selected ? State::Green : State::Red;
    RouteQuestion question{kZero + 3s, kZero};
    EXPECT_EQ(judgeRoutes(evidence, {}, question).problems.at(0).id,
              origin == Origin::Selected ? "route:console" : "");
    question.accepted = {"route:console"};
    EXPECT_EQ(judgeRoutes(evidence, {}, question).state, expected);
    question.accepted.clear();
    question.takingBaseline = true;
    EXPECT_EQ(judgeRoutes(evidence, {}, question).state, expected);
  }
}

TEST(RouteGate, ASelectedRouteThatFlapsInTheBaselineIsReportedAndLeftOut) {
  const RouteVerdict verdict =
      judgeRoutes({history("+-+", Origin::Selected)}, {}, {kZero + 3s, kZero, 2s, {}, true});
  const api::RouteBaseline routes =
      leaveOut({.targets = {{.name = "console"}, {.name = "other"}}}, verdict.leftOut);
  const api::RouteBaseline expected{.targets = {{.name = "other"}},
                                    .leftOut = {{"console", "EOF: the peer hung up"}}};
  EXPECT_EQ(routes, expected);
}

TEST(RecordProbe, KeepsTheCauseWhileItsKindStays) {
  RouteEvidence route;
  const auto fail = [&](const api::ProbeResult& result) {
    route = recordProbe(route, {kZero, kZero}, result, 1s);
    return route.cause;
  };
  EXPECT_EQ(fail({Fault::Connect, "192.0.2.1 refused"}), "connect: 192.0.2.1 refused");
  EXPECT_EQ(fail({Fault::Connect, "192.0.2.2 refused"}), "connect: 192.0.2.1 refused");
  EXPECT_EQ(fail({Fault::Status, "status 503 Unavailable", 503}), "status 503 Unavailable");
  EXPECT_EQ(fail({Fault::Status, "", 502}), "status 502");
  EXPECT_EQ(route.failuresInARow, 4);
}

}  // namespace
}  // namespace ccmigrate::policy
