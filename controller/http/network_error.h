#pragma once

#include <string>

#include "controller/api/probe.h"
#include "controller/base/error.h"

namespace ccmigrate::http {

using Fault = api::ProbeResult::Fault;

// A failure on the way to a server, and the kind of it.
class NetworkError : public Error {
 public:
  NetworkError(Fault kind, const std::string& message) : Error(message), fault(kind) {}

  Fault fault;
};

}  // namespace ccmigrate::http
