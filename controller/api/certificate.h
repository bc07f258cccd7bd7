#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "controller/base/ip.h"
#include "controller/base/text.h"

// What a PKCS#10 request or a certificate says, as plain structs.
namespace ccmigrate::api {

// Of the PEM text. A kubelet's request has about 600 bytes.
inline constexpr size_t kMostRequestBytes = size_t{64} * 1024;
// The largest cloud instances have about 750 addresses.
inline constexpr size_t kMostSans = 1000;

// Whom a request or a certificate names.
struct Identity {
  Strings commonNames;
  Strings organizations;
  // The SANs, in their order and spelling.
  Strings dnsNames;
  std::vector<Ip> ips;
  // The first SAN of another kind, for a person: "URI spiffe://example".
  std::string otherSan;
};

struct Request {
  enum class Fault { None, TooLarge, TooManySans, Malformed, BadSignature };
  enum class KeyType { Other, Rsa, Ec, Ed25519 };

  Fault fault = Fault::None;
  // What is malformed.
  std::string detail;
  Identity identity;
  bool asksForCa = false;
  KeyType keyType = KeyType::Ec;
  int keyBits = 256;
  // The SHA-256 of the public key, in bytes.
  std::string keyDigest;
};

// A request that is parsed and verified when it is first read. Most requests in a cluster are
// decided already, and are never read.
class LazyRequest {
 public:
  LazyRequest() = default;
  explicit LazyRequest(Request parsed);
  // From a CSR's spec.request: PEM in base64.
  static LazyRequest decode(std::string_view encoded);

  // False once a cache has dropped it; get() then gives a malformed request.
  [[nodiscard]] bool kept() const { return parsed_ != nullptr || !der_.empty(); }
  [[nodiscard]] const Request& get() const;
  // The first common name, without the cost of verifying: for sorting requests, not judging them.
  [[nodiscard]] std::string claimedName() const;
  // The bytes that wait to be parsed.
  [[nodiscard]] size_t encodedSize() const { return der_.size(); }

  // The API server never changes a request, so this is no part of what makes two CSRs differ.
  bool operator==(const LazyRequest& /*other*/) const { return true; }

 private:
  mutable std::string der_;
  mutable std::shared_ptr<const Request> parsed_;
};

// Nothing when the DER certificate is malformed. Its signature is not checked.
std::optional<Identity> identityOfCertificate(std::string_view der);

}  // namespace ccmigrate::api
