#include "tests/bench/fleet.h"

#include "controller/api/machine.h"
#include "controller/api/node.h"
#include "controller/base/clock.h"
#include "controller/base/file.h"
#include "controller/cli/install/installation.h"
#include "tests/support/operator_account.h"

namespace ccmigrate::testing::bench {
namespace {

// The simulated OpenShift numbers its own hosts below this.
constexpr int kFirstHostNumber = 100;

// Leaves out the approvals, so that they cost the server no more than the floor's.
constexpr const char* kAuditPolicy = R"(
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [ResponseStarted, ResponseComplete]
rules:
  - level: None
    resources: [{group: certificates.k8s.io, resources: [certificatesigningrequests/approval]}]
  - level: Metadata
    users: [)";

ControlPlaneOptions planeFor(const Shape& shape, const Scratch& scratch) {
  const std::string policy = fmt::format("{}'{}']\n", kAuditPolicy, kOperatorUser);
  ControlPlaneOptions options{
      .apiServerFlags = {"--audit-policy-file=" + scratch.write("audit.yaml", policy),
                         "--audit-log-path=" + scratch.write("audit.log", "")}};
  if (shape.onOpenShift()) options.crds = openShiftCrds();
  if (shape.owners == "cluster-api") options.crds = clusterApiCrds();
  return options;
}

// The list of images is most of a real Node's bytes.
Json realisticNode(const Host& host) {
  Json node = nodeObject(host);
  JsonRef images = node.child("status").child("images");
  for (int i = 0; i < 50; ++i) {
    const Strings names{fmt::format("registry.example/release/component@sha256:{:064x}", i)};
    images.push(Json::object({{"names", names}, {"sizeBytes", 400'000'000 + i}}));
  }
  return node;
}

std::string statusPatch(JsonView status) { return Json::object({{"status", status}}).dump(); }

}  // namespace

Task<std::string> send(http::Transport& transport, std::string method, std::string target,
                       std::string body) {
  http::Request request{
      .method = method, .target = target, .body = std::move(body), .timeout = 2min};
  if (method == "PATCH") request.contentType = "application/merge-patch+json";
  http::Response response = co_await transport.send(std::move(request));
  if (!response.ok()) throw Error("{} {}: {}", method, target, shorten(response.body, 500));
  co_return std::move(response.body);
}

Task<void> tell(http::Transport& transport, std::string method, std::string target,
                std::string body) {
  co_await send(transport, std::move(method), std::move(target), std::move(body));
}

Fleet::Fleet(Shape shape) : shape_(std::move(shape)), plane_(planeFor(shape_, scratch_)) {
  plane_.admin().ensureNamespace(kMachineNamespace);
  if (shape_.onOpenShift()) installOpenShift();
  if (shape_.owners == "inventory") {
    command_.environment["CCMIGRATE_CONFIG"] = scratch_.write("settings.json", inventory());
  }
  connectOperator();
}

void Fleet::installOpenShift() {
  // A node that is released stays in its reboot, so a migration stays in its first batch.
  const ClusterShape cluster{
      .pools = {{"master", 1}, {"worker", 1}}, .interfaces = 3, .reboot = 24h, .handover = 0s};
  const auto asKubelet = [this](const std::string& node, const std::string& collection,
                                const Json& object) {
    plane_.as(nodeUser(node))->create(collection, object);
  };
  openShift_.emplace(cluster, plane_.admin(), asKubelet, routes_);
  openShift_->install(router_.ca(), std::chrono::system_clock::now());
}

void Fleet::tickOpenShift() {
  if (openShift_) openShift_->tick(std::chrono::system_clock::now());
}

void Fleet::connectOperator() {
  operator_ = {installOperatorAccount(plane_), command_.environment};
  config::ClusterAccess access = access_;
  const auto proxies = std::make_shared<http::ProxyRouter>();
  if (shape_.proxy) {
    const Squid& squid = squid_.emplace(plane_.port());
    const std::string token = plane_.serviceAccountToken(install::kNamespace, install::kName);
    access = config::findCluster(
        plane_.kubeconfigWith(Json::object({{"token", ControlPlane::kAdminToken}}),
                              Json::object({{"proxy-url", squid.tlsUrl()}})),
        "");
    proxies->setSettings({.caFile = squid.caFile()});
    operator_.kubeconfig = plane_.kubeconfigWith(Json::object({{"token", token}}),
                                                 Json::object({{"proxy-url", squid.tlsUrl()}}));
    operator_.environment["SSL_CERT_FILE"] = squid.caFile();
  }
  floor_.emplace(std::move(access), proxies);
}

Host Fleet::host(size_t number) const {
  Host host =
      numberedHost(fmt::format("node-{}", number), kFirstHostNumber + static_cast<int>(number), 3);
  if (openShift_) {
    host.labels = openShift_->host("worker-0").labels;
    host.annotations = openShift_->host("worker-0").annotations;
  }
  host.annotations["alpha.kubernetes.io/provided-node-ip"] = host.addresses.front().second;
  for (int network = 0; shape_.dualStack && network < 3; ++network) {
    host.addresses.emplace_back("InternalIP",
                                fmt::format("2001:db8:{}::{:x}", network, number + 1));
  }
  return host;
}

const api::Resource& Fleet::machines() const {
  return shape_.owners == "cluster-api" ? api::kClusterApiMachines : api::kOpenShiftMachines;
}

std::string Fleet::inventory() const {
  Json settings = Json::object();
  JsonRef hosts = settings.child("approval").child("inventory");
  for (int number = 0; number < shape_.nodes; ++number) {
    const Host each = host(number);
    JsonRef addresses = hosts.addMember(each.name);
    for (const auto& [type, address] : each.addresses) addresses.push(address);
  }
  return settings.pretty();
}

Task<void> Fleet::populate() {
  Task<void> hosts = forEachIndex(shape_.nodes, kAtOnce, std::bind_front(&Fleet::addHost, this));
  co_await std::move(hosts);
  if (shape_.flood > 0) co_await addFlood();
  tickOpenShift();
}

Task<void> Fleet::addHost(size_t number) {
  const Host added = host(number);
  co_await send(admin_, "POST", api::kNodes.path(), realisticNode(added).dump());
  if (shape_.owners == "inventory") co_return;
  const Json machine =
      shape_.owners == "cluster-api"
          ? clusterApiMachineObject(added, added.name, "v1beta2", kMachineNamespace)
          : machineObject(added, added.name);
  co_await send(admin_, "POST", machines().path(kMachineNamespace), machine.dump());
  co_await send(admin_, "PATCH", machines().path(kMachineNamespace, added.name) + "/status",
                statusPatch(machine["status"]));
}

Task<void> Fleet::addFlood() {
  const Host noisy = host(shape_.nodes);
  const auto kubelet = connectAs(noisy);
  const auto file = [&](size_t i) {
    return tell(*kubelet, "POST", api::kCsrs.path(), csrOf(noisy, fmt::format("flood-{}", i)));
  };
  co_await forEachIndex(shape_.flood, kAtOnce, file);
}

Task<void> Fleet::updateMachine(Host host) {
  const std::string patch = statusPatch(Json::object({{"addresses", addressList(host.addresses)}}));
  return tell(admin_, "PATCH", machines().path(kMachineNamespace, host.name) + "/status", patch);
}

Task<void> Fleet::reportStatusOf(size_t number) {
  // The server drops a write that changes nothing, and a heartbeat has only whole seconds.
  Json ready = conditions({{"Ready", true}});
  ready.item(0).set("lastHeartbeatTime", formatTime(WallTime(1s * ++heartbeats_)));
  return tell(admin_, "PATCH", api::kNodes.path({}, host(number).name) + "/status",
              statusPatch(Json::object({{"conditions", ready}})));
}

Task<void> Fleet::reportStatus() {
  if (shape_.statusEvery == 0s) co_await forever();
  SystemClock clock;
  for (size_t number = 0;; number = (number + 1) % shape_.nodes) {
    const Instant next = clock.now() + shape_.statusEvery / shape_.nodes;
    co_await reportStatusOf(number);
    co_await clock.sleep(next - clock.now());
  }
}

std::unique_ptr<kube::ApiTransport> Fleet::connectAs(const Host& host) const {
  config::ClusterAccess access = access_;
  access.user.impersonation = {{"Impersonate-User", nodeUser(host.name).name},
                               {"Impersonate-Group", "system:nodes"}};
  return std::make_unique<kube::ApiTransport>(std::move(access));
}

std::string Fleet::csrOf(const Host& host, const std::string& name) {
  return csrObject(name, certificateRequest(servingSubject(host))).dump();
}

std::unique_ptr<Operator> Fleet::startOperator(const Strings& flags) const {
  return operator_.startOperator(flags);
}

Strings Fleet::operatorRequests() const {
  const std::string log = readFile(scratch_.path("audit.log"), size_t{1} << 30);
  Strings requests;
  auto lines = split(log, '\n');
  // What follows the last newline is still being written.
  if (!lines.empty()) lines.pop_back();
  for (const std::string_view line : lines) {
    const Json entry = Json::parse(std::string(line));
    const JsonView object = entry["objectRef"];
    requests.push_back(fmt::format("{} {}{}{}", entry["verb"].text(), object["resource"].text(),
                                   object["subresource"].exists() ? "/" : "",
                                   object["subresource"].text()));
  }
  return requests;
}

}  // namespace ccmigrate::testing::bench
