#include "controller/api/csr.h"

#include <array>

#include "controller/base/json.h"

namespace ccmigrate::api {
namespace {

constexpr size_t kMostCachedRequestBytes = 2048;

Csr::Groups decodeGroups(JsonView list) {
  Csr::Groups groups;
  for (const JsonView item : list.items()) {
    const std::string_view name = item.text();
    if (name == "system:authenticated") {
      groups.authenticated = true;
    } else if (name == kNodesGroup) {
      groups.nodes = true;
    } else if (name == "system:serviceaccounts") {
      groups.serviceAccounts = true;
    } else if (name == "system:serviceaccounts:openshift-machine-config-operator") {
      groups.machineConfigServiceAccounts = true;
    } else {
      groups.other = true;
    }
  }
  return groups;
}

Csr::Usages decodeUsages(JsonView list) {
  Csr::Usages usages;
  for (const JsonView item : list.items()) {
    const std::string_view name = item.text();
    if (name == "digital signature") {
      usages.digitalSignature = true;
    } else if (name == "key encipherment") {
      usages.keyEncipherment = true;
    } else if (name == "server auth") {
      usages.serverAuth = true;
    } else if (name == "client auth") {
      usages.clientAuth = true;
    } else {
      usages.other = true;
    }
  }
  return usages;
}

void decodeState(JsonView conditions, Csr& csr) {
  // In the order of Csr::State. A signer's Failed follows an Approved, and outranks it.
  constexpr std::array<std::string_view, 3> kTypes{"Approved", "Denied", "Failed"};
  for (const JsonView condition : conditions.items()) {
    const auto* type = std::ranges::find(kTypes, condition["type"].text());
    if (type == kTypes.end()) continue;
    csr.state = std::max(csr.state, static_cast<Csr::State>(type - kTypes.begin() + 1));
    csr.decided =
        std::max({csr.decided, csr.meta.created, decodeTime(condition["lastUpdateTime"])});
  }
}

bool hasExtraMetadata(JsonView metadata) {
  constexpr std::array kKept{"labels", "annotations", "finalizers", "ownerReferences"};
  return std::ranges::any_of(kKept, [&](const char* key) { return metadata[key].size() > 0; });
}

}  // namespace

std::string_view Csr::requestingNode() const {
  if (!groups.nodes || !groups.authenticated || !username.starts_with(kNodeUserPrefix)) return {};
  return std::string_view(username).substr(kNodeUserPrefix.size());
}

bool Csr::fromBootstrapper() const {
  constexpr Groups kExactly{
      .authenticated = true, .serviceAccounts = true, .machineConfigServiceAccounts = true};
  return username == kBootstrapper && groups == kExactly;
}

void decode(JsonView json, Csr& csr) {
  const JsonView spec = json["spec"];
  const std::string_view signer = spec["signerName"].text();
  if (signer == kServingSigner) csr.signer = Csr::Signer::Serving;
  if (signer == kClientSigner) csr.signer = Csr::Signer::Client;
  csr.username = spec["username"].text();
  csr.groups = decodeGroups(spec["groups"]);
  csr.usages = decodeUsages(spec["usages"]);
  csr.request = LazyRequest::decode(spec["request"].text());
  if (const auto seconds = spec["expirationSeconds"].integer()) {
    csr.expirationSeconds = static_cast<int32_t>(*seconds);
  }

  const JsonView conditions = json["status"]["conditions"];
  decodeState(conditions, csr);
  csr.issued = !json["status"]["certificate"].text().empty();

  const std::string_view generateName = json["metadata"]["generateName"].text();
  csr.generatedName = generateName == "csr-";
  csr.hasExtras = conditions.size() > 0 || hasExtraMetadata(json["metadata"]) ||
                  (!generateName.empty() && !csr.generatedName);
}

void trimForOperator(Csr& csr) {
  const bool approvedJoin = csr.state == Csr::State::Approved && csr.fromBootstrapper();
  const bool small = csr.request.encodedSize() <= kMostCachedRequestBytes;
  if (approvedJoin || (csr.state == Csr::State::Pending && small)) return;
  // Assigning an empty string would keep the old one's memory.
  LazyRequest dropped;
  std::swap(csr.request, dropped);
}

Csr predictServingCsr(std::string_view node, const Addresses& addresses) {
  const std::string user = std::string(kNodeUserPrefix).append(node);
  Identity identity{.commonNames = {user}, .organizations = {std::string(kNodesGroup)}};
  for (const Address& address : addresses) {
    if (const auto ip = address.ip()) identity.ips.push_back(*ip);
    if (auto name = address.dnsName()) identity.dnsNames.push_back(std::move(*name));
  }
  return {.meta = {.name = "predicted"},
          .username = user,
          .request = LazyRequest(Request{.identity = std::move(identity)}),
          .signer = Csr::Signer::Serving,
          .groups = {.authenticated = true, .nodes = true},
          .usages = {.digitalSignature = true, .serverAuth = true}};
}

}  // namespace ccmigrate::api
