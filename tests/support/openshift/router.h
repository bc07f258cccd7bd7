#pragma once

#include <memory>
#include <string>

#include "controller/base/text.h"
#include "tests/support/openshift/routes.h"

namespace ccmigrate::testing {

// Serves Routes over real TLS, behind an HTTP proxy on loopback. A client that is given the proxy
// reaches every route by its name and on port 443, with no root, no DNS and no way further out.
class Router {
 public:
  explicit Router(Routes& routes);
  ~Router();

  // The PEM of the CA behind the routes' wildcard certificate.
  [[nodiscard]] const std::string& ca() const;
  [[nodiscard]] int port() const;
  // HTTPS_PROXY, HTTP_PROXY and NO_PROXY.
  [[nodiscard]] StringMap environment() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace ccmigrate::testing
