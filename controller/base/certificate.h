#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <openssl/types.h>

#include "controller/base/time.h"

namespace ccmigrate {

class Certificate {
 public:
  // Shares `x509` with its owner.
  explicit Certificate(X509* x509);
  // Every certificate in a PEM text. What is no certificate is passed over, as Go does.
  static std::vector<Certificate> parseAll(std::string_view pem);

  // "CN=kubernetes", fit to be printed.
  [[nodiscard]] std::string subject() const;
  [[nodiscard]] std::string issuer() const;
  [[nodiscard]] WallTime notAfter() const;
  [[nodiscard]] std::string der() const;
  [[nodiscard]] X509* native() const { return x509_.get(); }

  bool operator==(const Certificate& other) const;

 private:
  std::shared_ptr<X509> x509_;
};

using Certificates = std::vector<Certificate>;

std::string toPem(const Certificates& certificates);

// Makes `store` trust as Go does, and so kubectl and the kubelet: any of `authorities` can end a
// chain, and of several with one name, as after a rotation, the one that signed is taken.
void addAuthorities(X509_STORE* store, const Certificates& authorities);

// Whether one of `authorities` vouches for the first of `chain`, through any of the rest.
bool vouchesFor(const Certificates& authorities, const Certificates& chain, WallTime now);

}  // namespace ccmigrate
