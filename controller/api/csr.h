#pragma once

#include <optional>
#include <string>

#include "controller/api/address.h"
#include "controller/api/certificate.h"
#include "controller/api/meta.h"
#include "controller/api/resource.h"

namespace ccmigrate::api {

inline constexpr Resource kCsrs{"certificates.k8s.io", "v1", "certificatesigningrequests",
                                "CertificateSigningRequest"};
inline constexpr std::string_view kServingSigner = "kubernetes.io/kubelet-serving";
inline constexpr std::string_view kClientSigner = "kubernetes.io/kube-apiserver-client-kubelet";

inline constexpr std::string_view kNodeUserPrefix = "system:node:";
inline constexpr std::string_view kNodesGroup = "system:nodes";
inline constexpr std::string_view kBootstrapper =
    "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper";

struct Csr {
  enum class State : uint8_t { Pending, Approved, Denied, Failed };
  enum class Signer : uint8_t { Other, Serving, Client };

  struct Groups {
    bool authenticated = false;
    bool nodes = false;
    bool serviceAccounts = false;
    bool machineConfigServiceAccounts = false;
    bool other = false;

    bool operator==(const Groups&) const = default;
  };

  struct Usages {
    bool digitalSignature = false;
    bool keyEncipherment = false;
    bool serverAuth = false;
    bool clientAuth = false;
    bool other = false;

    bool operator==(const Usages&) const = default;
  };

  Meta meta;
  std::string username;
  // The operator keeps it only while it may have to judge it; see trimForOperator().
  LazyRequest request;
  // When it left Pending.
  WallTime decided;
  std::optional<int32_t> expirationSeconds;
  Signer signer = Signer::Other;
  State state = State::Pending;
  Groups groups;
  Usages usages;
  // The signer has stored the certificate.
  bool issued = false;
  // Its generateName is the kubelet's, "csr-".
  bool generatedName = false;
  // It has metadata or conditions that this struct lacks, and that an update must send back.
  bool hasExtras = false;

  // The node that filed it, or nothing when the requester is no node.
  [[nodiscard]] std::string_view requestingNode() const;
  [[nodiscard]] bool fromBootstrapper() const;
  bool operator==(const Csr&) const = default;
};

void decode(JsonView json, Csr& csr);

// Drops the request of a decided CSR, unless it is an approved join, and any request over 2 KiB,
// so that no CSR can take much memory.
void trimForOperator(Csr& csr);

// What a kubelet with these addresses would file.
Csr predictServingCsr(std::string_view node, const Addresses& addresses);

}  // namespace ccmigrate::api
