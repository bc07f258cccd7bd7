#include "reconcilers/approver/evidence.h"

#include "controller/base/error.h"

namespace ccmigrate::reconcilers {
namespace {

using Need = policy::Verdict::Need;
using policy::Observations;

// As in kubelet-csr-approver and in OpenShift's approver.
constexpr Duration kDnsTimeout = 1s;
constexpr Duration kKubeletTimeout = 30s;

Task<Observations::Resolution> resolve(http::Prober& prober, std::string name) {
  Observations::Resolution resolution;
  try {
    resolution.ips = co_await prober.resolve(std::move(name), kDnsTimeout);
  } catch (const Error& error) {
    resolution.failure = error.what();
  }
  co_return resolution;
}

Task<Observations::Certificate> fetchCertificate(http::Prober& prober, Ip ip, int port,
                                                 std::string roots) {
  Observations::Certificate certificate;
  try {
    const std::string der =
        co_await prober.serverCertificate(ip, port, std::move(roots), kKubeletTimeout);
    certificate.identity = api::identityOfCertificate(der);
    if (!certificate.identity) certificate.failure = "its names cannot be read";
  } catch (const Error& error) {
    certificate.failure = error.what();
  }
  co_return certificate;
}

}  // namespace

bool needsNetwork(const policy::Verdict& verdict) {
  return verdict.need == Need::Dns || verdict.need == Need::CurrentCertificate;
}

Task<Observations> observe(http::Prober& prober, policy::Verdict verdict,
                           std::string kubeletRoots) {
  Observations observed;
  for (const std::string& name : verdict.namesToResolve) {
    Observations::Resolution resolution = co_await resolve(prober, name);
    observed.dns.emplace(name, std::move(resolution));
  }
  if (verdict.need == Need::CurrentCertificate) {
    observed.certificate = co_await fetchCertificate(prober, verdict.kubeletIp, verdict.kubeletPort,
                                                     std::move(kubeletRoots));
  }
  co_return observed;
}

}  // namespace ccmigrate::reconcilers
