#include "config/kubeconfig.h"

#include <random>

#include <gmock/gmock.h>

#include "controller/base/error.h"
#include "controller/base/file.h"
#include "controller/base/yaml.h"
#include "tests/support/scratch.h"

namespace ccmigrate::config {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pair;
using ::testing::ThrowsMessage;

std::string kubeconfig(std::string_view cluster, std::string_view user) {
  return fmt::format(R"(current-context: x
contexts:
- {{name: x, context: {{cluster: c, user: u, namespace: team}}}}
clusters:
- {{name: c, cluster: {{{}}}}}
users:
- {{name: u, user: {{{}}}}}
)",
                     cluster, user);
}

ClusterAccess load(std::string text) {
  return selectContext({KubeconfigFile::parse("/home/kube/config", std::move(text))}, {});
}

// Sets variables for the length of a test.
class Environment {
 public:
  Environment(std::initializer_list<std::pair<const char*, std::string>> variables) {
    for (const auto& [name, value] : variables) {
      before_.emplace_back(name, environmentVariable(name));
      setenv(name, value.c_str(), 1);
    }
  }
  ~Environment() {
    for (const auto& [name, value] : before_) setenv(name, value.c_str(), 1);
  }

 private:
  std::vector<std::pair<const char*, std::string>> before_;
};

TEST(Kubeconfig, ReadsAContext) {
  const ClusterAccess access = load(kubeconfig(
      "server: 'https://API.example:6443/k8s/', certificate-authority: pki/ca.crt, "
      "tls-server-name: inner, proxy-url: 'socks5://p'",
      "client-certificate: /abs.crt, client-key-data: a2V5, tokenFile: token, token: spare, "
      "as: ann, as-groups: [ops], as-user-extra: {a/b: [c]}"));
  EXPECT_EQ(access.server.origin() + access.server.target, "https://api.example:6443/k8s");
  EXPECT_EQ(access.ns, "team");
  EXPECT_EQ(access.tlsServerName, "inner");
  EXPECT_EQ(access.proxyUrl, "socks5://p");
  EXPECT_EQ(access.ca.file, "/home/kube/pki/ca.crt");
  EXPECT_EQ(access.user.certificate.file, "/abs.crt");
  EXPECT_EQ(access.user.key.read(), "key");
  EXPECT_EQ(access.user.token.file, "/home/kube/token");
  EXPECT_EQ(access.user.token.read(), "spare");
  EXPECT_THAT(access.user.impersonation,
              ElementsAre(Pair("Impersonate-User", "ann"), Pair("Impersonate-Group", "ops"),
                          Pair("Impersonate-Extra-a%2Fb", "c")));
  EXPECT_EQ(load(kubeconfig("server: 'host:6443'", "")).server.origin(), "https://host:6443");
}

TEST(Kubeconfig, FindsAPluginBesideTheFileOnlyWhenItsNameHasASlash) {
  const auto pluginFor = [](std::string_view command) {
    const auto user = fmt::format(
        "exec: {{apiVersion: client.authentication.k8s.io/v1beta1, command: {}}}", command);
    return load(kubeconfig("server: h", user)).user.exec.value();
  };
  EXPECT_EQ(pluginFor("aws").command, "aws");
  EXPECT_EQ(pluginFor("bin/aws").command, "/home/kube/bin/aws");
  EXPECT_EQ(pluginFor("aws").interactiveMode, "IfAvailable");
}

TEST(Kubeconfig, NamesWhatIsWrongAndNoSecret) {
  const std::string v1 = "exec: {apiVersion: client.authentication.k8s.io/v1, command: a";
  for (const auto& [text, cause] : StringMap{
           {"", "no current-context"},
           {"s3cret", "not a kubeconfig"},
           {"kind: Secret", "not a kubeconfig"},
           {"clusters: {a: b}", "must be a list"},
           {"users: [s3cret", "config:"},
           {"current-context: prod\ncontexts: [{name: dev}]",
            "no context \"prod\"; the contexts are: dev"},
           {"current-context: a\ncontexts: [{name: a}, {name: a, context: {}}]", "defined twice"},
           {kubeconfig("", ""), "no server"},
           {kubeconfig("server: 'ftp://ann:s3cret@h'", ""), "not https or http"},
           {kubeconfig("server: 'https://h:99999'", ""), "port"},
           {kubeconfig("server: h, proxy-url: 'ftp://ann:s3cret@p'", ""), "proxy-url"},
           {kubeconfig("server: h, certificate-authority: a, certificate-authority-data: YQ==", ""),
            "both set"},
           {kubeconfig("server: h, certificate-authority: a, insecure-skip-tls-verify: true", ""),
            "both set"},
           {kubeconfig("server: h, insecure-skip-tls-verify: 'false'", ""), "true or false"},
           {kubeconfig("server: h", "client-key-data: s3cret!"), "not base64"},
           {kubeconfig("server: h", "client-certificate: a"), "no client-key"},
           {kubeconfig("server: h", "token: 123456"), "in quotes"},
           {kubeconfig("server: h", "token: s3cret, username: ann"), "both set"},
           {kubeconfig("server: h", "auth-provider: {name: gcp}"), "exec plugin"},
           {kubeconfig("server: h", v1 + "}"), "interactiveMode"},
           {kubeconfig("server: h", v1 + ", args: [1]}"), "args must be strings"},
           {kubeconfig("server: h", v1 + ", args: s3cret}"), "args must be a list"},
           {kubeconfig("server: h", v1 + ", interactiveMode: Never, env: {A: s3cret}}"),
            "env must be a list"},
           {kubeconfig("server: h", "as: ann, as-groups: ops"), "as-groups must be a list"},
           {kubeconfig("server: h", "as: ann, as-user-extra: {scopes: view}"),
            "scopes must be a list"},
           {kubeconfig("server: h", "exec: {command: a}"), "apiVersion"}}) {
    EXPECT_THAT([&text = text] { load(text); },
                ThrowsMessage<Error>(AllOf(HasSubstr("/home/kube/config"), HasSubstr(cause),
                                           Not(HasSubstr("s3cret")))))
        << text;
  }
}

TEST(Kubeconfig, IsTheSameHoweverItWasSaved) {
  const std::string clean = kubeconfig("server: h, certificate-authority-data: YWJj", "token: t");
  std::string windows = "\xEF\xBB\xBF";
  std::string utf16 = "\xFF\xFE";
  for (const char c : clean) {
    windows += c == '\n' ? "\r\n" : std::string(1, c);
    utf16 += std::string{c, '\0'};
  }
  const std::string json = parseDocuments(clean, "")[0].root.pretty();
  for (const auto& text : {windows, utf16, json, "---\n# mine\n" + clean + "...\n"}) {
    EXPECT_TRUE(load(text) == load(clean)) << text;
  }
}

TEST(Kubeconfig, AnyDamageGivesAnAccessOrAnError) {
  const std::string clean = kubeconfig(
      "server: 'https://[::1]:6443', certificate-authority-data: YWJj, proxy-url: 'a:b@c:1'",
      "exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: a, env: [{name: A, value: "
      "b}]}");
  int accepted = 0;
  for (unsigned seed = 0; seed < 1500; ++seed) {
    std::mt19937 random(seed);
    std::string text = clean;
    text.replace(random() % text.size(), random() % 6, random() % 2,
                 "{}[]:,'@%\n 1"[random() % 12]);
    try {
      EXPECT_FALSE(load(text).server.address.host.empty()) << seed;
      ++accepted;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr("/home/kube/config")) << seed;
    }
  }
  EXPECT_GT(accepted, 0);
}

TEST(Kubeconfig, OfMergedFilesTheFirstToDefineAThingWinsItWhole) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    std::vector<KubeconfigFile> files;
    StringMap first;
    for (int i = 0; i < 4; ++i) {
      const std::string mark = fmt::format("f{}", i);
      const std::string cluster = "server: " + mark + (i == 3 ? ", tls-server-name: last" : "");
      Json root = parseDocuments(kubeconfig(cluster, "tokenFile: t"), "")[0].root;
      for (const char* part : {"clusters", "users", "contexts", "current-context"}) {
        if (i < 3 && random() % 2 == 0) {
          root.erase(part);
        } else {
          first.emplace(part, mark);
        }
      }
      files.push_back({mark + "/config", root});
    }
    const ClusterAccess access = selectContext(files, {});
    EXPECT_EQ(access.server.address.host, first["clusters"]) << seed;
    EXPECT_EQ(access.tlsServerName.empty(), first["clusters"] != "f3") << seed;
    EXPECT_EQ(access.user.token.file, first["users"] + "/t") << seed;
  }
}

TEST(Kubeconfig, IsLookedForWhereKubectlLooks) {
  const testing::Scratch scratch;
  const std::string flag = scratch.write("flag", kubeconfig("server: flag", ""));
  const std::string listed = scratch.write("listed", kubeconfig("server: listed", ""));
  const std::string missing = scratch.path("missing");
  const auto found = [](const std::string& path, const std::string& list) {
    const Environment environment{{"KUBECONFIG", list}};
    return findCluster(path, {}).server.address.host;
  };
  const Environment home{{"HOME", scratch.folder()}, {"KUBERNETES_SERVICE_HOST", ""}};

  EXPECT_THAT([&] { found("", ""); }, ThrowsMessage<Error>(HasSubstr("--kubeconfig")));
  scratch.write(".kube/config", kubeconfig("server: home", ""));
  EXPECT_EQ(found("", ""), "home");
  EXPECT_EQ(found("", join({missing, "", scratch.write("empty", ""), listed, flag}, ":")),
            "listed");
  EXPECT_EQ(found(flag, listed), "flag");
  EXPECT_THROW(found(missing, listed), Error);
  EXPECT_THROW(found("", missing), Error);
  EXPECT_THROW(found("", listed + ":" + scratch.write("broken", "[")), Error);
  EXPECT_THAT([&] { found("/dev/zero", ""); }, ThrowsMessage<Error>(HasSubstr("limit")));
}

TEST(Kubeconfig, APodUsesItsServiceAccount) {
  const testing::Scratch scratch;
  scratch.write("namespace", "ops\n");
  const Environment pod{{"KUBERNETES_SERVICE_HOST", "fd00::1"},
                        {"KUBERNETES_SERVICE_PORT", "443"},
                        {"CCMIGRATE_API_HOSTS", "fd00::7, api-int.example"}};
  const ClusterAccess access = serviceAccountAccess(scratch.folder());
  EXPECT_EQ(access.server.origin(), "https://[fd00::1]");
  EXPECT_THAT(access.shortcuts,
              ElementsAre(HostPort{"fd00::7", 6443}, HostPort{"api-int.example", 6443}));
  EXPECT_EQ(access.tlsServerName, "kubernetes.default.svc");
  EXPECT_EQ(access.user.token.file, scratch.path("token"));
  EXPECT_EQ(access.ca.file, scratch.path("ca.crt"));
  EXPECT_EQ(access.ns, "ops");
}

}  // namespace
}  // namespace ccmigrate::config
