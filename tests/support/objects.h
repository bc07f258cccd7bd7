#pragma once

#include <string>
#include <utility>
#include <vector>

#include "controller/api/csr.h"
#include "controller/api/resource.h"
#include "tests/support/api.h"
#include "tests/support/pki.h"

// Builders of API objects. Each result can be changed further before it is created.
namespace ccmigrate::testing {

inline constexpr const char* kMachineNamespace = "openshift-machine-api";

// apiVersion, kind and metadata, with `fields` merged in.
Json objectOf(const api::Resource& resource, std::string_view ns, std::string_view name,
              const Json& fields = Json::object());
// Creates objectOf(...), with its status.
Json add(Api& api, const api::Resource& resource, std::string_view ns, std::string_view name,
         const Json& fields = Json::object());
// Applies a JSON merge patch.
void merge(JsonRef target, JsonView patch);

// conditions({{"Available", true}, {"Degraded", false}})
Json conditions(const std::vector<std::pair<std::string, bool>>& states);
// The entry of status.conditions, which reads as empty when it is missing.
JsonView conditionOf(JsonView object, std::string_view type);

// {{"InternalIP", "192.0.2.7"}, {"Hostname", "worker-0"}}
using HostAddresses = std::vector<std::pair<std::string, std::string>>;
Json addressList(const HostAddresses& addresses);

struct Host {
  std::string name;
  HostAddresses addresses;
  std::string providerId;
  StringMap labels;
  StringMap annotations;
};
// With `interfaces` InternalIPs from the range reserved for benchmarks, a Hostname, an InternalDNS
// and an OpenStack provider ID. No two numbers below 16,000 share any of them.
Host numberedHost(const std::string& name, int number, int interfaces = 1);

// A Ready Node.
Json nodeObject(const Host& host);
// An OpenShift Machine in kMachineNamespace. `nodeName` is its status.nodeRef; empty is unlinked.
Json machineObject(const Host& host, const std::string& nodeName = {});
Json clusterApiMachineObject(const Host& host, const std::string& nodeName = {},
                             std::string_view version = "v1beta2", std::string_view ns = "default");

Json addNode(Api& api, const Host& host);
// Either kind of Machine object. Creates its namespace.
Json addMachine(Api& api, const Json& machine);
// A Node, and an OpenShift Machine that is linked to it.
void addLinkedHost(Api& api, const Host& host);

// What that host's kubelet asks for: every address, or none for a client certificate.
Subject servingSubject(const Host& host);
Subject clientSubject(const std::string& nodeName);
// With the usages that a kubelet gives for that signer. The server fills in who asks, so create it
// as that user: addCsr(*plane.as(nodeUser("worker-0")), csrObject("csr-1", request)).
Json csrObject(const std::string& name, const std::string& requestPem,
               std::string_view signer = api::kServingSigner);
Json addCsr(Api& api, const Json& csr);
// "Pending", "Approved", "Denied" or "Failed".
std::string csrState(Api& api, const std::string& name);
// PEM; empty until a signer has issued it.
std::string issuedCertificate(Api& api, const std::string& name);

}  // namespace ccmigrate::testing
