#pragma once

#include <memory>
#include <string>

#include "tests/support/loopback.h"
#include "tests/support/pki.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"

namespace ccmigrate::testing {

// A real squid that wants a password, on a plain port and on a TLS port under a CA of its own. It
// connects only to `allowedPort`.
class Squid {
 public:
  // Only squid knows this name for 127.0.0.1.
  static constexpr const char* kHiddenHost = "api.hidden.test";
  // For "s3cr@t/pw".
  static constexpr const char* kEncodedPassword = "s3cr%40t%2Fpw";

  explicit Squid(int allowedPort);

  [[nodiscard]] std::string plainUrl(std::string_view password = kEncodedPassword) const;
  [[nodiscard]] std::string tlsUrl() const;
  // As messages and metrics name it.
  [[nodiscard]] std::string tlsOrigin() const;
  [[nodiscard]] const std::string& ca() const { return ca_.certificate(); }
  [[nodiscard]] std::string caFile() const { return scratch_.path("ca.crt"); }
  // Its connections stay open, and carry nothing more.
  void freeze();

 private:
  Scratch scratch_;
  Authority ca_{"proxy-ca"};
  int plainPort_ = freePort();
  int tlsPort_ = freePort();
  std::unique_ptr<Process> process_;
};

}  // namespace ccmigrate::testing
