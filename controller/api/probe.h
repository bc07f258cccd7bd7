#pragma once

#include <optional>
#include <string>
#include <vector>

#include "controller/base/time.h"

namespace ccmigrate::api {

// One request that tells whether a route works. It carries no credential.
struct Probe {
  // Which addresses the probe may dial, judged after DNS and again after each redirect.
  enum class Reach {
    // The administrator or the platform chose the URL.
    Anywhere,
    // A tenant may have chosen it: only `allowedHosts` and what they resolve to.
    Listed,
  };

  // https://, http://, or tcp://HOST:PORT for a connection alone.
  std::string url;
  // PEM certificates that are trusted beside the system's.
  std::string caBundle;
  bool verifyCertificate = true;
  bool followRedirects = true;
  int lowestStatus = 200;
  int highestStatus = 299;
  std::string bodyContains;
  Duration timeout = 5s;
  Reach reach = Reach::Anywhere;
  std::vector<std::string> allowedHosts;

  bool operator==(const Probe&) const = default;
};

struct ProbeResult {
  enum class Fault { None, Dns, Connect, Proxy, Tls, Timeout, Eof, Status, Body, NotAllowed };

  Fault fault = Fault::None;
  // The cause, for a person.
  std::string detail;
  int status = 0;
  // The start of it.
  std::string body;
  Duration latency{};
  std::optional<WallTime> certificateExpiry;

  [[nodiscard]] bool healthy() const { return fault == Fault::None; }
};

}  // namespace ccmigrate::api
