#pragma once

#include <functional>
#include <memory>
#include <string>

#include "controller/base/time.h"
#include "controller/http/connection.h"
#include "controller/http/proxy_router.h"
#include "controller/http/resolver.h"

namespace ccmigrate::http {

struct Destination {
  config::HostPort address;
  Route route;
  // Null for plain TCP.
  std::shared_ptr<const TlsContext> tls;
  // For SNI and verification, in place of the host.
  std::string tlsName;
  // What to do about a certificate of an unknown authority, and one for another name.
  std::string authorityRemedy;
  std::string nameRemedy;
  // Stops at an HTTP proxy without asking for a tunnel, to send it a plain HTTP request.
  bool stopAtProxy = false;
  // The address policy, if there is one. It judges what DNS answers, and only an address that it
  // has passed is dialled. A proxy is then given that address, not the name to resolve again.
  std::function<bool(const Ip&)> mayDial;
};

// DNS, TCP, the proxy's TLS and tunnel, and the server's TLS. Throws NetworkError, which names the
// hop that failed.
Task<std::unique_ptr<Connection>> connect(Resolver& resolver, Destination destination,
                                          Duration timeout);

}  // namespace ccmigrate::http
