#include "tests/bench/fleet.h"

#include "controller/api/machine.h"
#include "controller/api/node.h"
#include "controller/base/clock.h"

namespace ccmigrate::testing::bench {
namespace {

constexpr size_t kSetUpAtOnce = 16;

Crds crdsFor(const Shape& shape) {
  if (shape.owners == "inventory") return {};
  return shape.owners == "cluster-api" ? clusterApiCrds() : machineApiCrds();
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

Fleet::Fleet(Shape shape)
    : shape_(std::move(shape)),
      plane_({.crds = crdsFor(shape_)}),
      program_(plane_.ccmigrate()),
      access_(config::findCluster(program_.kubeconfig, "")),
      admin_(access_) {
  plane_.admin().ensureNamespace(kMachineNamespace);
  if (shape_.owners == "inventory") {
    flags_.push_back("--config=" + plane_.scratch().write("settings.json", inventory()));
  }
}

Host Fleet::host(size_t number) const {
  Host host = numberedHost(fmt::format("node-{}", number), static_cast<int>(number), 3);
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
  Task<void> hosts =
      forEachIndex(shape_.nodes, kSetUpAtOnce, std::bind_front(&Fleet::addHost, this));
  co_await std::move(hosts);
  if (shape_.flood > 0) co_await addFlood();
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
    return discard(
        send(*kubelet, "POST", api::kCsrs.path(), csrOf(noisy, fmt::format("flood-{}", i))));
  };
  co_await forEachIndex(shape_.flood, kSetUpAtOnce, file);
}

Task<void> Fleet::updateMachine(Host host) {
  const std::string patch = statusPatch(Json::object({{"addresses", addressList(host.addresses)}}));
  return discard(
      send(admin_, "PATCH", machines().path(kMachineNamespace, host.name) + "/status", patch));
}

Task<void> Fleet::reportStatus() {
  if (shape_.statusEvery == 0s) co_await forever();
  SystemClock clock;
  for (size_t number = 0;; number = (number + 1) % shape_.nodes) {
    const Instant next = clock.now() + shape_.statusEvery / shape_.nodes;
    Json status = Json::object();
    status.set("conditions", conditions({{"Ready", true}}));
    status.child("conditions").item(0).set("lastHeartbeatTime", formatTime(clock.wallNow()));
    co_await send(admin_, "PATCH", api::kNodes.path({}, host(number).name) + "/status",
                  statusPatch(status));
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

std::unique_ptr<Operator> Fleet::startOperator() const { return program_.startOperator(flags_); }

Task<void> discard(Task<std::string> request) { co_await std::move(request); }

}  // namespace ccmigrate::testing::bench
