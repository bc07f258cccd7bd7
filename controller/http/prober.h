#pragma once

#include <string>
#include <vector>

#include "controller/api/probe.h"
#include "controller/base/ip.h"
#include "controller/base/task.h"

namespace ccmigrate::http {

// Every look at the network beyond the API server. A simulation supplies its own.
class Prober {
 public:
  virtual ~Prober() = default;
  // A route that fails is a result, not an error.
  virtual Task<api::ProbeResult> probe(api::Probe probe) = 0;
  // Every address of a name. Throws Error.
  virtual Task<std::vector<Ip>> resolve(std::string name, Duration timeout) = 0;
  // The DER certificate of a TLS server, which by itself must verify against `caBundle` alone and
  // be valid for `ip`. Throws Error.
  virtual Task<std::string> serverCertificate(Ip ip, int port, std::string caBundle,
                                              Duration timeout) = 0;
};

}  // namespace ccmigrate::http
