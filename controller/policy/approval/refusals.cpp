#include <algorithm>

#include "controller/policy/approval/flows.h"

namespace ccmigrate::policy {
namespace {

using api::Csr;
using api::Request;

constexpr size_t kLongestName = 253;

Verdict refuseAddress(const Rule& rule, const std::string& address, std::string_view fault) {
  Verdict refusal = verdict(rule, "{} {}", shorten(address, kLongestName), fault);
  refusal.address = address;
  return refusal;
}

std::optional<Verdict> refuseEncoding(const Request& request) {
  switch (request.fault) {
    case Request::Fault::TooLarge:
      return verdict(rules::kRequestTooLarge, "the request has more than {} KiB",
                     api::kMostRequestBytes / 1024);
    case Request::Fault::TooManySans:
      return verdict(rules::kRequestTooLarge, "the request has more than {} SANs", api::kMostSans);
    case Request::Fault::Malformed:
      return verdict(rules::kMalformedRequest, "cannot read the request: {}", request.detail);
    case Request::Fault::BadSignature:
      return verdict(rules::kBadSignature, "the request's signature does not verify");
    case Request::Fault::None:
      break;
  }
  return std::nullopt;
}

std::string listed(const Strings& values) {
  return values.empty() ? "missing" : shorten(joinSome(values), kLongestName);
}

std::optional<Verdict> refuseSubject(const Csr& csr) {
  const api::Identity& identity = csr.request.get().identity;
  const Strings& names = identity.commonNames;
  if (names.size() != 1 || !names[0].starts_with(api::kNodeUserPrefix) ||
      names[0].size() == api::kNodeUserPrefix.size()) {
    return verdict(rules::kBadSubject, "the subject's CN is {}", listed(names));
  }
  if (identity.organizations.size() != 1 || identity.organizations[0] != api::kNodesGroup) {
    return verdict(rules::kBadSubject, "the subject's O is {}", listed(identity.organizations));
  }
  if (csr.signer == Csr::Signer::Serving && names[0] != csr.username) {
    return verdict(rules::kSubjectNotRequester, "{} asks in the name of {}", csr.username,
                   listed(names));
  }
  return std::nullopt;
}

std::optional<Verdict> refusePowers(const Csr& csr) {
  const bool serving = csr.signer == Csr::Signer::Serving;
  const Csr::Usages allowed{.digitalSignature = true,
                            .keyEncipherment = csr.usages.keyEncipherment,
                            .serverAuth = serving,
                            .clientAuth = !serving};
  if (csr.usages != allowed) {
    return verdict(rules::kBadUsages,
                   "its usages are not digital signature and {} auth, with or without key "
                   "encipherment",
                   serving ? "server" : "client");
  }
  const Request& request = csr.request.get();
  if (request.asksForCa) return verdict(rules::kCaRequested, "it asks for a CA certificate");
  if (request.keyType == Request::KeyType::Other) {
    return verdict(rules::kWeakKey, "its key is not RSA, ECDSA or Ed25519");
  }
  const bool rsa = request.keyType == Request::KeyType::Rsa;
  if (request.keyType != Request::KeyType::Ed25519 && request.keyBits < (rsa ? 2048 : 256)) {
    return verdict(rules::kWeakKey, "its {} key has only {} bits", rsa ? "RSA" : "ECDSA",
                   request.keyBits);
  }
  return std::nullopt;
}

std::optional<Verdict> refuseSanKinds(const Csr& csr) {
  const api::Identity& identity = csr.request.get().identity;
  if (!identity.otherSan.empty()) {
    return verdict(rules::kForbiddenSan, "it has the SAN {}", identity.otherSan);
  }
  const bool none = identity.dnsNames.empty() && identity.ips.empty();
  if (csr.signer == Csr::Signer::Serving && none) return verdict(rules::kNoSans, "it has no SAN");
  if (csr.signer == Csr::Signer::Client && !none) {
    return refuseAddress(rules::kForbiddenSan, requestedAddresses(identity).front(),
                         "is a SAN in a client request");
  }
  return std::nullopt;
}

std::string_view faultOf(const Ip& ip) {
  if (ip.isLoopback()) return "is a loopback address";
  return ip.isUnspecified() ? "is the unspecified address" : "";
}

std::string_view faultOf(std::string_view name) {
  if (contains(name, '*')) return "is a wildcard";
  const auto labels = split(name, '.');
  const auto plain = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-' || c == '_' || c == '.';
  };
  if (labels.empty() || name.size() > kLongestName || contains(labels, "") ||
      !std::ranges::all_of(name, plain)) {
    return "is no host name";
  }
  if (labels.front() == "localhost" || labels.back() == "localhost") return "is a localhost name";
  return "";
}

// A node may be named after its IP.
std::string spellingOfHost(std::string_view host) {
  std::string name = api::canonicalName(host);
  const auto ip = Ip::parse(name);
  return ip ? ip->text() : name;
}

std::optional<Verdict> refuseHosts(const Csr& csr) {
  const api::Identity& identity = csr.request.get().identity;
  for (const std::string& san : identity.dnsNames) {
    const std::string name = api::canonicalName(san);
    const std::string_view fault = Ip::parse(name) ? "is an IP in a DNS SAN" : faultOf(name);
    if (!fault.empty()) return refuseAddress(rules::kNotOneHost, name, fault);
  }
  for (const Ip& ip : identity.ips) {
    if (!faultOf(ip).empty()) return refuseAddress(rules::kNotOneHost, ip.text(), faultOf(ip));
  }
  const std::string node = spellingOfHost(nodeOf(csr));
  const auto ip = Ip::parse(node);
  const std::string_view fault = ip ? faultOf(*ip) : faultOf(node);
  if (fault.empty()) return std::nullopt;
  return refuseAddress(rules::kNotOneHost, node, fmt::format("{}, and is the node's name", fault));
}

// Of "https://api.example.com:6443" or "https://[2001:db8::1]:6443".
std::string_view hostOf(std::string_view url) {
  if (const size_t scheme = url.find("://"); scheme != std::string_view::npos) {
    url.remove_prefix(scheme + 3);
  }
  if (url.starts_with('[')) return url.substr(1, url.find(']') - 1);
  return url.substr(0, url.find_first_of(":/"));
}

Strings apiServerAddresses(const api::Snapshot& snapshot) {
  Strings addresses;
  if (const api::Infrastructure* infrastructure = snapshot.infrastructure.one()) {
    addresses.push_back(spellingOfHost(hostOf(infrastructure->apiServerUrl)));
    addresses.push_back(spellingOfHost(hostOf(infrastructure->apiServerInternalUrl)));
  }
  if (const api::Service* service = snapshot.apiService.one()) {
    for (const std::string& ip : service->clusterIps) addresses.push_back(spellingOfHost(ip));
  }
  return addresses;
}

bool isApiServiceName(std::string_view name) {
  return name == "kubernetes" || name == "kubernetes.default" || name == "kubernetes.default.svc" ||
         name.starts_with("kubernetes.default.svc.");
}

}  // namespace

std::optional<Verdict> refuseRequest(const Csr& csr) {
  if (auto refusal = refuseEncoding(csr.request.get())) return refusal;
  for (const auto refuse : {refuseSubject, refusePowers, refuseSanKinds, refuseHosts}) {
    if (auto refusal = refuse(csr)) return refusal;
  }
  return std::nullopt;
}

std::optional<Verdict> refuseApiServerIdentity(const Csr& csr, const api::Snapshot& snapshot) {
  const Strings reserved = apiServerAddresses(snapshot);
  Strings claimed = requestedAddresses(csr.request.get().identity);
  claimed.push_back(spellingOfHost(nodeOf(csr)));
  for (const std::string& address : claimed) {
    if (isApiServiceName(address) || contains(reserved, address)) {
      return refuseAddress(rules::kApiServerIdentity, address, "belongs to the API server");
    }
  }
  return std::nullopt;
}

}  // namespace ccmigrate::policy
