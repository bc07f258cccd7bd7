#pragma once

#include <string>

#include "controller/api/meta.h"
#include "controller/api/resource.h"

namespace ccmigrate::api {

inline constexpr Resource kCsrs{"certificates.k8s.io", "v1", "certificatesigningrequests",
                                "CertificateSigningRequest"};
inline constexpr std::string_view kServingSigner = "kubernetes.io/kubelet-serving";
inline constexpr std::string_view kClientSigner = "kubernetes.io/kube-apiserver-client-kubelet";

struct Csr {
  enum class State { Pending, Approved, Denied, Failed };

  Meta meta;
  std::string signer;
  std::string username;
  State state = State::Pending;

  bool operator==(const Csr&) const = default;
};

void decode(JsonView json, Csr& csr);

}  // namespace ccmigrate::api
