#include "config/settings.h"

#include <gmock/gmock.h>

#include "controller/base/error.h"

namespace ccmigrate::config {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string faultIn(const std::string& text) {
  try {
    parseSettings(text, "s.yaml");
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(Settings, AnEmptyFileOrSectionGivesSafeDefaults) {
  for (const char* text : {"", "# nothing\n", "{}", "approval:\n", "approval:\n  inventory:\n"}) {
    const api::ApprovalSettings settings = parseSettings(text, "s.yaml").approval;
    EXPECT_TRUE(settings.firstJoin) << text;
    EXPECT_FALSE(settings.rejoin || settings.writeDenied) << text;
    EXPECT_EQ(settings.inventory.size() + settings.pools.size(), 0) << text;
  }
}

TEST(Settings, ReadsWhatPeopleType) {
  const std::string text =
      "\xEF\xBB\xBF"
      "approval:\r\n"
      "  writeDenied: yes\r\n"
      "  rejoin: 'True'\r\n"
      "  joinWindow: {before: 0, after: 1h30m}\r\n"
      "  sharedRanges: 203.0.113.7\r\n"
      "  inventory:\r\n"
      "    Worker-1.: [' W1.Example.Test. ', 192.0.2.7/26, '2001:0DB8::1', 192.0.2.7]\r\n";
  const api::ApprovalSettings settings = parseSettings(text, "s.yaml").approval;
  EXPECT_TRUE(settings.writeDenied && settings.rejoin);
  EXPECT_EQ(settings.joinWindowBefore, 0s);
  EXPECT_EQ(settings.joinWindowAfter, 90min);
  EXPECT_EQ(settings.sharedRanges.at(0).text(), "203.0.113.7/32");
  ASSERT_NE(settings.inventory.addressesOf("worker-1"), nullptr);
  EXPECT_THAT(*settings.inventory.addressesOf("worker-1"),
              ElementsAre("w1.example.test", "192.0.2.7", "2001:db8::1"));
}

TEST(Settings, ReadsTheFileOfOpenShiftsApprover) {
  EXPECT_FALSE(parseSettings("nodeClientCert:\n  disabled: true\n", "s").approval.firstJoin);
  EXPECT_TRUE(parseSettings(R"({"nodeClientCert": {"disabled": false}})", "s").approval.firstJoin);
}

TEST(Settings, AFaultNamesItsLineAndItsCause) {
  const std::string pool = "approval:\n  pools:\n  - name: p\n    nodePattern: w\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"\naproval: {}", R"(s.yaml:2: aproval: no such setting; did you mean "approval"?)"},
      {"approval:\n  writedenied: true",
       R"(:2: approval.writedenied: no such setting; did you mean "writeDenied"?)"},
      {"approval:\n  colour: red", "the settings here are writeDenied, firstJoin"},
      {"inventory:\n  w1: [w1]", ":1: inventory: this belongs under"},
      {"- approval", ":1: expected a mapping"},
      {"approval: {}\n---\napproval: {}", "a second document"},
      {"approval:\n  rejoin: maybe", ":2: approval.rejoin: expected true or false"},
      {"approval:\n  joinWindow:\n    after: 120",
       ":3: approval.joinWindow.after: expected a duration"},
      {"approval:\n  sharedRanges:\n  - 192.0.2.0/24\n  - 192.0.2.0/33",
       R"(:4: approval.sharedRanges[1]: "192.0.2.0/33" is no IP or range)"},
      {"approval:\n  inventory:\n    w1:\n    - 192.0.2.300", ":4: approval.inventory.w1[0]: "},
      {"approval:\n  inventory:\n    w1: ['*.test']", "neither an IP nor a DNS name"},
      {"approval:\n  inventory:\n    w1: []", "expected a list of 1 to 1000"},
      {"approval:\n  inventory:\n    w1: [a]\n    W1: [b]",
       ":4: approval.inventory.W1: this node is listed twice"},
      {pool, "approval.pools[0].ranges: a pool needs at least one range"},
      {pool + "    ranges: ['::/0']\n    dnsPattern: '('",
       ":6: approval.pools[0].dnsPattern: it is no RE2"},
      {pool + "    ranges: ['::/0']\n    maxDnsNames: -1", "expected a whole number"},
      {"approval:\n  pools:\n  - {name: p, ranges: ['::/0']}",
       ":3: approval.pools[0].nodePattern: a value is needed"},
  };
  for (const auto& [text, fault] : cases) EXPECT_THAT(faultIn(text), HasSubstr(fault)) << text;
}

}  // namespace
}  // namespace ccmigrate::config
