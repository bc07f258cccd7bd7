#pragma once

#include <memory>
#include <string>

#include <openssl/evp.h>
#include <openssl/x509.h>

namespace ccmigrate::testing {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

// Both throw Error.
Owned<EVP_PKEY> readKey(const std::string& pem);
Owned<X509> readCertificate(const std::string& pem);

}  // namespace ccmigrate::testing
