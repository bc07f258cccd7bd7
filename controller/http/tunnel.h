#pragma once

#include <string>

#include "config/url.h"
#include "controller/base/task.h"

namespace ccmigrate::http {

class Connection;

// Asks the proxy at the other end of `connection` for a tunnel, with CONNECT or SOCKS5. The proxy
// resolves the name. Throws NetworkError, whose message goes on from "the proxy ...: ".
Task<void> openTunnel(Connection& connection, config::Url proxy, config::HostPort target);

// The header line with the proxy's credentials, or nothing.
std::string proxyAuthorization(const config::Url& proxy);
// What an HTTP proxy means by `status`, and what to do about it.
std::string proxyRefusal(int status, const config::Url& proxy, const config::HostPort& target);

}  // namespace ccmigrate::http
