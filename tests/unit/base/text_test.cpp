#include "controller/base/text.h"

#include <gmock/gmock.h>

#include "controller/base/error.h"
#include "controller/base/file.h"
#include "controller/base/ip.h"
#include "controller/base/json.h"
#include "controller/base/log.h"
#include "controller/base/spelling.h"
#include "controller/base/time.h"
#include "tests/support/fake_clock.h"

namespace ccmigrate {
namespace {

template <class Action>
std::string errorOf(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Durations, AreReadAsGoReadsThem) {
  const std::vector<std::pair<std::string, Duration>> good{
      {"0", 0s}, {"90s", 90s}, {"1h30m", 90min}, {"1.5s", 1500ms}, {".5m", 30s}, {"250ms", 250ms}};
  EXPECT_EQ(parseDuration("364170h18m30.5s"), 1311013110s + 500ms);
  for (const auto& [text, value] : good) EXPECT_EQ(parseDuration(text), value) << text;
  for (const char* bad :
       {"", "5", "s", "-1s", "1d", "1 s", "1e3s", "1..2s", "9999999999h", "1s2"}) {
    EXPECT_EQ(parseDuration(bad), std::nullopt) << bad;
  }
}

TEST(Durations, SurviveBeingWritten) {
  testing::SeededRandom random;
  for (int i = 0; i < 5000; ++i) {
    const Duration duration =
        1ms * static_cast<int64_t>(random.below(400'000'000) >> random.below(28));
    ASSERT_EQ(parseDuration(formatDuration(duration)), duration) << formatDuration(duration);
  }
  EXPECT_EQ(formatAge(192s + 700ms), "3m12s");
  EXPECT_EQ(formatAge(53h), "2d5h");
  EXPECT_EQ(formatAge(-3s), "0s");
}

TEST(Times, AreRfc3339) {
  const auto time = parseTime("2026-01-02T05:04:05.25+02:00");
  ASSERT_TRUE(time);
  EXPECT_EQ(formatTime(*time), "2026-01-02T03:04:05Z");
  EXPECT_EQ(formatMicroTime(*time), "2026-01-02T03:04:05.250000Z");
  EXPECT_EQ(parseTime("2026-01-02 03:04:05.25+00:00"), time);
  EXPECT_EQ(parseTime("2026-01-02T01:34:05.25-0130"), time);
  EXPECT_EQ(parseTime("2026-01-02t03:04:05.25z"), time);
  EXPECT_EQ(parseTime("0001-01-01T00:00:00Z"), WallTime());
  EXPECT_EQ(parseTime("9999-12-31T23:59:59Z"), parseTime("2251-01-01T00:00:00Z").value());
  for (const char* bad :
       {"", "2026-01-02", "2026-02-30T00:00:00Z", "2026-01-02T03:04:05", "2026-01-02T24:00:00Z"}) {
    EXPECT_EQ(parseTime(bad), std::nullopt) << bad;
  }
}

TEST(Addresses, CompareAsBytes) {
  EXPECT_EQ(Ip::parse("2001:0DB8:0:0:0:0:0:A5"), Ip::parse("2001:db8::a5"));
  EXPECT_EQ(Ip::parse("::ffff:192.0.2.7"), Ip::parse("192.0.2.7"));
  EXPECT_TRUE(Ip::parse("::ffff:127.0.0.9")->isLoopback());
  EXPECT_TRUE(Ip::parse("fe80::1")->isLinkLocal());
  for (const char* bad : {"", "192.0.2", "192.0.02.7", "192.0.2.7 ", "fe80::1%eth0", "[::1]"}) {
    EXPECT_EQ(Ip::parse(bad), std::nullopt) << bad;
  }
  EXPECT_EQ(Ip::parse(std::string("192.0.2.7\0x", 11)), std::nullopt);
}

TEST(Addresses, RangesHoldExactlyTheirPrefix) {
  testing::SeededRandom random;
  for (int i = 0; i < 5000; ++i) {
    const bool v4 = random.below(2) == 0;
    std::string raw(v4 ? 4 : 16, '\0');
    for (char& byte : raw) byte = static_cast<char>(random.next());
    const Ip inside = Ip::fromBytes(raw).value();
    const uint64_t length = random.below(raw.size() * 8 + 1);
    const uint64_t bit = random.below(raw.size() * 8);
    raw[bit / 8] = static_cast<char>(raw[bit / 8] ^ (0x80 >> bit % 8));

    const std::string text = fmt::format("{}/{}", inside.text(), length);
    const IpRange range = IpRange::parse(text).value();
    ASSERT_EQ(range.text(), text);
    ASSERT_EQ(range.contains(Ip::fromBytes(raw).value()), bit >= length) << text << " bit " << bit;
  }
  EXPECT_FALSE(IpRange::parse("::/0")->contains(*Ip::parse("192.0.2.1")));
  EXPECT_EQ(IpRange::parse("192.0.2.0/33"), std::nullopt);
}

TEST(Text, StaysText) {
  EXPECT_EQ(printable("a\033[2J\nb\xc2\x9b é"), R"(a\x1b[2J\nb\u009b é)");
  EXPECT_EQ(shellWord("node/worker-1"), "node/worker-1");
  EXPECT_EQ(shellWord("it's $(x)"), R"('it'\''s $(x)')");
  EXPECT_EQ(shellWord(""), "''");
  EXPECT_EQ(urlComponent("a/b?c d"), "a%2Fb%3Fc%20d");
  EXPECT_EQ(log::render("no", {{"node", "a\" level=error\n"}, {"ip", "::1"}}),
            R"(msg=no node="a\" level=error\n" ip=::1)");
  EXPECT_EQ(shorten("ééééé", 8), "éé...");
}

TEST(Text, Base64IsStrict) {
  for (const std::string bytes : {"", "a", "ab", "abc", "\xff\xfe\x01z"}) {
    EXPECT_EQ(decodeBase64(encodeBase64(bytes)), bytes);
  }
  EXPECT_EQ(decodeBase64("YW\r\nJj\n"), "abc");
  for (const char* bad : {"YQ", "Y=Q=", "YQ=a", "====", "a*b!"}) {
    EXPECT_EQ(decodeBase64(bad), std::nullopt) << bad;
  }
}

TEST(Text, SuggestsOnlyNearWords) {
  EXPECT_EQ(suggestion("chekc", {"run", "check"}), "; did you mean \"check\"?");
  EXPECT_EQ(suggestion("frobnicate", {"run", "check"}), "");
}

TEST(Files, AreRefusedPastTheLimit) {
  EXPECT_EQ(errorOf([] { readFile("/dev/zero", 4096); }),
            "/dev/zero is larger than the limit of 4 KiB");
  EXPECT_EQ(errorOf([] { readFile("/", 4096); }), "cannot read /: Is a directory");
}

TEST(JsonAccess, IsSafeOnAnyShape) {
  const Json json = Json::parse(R"({"a": [1, "two", {"b": true}], "n": null})");
  EXPECT_EQ(json["a"].at(0).integer(), 1);
  EXPECT_EQ(json["a"].at(2)["b"].boolean(), true);
  EXPECT_EQ(json["a"]["b"].at(7)["c"].text(), "");
  EXPECT_EQ(json["a"].at(1).integer(), std::nullopt);
  EXPECT_FALSE(json["n"].exists());
}

TEST(JsonAccess, ReadsEveryNumberExactly) {
  EXPECT_EQ(Json::parse("[-0.0e042,0.0000000000000000000000000,1E2]").dump(), "[-0.0,0.0,100.0]");
  EXPECT_EQ(Json::parse("0.30000000000000004").dump(), Json(0.1 + 0.2).dump());
  const std::string whole = "[-9223372036854775808,18446744073709551615,0,7]";
  EXPECT_EQ(Json::parse(whole).dump(), whole);
  EXPECT_EQ(Json::parse("7").integer(), 7);
  for (const char* beyond : {"[\n9e308]", "[\n1e-400]"}) {
    EXPECT_THAT([&] { Json::parse(beyond); },
                ::testing::ThrowsMessage<Error>(::testing::StartsWith("line 2: not valid JSON")));
  }
}

TEST(JsonAccess, ComparesWhateverTheOrderOfMembers) {
  const Json json = Json::parse(R"({"a": [1, {"b": 2, "c": null}], "d": "e"})");
  EXPECT_TRUE(json == Json::parse(R"({"d": "e", "a": [1.0, {"c": null, "b": 2}]})"));
  for (const char* other : {R"({"a": [1, {"b": 2, "x": null}], "d": "e"})",
                            R"({"a": [{"b": 2, "c": null}, 1], "d": "e"})",
                            R"({"a": [1], "d": "e"})", R"({"d": "e"})", "[]"}) {
    EXPECT_FALSE(json == Json::parse(other)) << other;
  }
}

TEST(JsonAccess, CopiesOutliveTheirSource) {
  Json copy = Json::object();
  copy.child("spec").set("x", Json::parse(R"({"k": "a string too long to be stored inline"})"));
  copy.child("spec").child("list").push(2);
  EXPECT_EQ(copy.dump(),
            R"({"spec":{"x":{"k":"a string too long to be stored inline"},"list":[2]}})");
}

TEST(JsonParsing, NamesTheLineAndBoundsTheDepth) {
  EXPECT_TRUE(errorOf([] { Json::parse("{\"a\": \"\\n\",\n\"b\" 1}"); }).starts_with("line 2: "));
  EXPECT_NE(errorOf([] { Json::parse(std::string("1\0 2", 4)); }), "no error");
  const std::string deep =
      R"({"deep":)" + std::string(100'000, '[') + std::string(100'000, ']') + R"(,"name":"kept"})";
  EXPECT_EQ(errorOf([&] { Json::parse(deep); }), "line 1: JSON is nested deeper than 200 levels");
  const Json pruned = Json::parse(deep, Json::TooDeep::ReadAsNull);
  EXPECT_EQ(pruned["name"].text(), "kept");
  EXPECT_EQ(pruned["deep"].dump(), std::string(199, '[') + "null" + std::string(199, ']'));
}

}  // namespace
}  // namespace ccmigrate
