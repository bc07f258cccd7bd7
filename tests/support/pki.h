#pragma once

#include <string>
#include <utility>
#include <vector>

#include "controller/base/text.h"
#include "controller/base/time.h"

// Keys, certificates and requests, all as PEM.
namespace ccmigrate::testing {

enum class KeyType { P256, P384, P224, Ed25519, Rsa2048, Rsa1024 };
std::string newKey(KeyType type = KeyType::P256);

// Whom a certificate or a request is for.
struct Subject {
  // Left out when empty.
  std::string commonName;
  Strings organizations;
  // Any bytes, valid as a name or not.
  Strings dnsNames;
  Strings ips;
  Strings emails;
  Strings uris;
  // Further parts of the distinguished name: {"OU", "x"}, or a second {"CN", "y"}.
  std::vector<std::pair<std::string, std::string>> attributes;
  // In OpenSSL's configuration syntax: {"basicConstraints", "critical,CA:TRUE"}.
  std::vector<std::pair<std::string, std::string>> extensions;
};

// Counted from now.
struct Validity {
  Duration from = -24h;
  Duration until = 365 * 24h;
};

struct KeyPair {
  std::string certificate;
  std::string key;
};

class Authority {
 public:
  explicit Authority(const std::string& name = "test-ca", Validity validity = {});

  [[nodiscard]] const std::string& certificate() const { return own_.certificate; }
  [[nodiscard]] const std::string& key() const { return own_.key; }

  // Fit for a server and for a client.
  [[nodiscard]] KeyPair issue(const Subject& subject, Validity validity = {}) const;
  // For 127.0.0.1, ::1 and localhost.
  [[nodiscard]] KeyPair issueForLoopback(Validity validity = {}) const;
  [[nodiscard]] Authority intermediate(const std::string& name, Validity validity = {}) const;

 private:
  explicit Authority(KeyPair own) : own_(std::move(own)) {}

  KeyPair own_;
};

// A signed PKCS#10 request.
std::string certificateRequest(const Subject& subject, const std::string& key = newKey());

// The DER bytes of the first PEM block, and back: for a test that damages them.
std::string derOf(std::string_view pem);
std::string pemOf(std::string_view label, std::string_view der);

}  // namespace ccmigrate::testing
