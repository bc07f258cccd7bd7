#include "controller/cli/migration/probe_options.h"

#include "controller/base/error.h"
#include "controller/base/file.h"
#include "controller/policy/route_discovery.h"

namespace ccmigrate::cli {

void ProbeOptions::readTrust() {
  constexpr size_t kMostFileBytes = size_t{1024} * 1024;
  if (caFile.empty()) return;
  policy::addCertificates(trust, readFile(caFile, kMostFileBytes));
  if (trust.empty()) throw Error("--probe-ca: {} holds no PEM certificate", printable(caFile));
}

void ProbeOptions::addTo(api::HealthSpec& health) const {
  for (const std::string& typed : urls) {
    const std::string url(trim(typed));
    auto probe = std::ranges::find(health.probes, url, &api::UserProbe::url);
    if (probe == health.probes.end()) probe = health.probes.insert(probe, {.url = url});
    if (!trust.empty()) probe->caBundle = trust;
  }
}

}  // namespace ccmigrate::cli
