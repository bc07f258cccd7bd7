#include <gmock/gmock.h>

#include "controller/kube/api_transport.h"
#include "tests/support/eventually.h"
#include "tests/support/scratch.h"
#include "tests/unit/http/fake_server.h"

namespace ccmigrate::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

http::Response getApi(kube::ApiTransport& transport) {
  return await(transport.send({.target = "/api", .timeout = kPatience}));
}

class Credentials : public ::testing::Test {
 protected:
  // Its plugin is `script`, run by sh in the scratch folder.
  [[nodiscard]] config::ClusterAccess withPlugin(const std::string& url,
                                                 const std::string& script) const {
    auto access = accessTo(url);
    access.user.exec = {.apiVersion = "client.authentication.k8s.io/v1",
                        .command = "sh",
                        .args = {"-c", "cd \"$FOLDER\"; " + script},
                        .environment = {{"FOLDER", scratch.folder()}},
                        .interactiveMode = "Never",
                        .provideClusterInfo = true};
    return access;
  }

  void pluginAnswers(const Json& status) const {
    scratch.write("answer", Json::object({{"apiVersion", "client.authentication.k8s.io/v1"},
                                          {"kind", "ExecCredential"},
                                          {"status", status}})
                                .dump());
  }

  Scratch scratch;
  FakeServer echo{echoAuthorization};
  FakeServer picky{[](Peer& peer) {
    peer.acceptTls(testIdentity());
    while (true) peer.reply(peer.readRequest().fields["authorization"] == "Bearer new" ? 200 : 401);
  }};
};

TEST_F(Credentials, FollowATokenFileAndKeepTheLastGoodValue) {
  auto access = accessTo(echo.url());
  access.user.token.file = scratch.write("token", "old\n");
  kube::ApiTransport transport(access);
  EXPECT_EQ(getApi(transport).body, "Bearer old");

  scratch.write("token", "new\r\n");
  EXPECT_TRUE(eventually([&] { return getApi(transport).body == "Bearer new"; }));
  scratch.write("token", "");
  EXPECT_TRUE(consistently([&] { return getApi(transport).body == "Bearer new"; }, 1200ms));
}

TEST_F(Credentials, AreReadAgainAtOnceAfterA401) {
  auto access = accessTo(picky.url());
  access.user.token.file = scratch.write("token", "old");
  kube::ApiTransport transport(access);
  EXPECT_EQ(getApi(transport).status, 401);
  scratch.write("token", "new");
  EXPECT_EQ(getApi(transport).status, 200);
}

TEST_F(Credentials, FollowACaFileAndRetireTheOldConnections) {
  auto access = accessTo(echo.url());
  access.ca = {.file = scratch.write("ca.crt", testCa().certificate())};
  kube::ApiTransport transport(access);
  EXPECT_EQ(getApi(transport).status, 200);

  scratch.write("ca.crt", Authority("other").certificate());
  EXPECT_TRUE(eventually([&] {
    try {
      return !getApi(transport).ok();
    } catch (const http::TransportError& error) {
      return std::string_view(error.what()).find("unknown authority") != std::string_view::npos;
    }
  }));
  scratch.write("ca.crt", Authority("other").certificate() + testCa().certificate());
  EXPECT_TRUE(eventually([&] { return getApi(transport).ok(); }));
}

TEST_F(Credentials, FollowTheKubeconfigButStayWithTheirContextAndServer) {
  const auto write = [&](const std::string& url, const char* current, const char* token) {
    return scratch.write("config",
                         fmt::format(R"(
current-context: {}
clusters: [{{name: c, cluster: {{server: "{}", certificate-authority-data: {}}}}}]
users: [{{name: a, user: {{token: {}}}}}, {{name: b, user: {{token: other}}}}]
contexts: [{{name: a, context: {{cluster: c, user: a}}}}, {{name: b, context: {{cluster: c, user: b}}}}]
)",
                                     current, url, encodeBase64(testCa().certificate()), token));
  };
  kube::ApiTransport transport(config::findCluster(write(echo.url(), "a", "old"), ""));

  write(echo.url(), "b", "new");
  EXPECT_TRUE(eventually([&] { return getApi(transport).body == "Bearer new"; }));
  write(picky.url(), "a", "elsewhere");
  EXPECT_TRUE(consistently([&] { return getApi(transport).body == "Bearer new"; }, 1200ms));
  EXPECT_EQ(picky.connections(), 0);
}

TEST_F(Credentials, ThatCannotWorkAreRefusedAtOnce) {
  const KeyPair pair = testCa().issue({.commonName = "ann"});
  for (const auto& [user, cause] : std::vector<std::pair<config::User, std::string>>{
           {{.certificate = {.data = pair.certificate}, .key = {.data = newKey()}}, "together"},
           {{.certificate = {.data = "text"}, .key = {.data = pair.key}}, "not in PEM form"},
           {{.certificate = {.data = pair.certificate}, .key = {.data = "s3cret"}}, "private key"},
           {{.token = {.file = scratch.path("missing")}}, "missing"},
           {{.token = {.data = "s3cret\nX: y"}}, "line break"}}) {
    auto access = accessTo(echo.url());
    access.user = user;
    EXPECT_THAT([&] { kube::ApiTransport{access}; },
                ThrowsMessage<Error>(AllOf(HasSubstr(cause), Not(HasSubstr("s3cret")))));
  }
}

Task<void> getInto(kube::ApiTransport& transport, Strings& bodies) {
  http::Request request{.target = "/api", .timeout = kPatience};
  const http::Response response = co_await transport.send(std::move(request));
  bodies.push_back(response.body);
}

TEST_F(Credentials, APluginRunsOnceForManyRequestsAndIsToldOfTheCluster) {
  pluginAnswers(Json::object({{"token", "issued"}}));
  kube::ApiTransport transport(
      withPlugin(echo.url(), "printf '%s' \"$KUBERNETES_EXEC_INFO\" >> told; cat answer"));
  Strings bodies;
  runToCompletion(forEachIndex(3, 3, [&](size_t) { return getInto(transport, bodies); }));
  getApi(transport);

  EXPECT_THAT(bodies, ElementsAre("Bearer issued", "Bearer issued", "Bearer issued"));
  const Json told = Json::parse(scratch.read("told"));
  EXPECT_EQ(told["spec"]["cluster"]["server"].text(), echo.url());
  EXPECT_EQ(told["spec"]["interactive"].boolean(), false);
}

TEST_F(Credentials, APluginRunsAgainOnExpiryAndAfterA401) {
  pluginAnswers(
      Json::object({{"token", "first"}, {"expirationTimestamp", "2001-01-01T00:00:00Z"}}));
  kube::ApiTransport expiring(withPlugin(echo.url(), "cat answer"));
  EXPECT_EQ(getApi(expiring).body, "Bearer first");
  pluginAnswers(Json::object({{"token", "second"}}));
  EXPECT_EQ(getApi(expiring).body, "Bearer second");

  kube::ApiTransport refused(withPlugin(picky.url(), "cat answer"));
  EXPECT_EQ(getApi(refused).status, 401);
  pluginAnswers(Json::object({{"token", "new"}}));
  EXPECT_EQ(getApi(refused).status, 200);
}

TEST_F(Credentials, APluginsAnswerIsKeptWhenItsExpiryMeansNever) {
  for (const char* never : {"0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"}) {
    pluginAnswers(Json::object({{"token", "first"}, {"expirationTimestamp", never}}));
    kube::ApiTransport transport(withPlugin(echo.url(), "cat answer"));
    EXPECT_EQ(getApi(transport).body, "Bearer first");
    pluginAnswers(Json::object({{"token", "second"}}));
    EXPECT_EQ(getApi(transport).body, "Bearer first") << never;
  }
}

TEST_F(Credentials, APluginsCertificateIsPresented) {
  const Authority clients("clients");
  const FakeServer server([&](Peer& peer) {
    peer.acceptTls(testIdentity(), clients.certificate());
    peer.readRequest();
    peer.reply(200);
  });
  const auto answerWith = [&](const KeyPair& pair) {
    pluginAnswers(Json::object({{"clientCertificateData", pair.certificate},
                                {"clientKeyData", pair.key},
                                {"expirationTimestamp", "2001-01-01T00:00:00Z"}}));
  };
  kube::ApiTransport transport(withPlugin(server.url(), "cat answer"));
  answerWith(testCa().issue({.commonName = "stranger"}));
  EXPECT_THROW(getApi(transport), http::TransportError);
  answerWith(clients.issue({.commonName = "ann"}));
  EXPECT_EQ(getApi(transport).status, 200);
}

TEST_F(Credentials, APluginsFailureIsNamedWithoutItsOutput) {
  pluginAnswers(Json::object({{"clientKeyData", "s3cret"}}));
  for (const auto& [script, cause] : std::vector<std::pair<std::string, std::string>>{
           {"echo s3cret; exit 3", "status 3"},
           {"echo s3cret", "not JSON"},
           {R"(echo '{"kind": "ExecCredential", "apiVersion": "s3cret"}')",
            "not an ExecCredential"},
           {"cat answer", "neither a token nor both"},
           {"exec yes s3cret", "more than 1 MiB"}}) {
    kube::ApiTransport transport(withPlugin(echo.url(), script));
    EXPECT_THAT([&] { getApi(transport); }, ThrowsMessage<http::TransportError>(
                                                AllOf(HasSubstr(cause), Not(HasSubstr("s3cret")))));
  }
  auto access = withPlugin(echo.url(), "");
  access.user.exec->command = scratch.path("absent");
  access.user.exec->installHint = "install it from the portal";
  kube::ApiTransport transport(access);
  EXPECT_THAT([&] { getApi(transport); }, ThrowsMessage<Error>(HasSubstr("from the portal")));
}

TEST_F(Credentials, AHungPluginBlocksNothingAndCanBeAbandoned) {
  kube::ApiTransport hung(
      withPlugin(echo.url(), "[ -f answer ] && exec cat answer; exec sleep 600"));
  kube::ApiTransport other(accessTo(echo.url()));
  Strings bodies;
  EXPECT_FALSE(await(race(getInto(hung, bodies), getInto(other, bodies))));
  pluginAnswers(Json::object({{"token", "late"}}));
  EXPECT_EQ(getApi(hung).body, "Bearer late");
}

}  // namespace
}  // namespace ccmigrate::testing
