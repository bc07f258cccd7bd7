#include "tests/support/objects.h"

#include <fmt/core.h>

#include "controller/api/machine.h"
#include "controller/api/node.h"
#include "controller/base/ip.h"

namespace ccmigrate::testing {
namespace {

Json machineOf(const api::Resource& resource, std::string_view ns, const Host& host,
               const std::string& nodeName) {
  Json machine = objectOf(resource, ns, host.name, Json::object({{"spec", Json::object()}}));
  if (!host.providerId.empty()) machine.child("spec").set("providerID", host.providerId);
  machine.set("status", Json::object({{"phase", nodeName.empty() ? "Provisioned" : "Running"},
                                      {"addresses", addressList(host.addresses)}}));
  if (!nodeName.empty()) {
    machine.child("status").set("nodeRef", Json::object({{"kind", "Node"}, {"name", nodeName}}));
  }
  return machine;
}

}  // namespace

Json objectOf(const api::Resource& resource, std::string_view ns, std::string_view name,
              const Json& fields) {
  Json object = Json::object({{"apiVersion", resource.apiVersion()},
                              {"kind", resource.kind},
                              {"metadata", Json::object({{"name", name}})}});
  if (!ns.empty()) object.child("metadata").set("namespace", ns);
  merge(object, fields);
  return object;
}

Json add(Api& api, const api::Resource& resource, std::string_view ns, std::string_view name,
         const Json& fields) {
  return api.create(resource.path(ns), objectOf(resource, ns, name, fields));
}

void merge(JsonRef target, JsonView patch) {
  if (!patch.isObject()) return target.assign(patch);
  if (!target.isObject()) target.assign(Json::object());
  for (const auto& [key, value] : patch.members()) {
    if (value.exists()) {
      merge(target.child(key), value);
    } else {
      target.erase(key);
    }
  }
}

Json conditions(const std::vector<std::pair<std::string, bool>>& states) {
  Json all = Json::array();
  for (const auto& [type, holds] : states) {
    all.push(Json::object({{"type", type},
                           {"status", holds ? "True" : "False"},
                           {"reason", "Simulated"},
                           {"lastTransitionTime", "2023-01-01T00:00:00Z"}}));
  }
  return all;
}

JsonView conditionOf(JsonView object, std::string_view type) {
  for (const JsonView condition : object["status"]["conditions"].items()) {
    if (condition["type"].text() == type) return condition;
  }
  return {};
}

Json addressList(const HostAddresses& addresses) {
  Json all = Json::array();
  for (const auto& [type, address] : addresses) {
    all.push(Json::object({{"type", type}, {"address", address}}));
  }
  return all;
}

Host numberedHost(const std::string& name, int number, int interfaces) {
  Host host{.name = name,
            .providerId = fmt::format("openstack:///5e1f0000-0000-4000-8000-{:012}", number)};
  // 198.18.0.0/15 holds eight networks of this size.
  for (int network = 0; network < interfaces; ++network) {
    host.addresses.emplace_back(
        "InternalIP", fmt::format("198.{}.{}.{}", 18 + network % 2, network / 2 * 64 + number / 250,
                                  1 + number % 250));
  }
  host.addresses.emplace_back("Hostname", name);
  host.addresses.emplace_back("InternalDNS", name);
  return host;
}

Json nodeObject(const Host& host) {
  StringMap labels = host.labels;
  labels.emplace("kubernetes.io/hostname", host.name.substr(0, 63));
  return objectOf(
      api::kNodes, {}, host.name,
      Json::object(
          {{"metadata", Json::object({{"labels", labels}, {"annotations", host.annotations}})},
           {"spec", Json::object({{"providerID", host.providerId}})},
           {"status", Json::object({{"addresses", addressList(host.addresses)},
                                    {"conditions", conditions({{"Ready", true}})}})}}));
}

Json machineObject(const Host& host, const std::string& nodeName) {
  return machineOf(api::kOpenShiftMachines, kMachineNamespace, host, nodeName);
}

Json clusterApiMachineObject(const Host& host, const std::string& nodeName,
                             std::string_view version, std::string_view ns) {
  api::Resource resource = api::kClusterApiMachines;
  resource.version = version;
  Json machine = machineOf(resource, ns, host, nodeName);
  machine.child("spec").set("clusterName", "cluster");
  return machine;
}

Json addNode(Api& api, const Host& host) {
  return api.create(api::kNodes.path(), nodeObject(host));
}

Json addMachine(Api& api, const Json& machine) {
  const std::string_view ns = machine["metadata"]["namespace"].text();
  if (!api.find(fmt::format("/api/v1/namespaces/{}", ns))) api.ensureNamespace(ns);
  return api.create(
      fmt::format("/apis/{}/namespaces/{}/machines", machine["apiVersion"].text(), ns), machine);
}

void addLinkedHost(Api& api, const Host& host) {
  addNode(api, host);
  addMachine(api, machineObject(host, host.name));
}

Subject servingSubject(const Host& host) {
  Subject subject = clientSubject(host.name);
  for (const auto& [type, address] : host.addresses) {
    Strings& names = Ip::parse(address) ? subject.ips : subject.dnsNames;
    if (!contains(names, address)) names.push_back(address);
  }
  return subject;
}

Subject clientSubject(const std::string& nodeName) {
  return {.commonName = "system:node:" + nodeName, .organizations = {"system:nodes"}};
}

Json csrObject(const std::string& name, const std::string& requestPem, std::string_view signer) {
  const Strings usages{"digital signature", "key encipherment",
                       signer == api::kServingSigner ? "server auth" : "client auth"};
  const Json spec = Json::object(
      {{"request", encodeBase64(requestPem)}, {"signerName", signer}, {"usages", usages}});
  return objectOf(api::kCsrs, {}, name, Json::object({{"spec", spec}}));
}

Json addCsr(Api& api, const Json& csr) { return api.create(api::kCsrs.path(), csr); }

std::string csrState(Api& api, const std::string& name) {
  const Json csr = api.get(api::kCsrs.path({}, name));
  for (const char* state : {"Failed", "Denied", "Approved"}) {
    if (conditionOf(csr, state).exists()) return state;
  }
  return "Pending";
}

std::string issuedCertificate(Api& api, const std::string& name) {
  const Json csr = api.get(api::kCsrs.path({}, name));
  return decodeBase64(csr["status"]["certificate"].text()).value();
}

}  // namespace ccmigrate::testing
