#include <random>

#include <gmock/gmock.h>

#include "config/settings.h"
#include "controller/base/error.h"
#include "controller/base/text.h"
#include "tests/support/scratch.h"

namespace ccmigrate::config {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

TEST(NoProxy, MatchesNamesPortsAndRanges) {
  struct Case {
    const char* list;
    const char* url;
    bool exempt;
  };
  for (const auto& [list, url, exempt] :
       std::vector<Case>{{"", "https://a.com", false},
                         {" , ,.", "https://a.com", false},
                         {"*", "https://a.com", true},
                         {"a.com", "https://a.com", true},
                         {"a.com", "https://x.y.a.com", true},
                         {"a.com", "https://beta.com", false},
                         {"a.com", "https://a.com.evil.org", false},
                         {".a.com", "https://a.com", false},
                         {".a.com", "https://x.a.com", true},
                         {"*.a.com", "https://a.com", false},
                         {"*.a.com", "https://x.a.com", true},
                         {"b.org , A.Com\r\n", "https://X.a.COM.", true},
                         {"a.com:443", "https://a.com", true},
                         {"a.com:443", "https://a.com:6443", false},
                         {"10.0.0.1", "https://10.0.0.1:6443", true},
                         {"10.0.0.1:6443", "https://10.0.0.1:6443", true},
                         {"10.0.0.1:443", "https://10.0.0.1:6443", false},
                         {"0.0.1", "https://10.0.0.1", false},
                         {"10.0.0.0/8", "https://10.200.0.1", true},
                         {"10.0.0.0/8", "https://11.0.0.1", false},
                         {"10.0.0.0/8", "https://a.com", false},
                         {"10.0.0.0/99,a.com", "https://a.com", true},
                         {"fd00::/8", "https://[fd00::1]", true},
                         {"fd00:0::1", "https://[fd00::1]", true},
                         {"[fd00::1]", "https://[fd00::1]", true},
                         {"[fd00::1]:6443", "https://[fd00::1]:6443", true},
                         {"[fd00::1]:6443", "https://[fd00::1]", false}}) {
    EXPECT_EQ(matchesNoProxy(list, Url::parse(url).address), exempt) << list << " for " << url;
  }
}

TEST(NoProxy, AgreesWithAComparisonOfLabelsAndOfNumbers) {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    const auto labels = [&] {
      Strings made(1 + random() % 3);
      for (auto& label : made) label = Strings{"a", "b", "ab"}[random() % 3];
      return made;
    };
    const Strings host = labels();
    const Strings entry = labels();
    const bool dotted = random() % 2 == 0;
    const bool under = host.size() >= entry.size() + (dotted ? 1 : 0) &&
                       std::equal(entry.rbegin(), entry.rend(), host.rbegin());
    const std::string list = fmt::format("x, {}{} ,y", dotted ? "." : "", join(entry, "."));
    EXPECT_EQ(matchesNoProxy(list, {join(host, "."), 443}), under) << seed;

    const auto ipText = [](uint64_t n) {
      return fmt::format("{}.{}.{}.{}", n >> 24, n >> 16 & 255, n >> 8 & 255, n & 255);
    };
    const uint64_t base = random();
    const uint64_t ip = base ^ (uint64_t{1} << random() % 32);
    const uint64_t bits = random() % 33;
    EXPECT_EQ(matchesNoProxy(fmt::format("{}/{}", ipText(base), bits), {ipText(ip), 443}),
              base >> (32 - bits) == ip >> (32 - bits))
        << seed;
  }
}

TEST(ProxyUrl, IsReadAsPeopleWriteIt) {
  for (const auto& [text, expected] :
       StringMap{{"proxy:3128", "http proxy:3128  "},
                 {" HTTP://Proxy/\n", "http proxy:80  "},
                 {"https://proxy", "https proxy:443  "},
                 {"socks5h://[fd00::1]", "socks5 [fd00::1]:1080  "},
                 {"ann:a://b@proxy:1", "http proxy:1 ann a://b"},
                 {"http://ann@proxy:1", "http proxy:1 ann "},
                 {"http://dom%5Cann:p%40ss%2F@proxy:1", "http proxy:1 dom\\ann p@ss/"},
                 {"http://ann:p@s/s#1?:100%@proxy:1", "http proxy:1 ann p@s/s#1?:100%"}}) {
    const Url url = parseProxyUrl(text);
    EXPECT_EQ(join({url.scheme, url.address.text(), url.user, url.password}, " "), expected);
  }
  for (const char* text :
       {"ftp://ann:s3cret@proxy", "http://ann:s3cret@", "http://ann:s3cret", "proxy:80x",
        "http://ann:s3cret@proxy:70000", "http://ann:s3cret@pro xy"}) {
    EXPECT_THAT([&] { parseProxyUrl(text); }, ThrowsMessage<Error>(Not(HasSubstr("s3cret"))))
        << text;
  }
}

TEST(ProxyUrl, AnyPasswordSurvivesAndStaysOutOfWhatIsShown) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    std::mt19937 random(seed);
    std::string password(1 + random() % 12, ' ');
    for (char& c : password) c = static_cast<char>(' ' + random() % 95);
    EXPECT_EQ(parseProxyUrl("https://ann:" + urlComponent(password) + "@proxy:1").password,
              password)
        << seed;
    EXPECT_EQ(parseProxyUrl("https://ann:" + password + "@proxy:1").origin(), "https://proxy:1")
        << seed;
  }
}

TEST(ProxyChoice, TheFirstSourceThatNamesAProxyDecides) {
  ProxySources sources{.settings = {{"settings", "", "own.test"}},
                       .environment = {"env", "env-plain", "env.test"},
                       .openShift = {"cluster", "cluster-plain", "cluster.test"}};
  const auto choose = [&](const char* url, const char* kubeconfig = "") {
    const ProxyChoice choice = chooseProxy(sources, kubeconfig, Url::parse(url));
    return fmt::format("{}={}", nameOf(choice.source), choice.url);
  };
  EXPECT_EQ(choose("https://own.test", "file"), "kubeconfig=file");
  EXPECT_EQ(choose("https://127.0.0.1", "file"), "kubeconfig=file");
  EXPECT_EQ(choose("https://env.test"), "settings=settings");
  EXPECT_EQ(choose("https://localhost"), "settings=");
  EXPECT_EQ(choose("https://[::1]"), "settings=");
  EXPECT_EQ(choose("http://a.test"), "environment=env-plain");

  sources.settings.rules.httpsProxy = "";
  EXPECT_EQ(choose("https://cluster.test"), "environment=env");
  EXPECT_EQ(choose("https://env.test"), "environment=");
  EXPECT_EQ(choose("https://own.test"), "settings=");
  sources.environment.httpsProxy = "";
  EXPECT_EQ(choose("tcp://a.test:22"), "openshift=cluster");
  EXPECT_EQ(choose("https://cluster.test"), "openshift=");
  sources.openShift = {};
  EXPECT_EQ(choose("https://a.test"), "none=");
  sources.settings.direct = true;
  EXPECT_EQ(choose("http://a.test"), "settings=");
}

TEST(ProxySettings, AreReadStrictly) {
  EXPECT_EQ(
      parseSettings("proxy: {httpsProxy: 'p:1', noProxy: [a, 'b,c'], caFile: /ca}", "f").proxy,
      (ProxySettings{{"p:1", "", "a,b,c"}, "/ca"}));
  for (const auto& [text, cause] :
       StringMap{{"proxy:\n  httpsProxy: ftp://ann:s3cret@p", "f:2: proxy.httpsProxy"},
                 {"proxy: http://ann:s3cret@p", "f:1: proxy"},
                 {"proxy: {httpsProxy: p, direct: true}", "contradicts"},
                 {"proxy: {httpsproxy: p}", "httpsProxy"}}) {
    EXPECT_THAT([&text = text] { parseSettings(text, "f"); },
                ThrowsMessage<Error>(AllOf(HasSubstr(cause), Not(HasSubstr("s3cret")))));
  }
}

TEST(ProxySettings, ARelativeCaFileIsBesideTheSettings) {
  const testing::Scratch scratch;
  EXPECT_EQ(loadSettings(scratch.write("a.yaml", "proxy: {caFile: ca.crt}")).proxy.caFile,
            scratch.path("ca.crt"));
  EXPECT_EQ(loadSettings(scratch.write("b.yaml", "proxy: {caFile: /ca}")).proxy.caFile, "/ca");
}

TEST(Url, FollowsALocation) {
  const Url from = Url::parse("https://a.test:8443/x/y?q");
  for (const auto& [location, expected] :
       StringMap{{"z", "https://a.test:8443/x/z"},
                 {"../z?a=[b]#top", "https://a.test:8443/z?a=%5Bb%5D"},
                 {"/é?to=http://b c", "https://a.test:8443/%C3%A9?to=http://b%20c"},
                 {"//b.test/", "https://b.test/"},
                 {"http://[fd00::1]:80/", "http://[fd00::1]/"}}) {
    const Url to = from.follow(location);
    EXPECT_EQ(to.origin() + to.target, expected);
  }
  EXPECT_THROW(static_cast<void>(from.follow("https://a%0d%0ab/")), Error);
}

}  // namespace
}  // namespace ccmigrate::config
