#include "tests/support/control_plane.h"

#include <atomic>
#include <csignal>

#include "controller/base/random.h"
#include "tests/support/loopback.h"
#include "tests/support/objects.h"
#include "tests/support/operator_account.h"
#include "tests/support/wipe.h"

namespace ccmigrate::testing {
namespace {

constexpr api::Resource kBindings{"rbac.authorization.k8s.io", "v1", "clusterrolebindings",
                                  "ClusterRoleBinding"};
constexpr api::Resource kRoles{"rbac.authorization.k8s.io", "v1", "clusterroles", "ClusterRole"};
constexpr api::Resource kAccounts{"", "v1", "serviceaccounts", "ServiceAccount"};
constexpr api::Resource kSecrets{"", "v1", "secrets", "Secret"};
constexpr Duration kStartLimit = 5min;

// Trades memory for the CPU time that Go would spend collecting garbage as it starts.
std::unique_ptr<Process> startGoServer(Strings arguments) {
  return std::make_unique<Process>(Launch{std::move(arguments), {{"GOGC", "300"}}});
}

void awaitServer(Process& server, std::string_view name, const std::function<bool()>& ready) {
  if (eventually([&] { return !server.running() || ready(); }, kStartLimit) && server.running()) {
    return;
  }
  const std::string log = server.log();
  throw Error("{} did not start:\n{}", name, log.substr(log.size() - std::min(log.size(), 3000UL)));
}

void bindRole(Api& api, const std::string& kind, const std::string& name, const std::string& role) {
  const Json fields =
      Json::object({{"subjects", Json::array({Json::object({{"kind", kind}, {"name", name}})})},
                    {"roleRef", Json::object({{"kind", kRoles.kind}, {"name", role}})}});
  api.ensure(kBindings.path(), objectOf(kBindings, {}, fmt::format("{}:{}", name, role), fields));
}

// The authorizer learns of a binding through a watch, a moment after it is stored.
bool mayUseRole(Api& api, const std::string& user, const std::string& role) {
  const Json definition = api.get(kRoles.path({}, role));
  const JsonView rule = definition["rules"].at(0);
  if (!rule["resources"].exists()) return true;
  Json review = Json::object();
  review.child("spec").set("user", user);
  review.child("spec").set("resourceAttributes",
                           Json::object({{"group", rule["apiGroups"].at(0)},
                                         {"resource", rule["resources"].at(0)},
                                         {"name", rule["resourceNames"].at(0)},
                                         {"verb", rule["verbs"].at(0)}}));
  const Json answer = api.create("/apis/authorization.k8s.io/v1/subjectaccessreviews", review);
  return answer["status"]["allowed"].boolean().value_or(false);
}

// Lets admin() stay one object while the server behind it is replaced.
class Reconnecting final : public Api {
 public:
  Reply call(Call call) override { return current_.load()->call(std::move(call)); }
  void use(std::unique_ptr<Api> api) { current_ = std::shared_ptr<Api>(std::move(api)); }

 private:
  std::atomic<std::shared_ptr<Api>> current_;
};

}  // namespace

User nodeUser(const std::string& nodeName) { return {"system:node:" + nodeName, {"system:nodes"}}; }

User openShiftBootstrapper() {
  return {"system:serviceaccount:openshift-machine-config-operator:node-bootstrapper",
          {"system:serviceaccounts", "system:serviceaccounts:openshift-machine-config-operator"}};
}

struct ControlPlane::Parts {
  Scratch scratch;
  Authority serverCa{"server-ca"};
  Authority clientCa{"client-ca"};
  int port = freePort();
  int etcdPort = freePort();
  Strings apiServerFlags;
  Strings controllers;
  std::atomic<int> kubeconfigCount = 0;
  std::unique_ptr<Process> etcd;
  std::unique_ptr<Process> apiServer;
  std::unique_ptr<Process> controllerManager;
  Reconnecting admin;

  [[nodiscard]] std::string etcdUrl() const { return fmt::format("http://127.0.0.1:{}", etcdPort); }

  void writeCredentials() const {
    scratch.write("client-ca.crt", clientCa.certificate());
    scratch.write("client-ca.key", clientCa.key());
    scratch.write("accounts.key", newKey());
    scratch.write("tokens.csv", fmt::format("{},admin,1,system:masters\n"
                                            "{},oauth-admin,2,system:masters\n",
                                            kAdminToken, kOAuthToken));
  }

  void startEtcd() {
    const std::string peerUrl = fmt::format("http://127.0.0.1:{}", freePort());
    etcd = startGoServer({"etcd", "--logger=zap", "--log-level=warn",
                          "--data-dir=" + scratch.path("etcd"), "--listen-client-urls=" + etcdUrl(),
                          "--advertise-client-urls=" + etcdUrl(), "--listen-peer-urls=" + peerUrl,
                          "--initial-advertise-peer-urls=" + peerUrl,
                          "--initial-cluster=default=" + peerUrl});
    awaitServer(*etcd, "etcd", [this] { return listening(etcdPort); });
  }

  [[nodiscard]] Strings apiServerCommand() const {
    const KeyPair serving = serverCa.issueForLoopback();
    Strings command{
        "kube-apiserver",
        "--etcd-servers=" + etcdUrl(),
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        fmt::format("--secure-port={}", port),
        "--endpoint-reconciler-type=none",
        "--service-cluster-ip-range=192.0.2.0/24",
        "--tls-cert-file=" + scratch.write("server.crt", serving.certificate),
        "--tls-private-key-file=" + scratch.write("server.key", serving.key),
        "--client-ca-file=" + scratch.path("client-ca.crt"),
        "--token-auth-file=" + scratch.path("tokens.csv"),
        "--enable-bootstrap-token-auth",
        "--service-account-issuer=https://kubernetes.default.svc",
        "--service-account-key-file=" + scratch.path("accounts.key"),
        "--service-account-signing-key-file=" + scratch.path("accounts.key"),
        "--authorization-mode=Node,RBAC",
        "--allow-privileged",
        "--enable-admission-plugins=NodeRestriction",
        // Each of these waits for a controller that does not run here.
        "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
        "--disable-admission-plugins=StorageObjectInUseProtection",
    };
    command.insert(command.end(), apiServerFlags.begin(), apiServerFlags.end());
    return command;
  }
};

ControlPlane::ControlPlane(const ControlPlaneOptions& options) : parts_(std::make_unique<Parts>()) {
  parts_->apiServerFlags = options.apiServerFlags;
  parts_->writeCredentials();
  parts_->startEtcd();
  startApiServer();
  admin().ensureNamespace("default");
  bindRole(admin(), "Group", "system:authenticated", "system:node-bootstrapper");
  grant("ccmigrate", "cluster-admin");
  installCrds(admin(), options.crds);
  if (!options.controllers.empty()) startControllerManager(options.controllers);
}

ControlPlane::~ControlPlane() = default;

ControlPlane& ControlPlane::shared(const Crds& crds) {
  static ControlPlane plane;
  plane.stopControllerManager();
  plane.etcd().signal(SIGCONT);
  plane.apiServer().signal(SIGCONT);
  if (!plane.apiServer().running()) plane.startApiServer();
  wipe(plane.admin(), crds);
  installCrds(plane.admin(), crds);
  return plane;
}

Api& ControlPlane::admin() { return parts_->admin; }

std::unique_ptr<Api> ControlPlane::as(const User& user) const {
  return connect(kubeconfigFor(user));
}

std::string ControlPlane::kubeconfig() const { return kubeconfigFor({"ccmigrate"}); }

std::string ControlPlane::kubeconfigFor(const User& user) const {
  const KeyPair pair = clientCa().issue({.commonName = user.name, .organizations = user.groups});
  return kubeconfigWith(Json::object({{"client-certificate-data", encodeBase64(pair.certificate)},
                                      {"client-key-data", encodeBase64(pair.key)}}));
}

std::string ControlPlane::kubeconfigForToken(const std::string& token) const {
  return kubeconfigWith(Json::object({{"token", token}}));
}

std::string ControlPlane::kubeconfigWith(const Json& user, const Json& cluster) const {
  Json server = Json::object(
      {{"server", url()}, {"certificate-authority-data", encodeBase64(serverCa().certificate())}});
  merge(server, cluster);
  const auto only = [](std::string_view key, const Json& entry) {
    return Json::array({Json::object({{"name", "test"}, {key, entry}})});
  };
  const Json file = Json::object(
      {{"apiVersion", "v1"},
       {"kind", "Config"},
       {"clusters", only("cluster", server)},
       {"users", only("user", user)},
       {"contexts", only("context", Json::object({{"cluster", "test"}, {"user", "test"}}))},
       {"current-context", "test"}});
  return scratch().write(fmt::format("{}.kubeconfig", ++parts_->kubeconfigCount), file.pretty());
}

std::string ControlPlane::serviceAccountToken(const std::string& ns, const std::string& name) {
  admin().ensureNamespace(ns);
  admin().ensure(kAccounts.path(ns), objectOf(kAccounts, ns, name));
  const Json request = Json::parse(R"({"spec": {"expirationSeconds": 86400}})");
  return admin().create(kAccounts.path(ns, name) + "/token", request)["status"]["token"].string();
}

std::string ControlPlane::bootstrapToken() {
  SystemRandom random;
  const std::string id = fmt::format("{:06x}", random.below(1U << 24U));
  const std::string secret = fmt::format("{:016x}", random.next());
  const StringMap data{
      {"token-id", id}, {"token-secret", secret}, {"usage-bootstrap-authentication", "true"}};
  add(admin(), kSecrets, "kube-system", "bootstrap-token-" + id,
      Json::object({{"type", "bootstrap.kubernetes.io/token"}, {"stringData", data}}));

  std::string token = id + "." + secret;
  const auto holder = connect(kubeconfigForToken(token));
  if (!eventually([&] { return holder->call({.path = "/api"}).status == 200; })) {
    throw Error("the API server does not take a new bootstrap token");
  }
  return token;
}

void ControlPlane::grant(const std::string& userName, const std::string& clusterRole) {
  bindRole(admin(), "User", userName, clusterRole);
  if (!eventually([&] { return mayUseRole(admin(), userName, clusterRole); })) {
    throw Error("{} did not get the role {}", userName, clusterRole);
  }
}

Ccmigrate ControlPlane::ccmigrate() {
  const std::string administrator = kubeconfig();
  return {.kubeconfig = administrator,
          .operatorKubeconfig = [this, administrator](const std::string& chosen) {
            return chosen == administrator ? installOperatorAccount(*this) : chosen;
          }};
}

int ControlPlane::port() const { return parts_->port; }

std::string ControlPlane::url() const { return fmt::format("https://127.0.0.1:{}", port()); }

const Authority& ControlPlane::serverCa() const { return parts_->serverCa; }

const Authority& ControlPlane::clientCa() const { return parts_->clientCa; }

const Scratch& ControlPlane::scratch() const { return parts_->scratch; }

Process& ControlPlane::apiServer() { return *parts_->apiServer; }

Process& ControlPlane::etcd() { return *parts_->etcd; }

void ControlPlane::startControllerManager(const Strings& controllers) {
  if (parts_->controllerManager && parts_->controllers == controllers) return;
  stopControllerManager();
  parts_->controllers = controllers;
  parts_->controllerManager = startGoServer(
      {"kube-controller-manager", "--kubeconfig=" + kubeconfigForToken(kAdminToken),
       "--controllers=" + join(controllers, ","), "--leader-elect=false", "--secure-port=0",
       "--cluster-signing-cert-file=" + scratch().path("client-ca.crt"),
       "--cluster-signing-key-file=" + scratch().path("client-ca.key")});
  Process& manager = *parts_->controllerManager;
  awaitServer(manager, "kube-controller-manager",
              [&] { return manager.log().find("Starting") != std::string::npos; });
}

void ControlPlane::stopControllerManager() { parts_->controllerManager.reset(); }

void ControlPlane::killApiServer() { apiServer().kill(); }

void ControlPlane::startApiServer() {
  parts_->apiServer.reset();
  parts_->apiServer = startGoServer(parts_->apiServerCommand());
  parts_->admin.use(connect(kubeconfigForToken(kAdminToken)));
  awaitServer(apiServer(), "kube-apiserver",
              [this] { return admin().call({.path = "/readyz"}).status == 200; });
}

void ControlPlane::rotateServerCa() {
  parts_->serverCa = Authority("server-ca");
  startApiServer();
}

}  // namespace ccmigrate::testing
