#include "controller/cli/kubeconfig/diagnosis.h"

#include <algorithm>
#include <array>

#include "controller/cli/session.h"
#include "controller/http/exchange.h"
#include "controller/http/tls.h"
#include "controller/kube/api_transport.h"

namespace ccmigrate::cli::kubeconfig {
namespace {

using Cause = http::HandshakeError::Cause;

constexpr Duration kTimeout = 15s;
constexpr Duration kWarnAhead = 7 * 24h;
constexpr const char* kRefresh = "mend it with `ccmigrate kubeconfig refresh`";

void noteExpiry(std::string_view what, WallTime end, WallTime now, Diagnosis& diagnosis) {
  if (end < now) throw Error("{} expired at {}", what, formatTime(end));
  if (end - now < kWarnAhead) {
    diagnosis.warnings.push_back(fmt::format("{} expires in {}", what, formatAge(end - now)));
  }
  diagnosis.expiry = std::min(diagnosis.expiry.value_or(end), end);
}

// Of a ServiceAccount's token, or any other JWT. Only the server judges its signature.
std::optional<WallTime> expiryOfToken(std::string_view token) {
  const auto parts = split(trim(token), '.');
  if (parts.size() != 3) return std::nullopt;
  std::string claims(parts[1]);
  std::ranges::replace(claims, '-', '+');
  std::ranges::replace(claims, '_', '/');
  claims.append((4 - claims.size() % 4) % 4, '=');
  try {
    const auto seconds = Json::parse(decodeBase64(claims).value_or(""))["exp"].integer();
    if (!seconds || *seconds < 0 || *seconds > UINT32_MAX) return std::nullopt;
    return WallTime(std::chrono::seconds(*seconds));
  } catch (const Error&) {
    return std::nullopt;
  }
}

// These two throw Error, with what is wrong.
void inspectCa(const config::ClusterAccess& access, WallTime now, Diagnosis& diagnosis) {
  if (access.insecure) {
    diagnosis.warnings.emplace_back("insecure-skip-tls-verify lets anyone pose as the server");
  }
  if (!access.ca.given()) return;
  const Certificates bundle = Certificate::parseAll(access.ca.read());
  if (bundle.empty()) throw Error("its CA bundle holds no PEM certificate");
  noteExpiry("its CA", std::ranges::max(bundle, {}, &Certificate::notAfter).notAfter(), now,
             diagnosis);
}

void inspectCredential(const config::User& user, WallTime now, Diagnosis& diagnosis) {
  if (user.exec || !user.username.empty()) return;
  const std::string token(trim(user.token.read()));
  if (std::ranges::any_of(token, [](unsigned char c) { return c <= ' '; })) {
    throw Error("its token has a space or a line break in it");
  }
  if (token.empty() && !user.certificate.given()) throw Error("it has no credential");
  if (const auto end = expiryOfToken(token)) noteExpiry("its token", *end, now, diagnosis);
  if (!user.certificate.given()) return;

  const http::TlsContext::Options pair{.certificate = user.certificate.read(),
                                       .key = user.key.read()};
  const Certificates chain = Certificate::parseAll(pair.certificate);
  if (chain.empty()) throw Error("its client certificate is not in PEM form");
  const http::TlsContext throwsUnlessTheyMatch(pair);
  // The server takes a good token even from a client whose certificate has expired.
  if (token.empty()) noteExpiry("its client certificate", chain.front().notAfter(), now, diagnosis);
}

Problem problemOf(const http::UnreachableError& error, const config::ClusterAccess& access) {
  if (error.fault == http::Fault::Proxy) return {Part::Proxy, error.what()};
  const std::string server = access.server.origin();
  if (error.handshake == Cause::UnknownAuthority) {
    return {Part::Ca, fmt::format("its CA does not verify the certificate of {}", server),
            kRefresh};
  }
  if (error.handshake == Cause::OutOfDate) {
    return {Part::Ca, fmt::format("the certificate of {}, or its CA, is out of date", server),
            fmt::format("check this machine's clock, then {}", kRefresh)};
  }
  return {Part::Server, error.what()};
}

std::optional<Problem> problemOf(const http::Response& response) {
  if (response.status == 401) {
    return Problem{Part::Credential, "the server rejects its credential (401)", kRefresh};
  }
  if (!response.ok() && response.status != 403) {
    return Problem{Part::Server, "the server answers: " + kube::refusalOf(response)};
  }
  if (response.ok() && Json::parse(response.body)["status"]["allowed"].boolean() == true) {
    return std::nullopt;
  }
  return Problem{Part::Right, "its user may not create certificatesigningrequests",
                 "bind the ClusterRole system:node-bootstrapper to that user, or to its group"};
}

http::Request accessReview() {
  const Json attributes = Json::object({{"verb", "create"},
                                        {"group", "certificates.k8s.io"},
                                        {"resource", "certificatesigningrequests"}});
  const Json review = Json::object({{"apiVersion", "authorization.k8s.io/v1"},
                                    {"kind", "SelfSubjectAccessReview"},
                                    {"spec", Json::object({{"resourceAttributes", attributes}})}});
  return {.method = "POST",
          .target = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
          .body = review.dump(),
          .timeout = kTimeout};
}

Task<std::optional<Problem>> askServer(Session& session, config::ClusterAccess access) {
  kube::ApiTransport transport(access, session.proxies());
  try {
    co_await transport.token();
  } catch (const Error& error) {
    co_return Problem{Part::Plugin, error.what()};
  }
  try {
    kube::Client client(transport, session.clock(), session.metrics());
    const http::Response response = co_await client.send(accessReview());
    co_return problemOf(response);
  } catch (const http::UnreachableError& error) {
    co_return problemOf(error, access);
  } catch (const Error& error) {
    co_return Problem{Part::Server, error.what()};
  }
}

}  // namespace

std::string_view nameOf(Part part) {
  constexpr std::array kNames{"proxy", "server", "ca", "plugin", "credential", "right"};
  return kNames.at(static_cast<size_t>(part));
}

const Problem* Diagnosis::find(Part part) const {
  const auto found = std::ranges::find(problems, part, &Problem::part);
  return found == problems.end() ? nullptr : &*found;
}

Diagnosis inspect(const config::ClusterAccess& access, WallTime now) {
  Diagnosis diagnosis;
  if (access.server.scheme != "https") {
    diagnosis.problems.push_back({Part::Server, "a node sends no credential to an http:// server"});
  }
  try {
    inspectCa(access, now, diagnosis);
  } catch (const Error& error) {
    diagnosis.problems.push_back({Part::Ca, error.what(), kRefresh});
  }
  try {
    inspectCredential(access.user, now, diagnosis);
  } catch (const Error& error) {
    diagnosis.problems.push_back({Part::Credential, error.what(), kRefresh});
  }
  return diagnosis;
}

Task<Diagnosis> diagnose(Session& session, config::ClusterAccess access) {
  Diagnosis diagnosis = inspect(access, session.clock().wallNow());
  if (diagnosis.find(Part::Server) != nullptr || diagnosis.find(Part::Ca) != nullptr) {
    co_return diagnosis;
  }
  // With a credential that is known to be dead, the server and the CA can still be tried.
  const bool anonymous = !diagnosis.sound();
  if (anonymous) access.user = {};
  const auto problem = co_await askServer(session, std::move(access));
  if (problem && (!anonymous || problem->part < Part::Credential)) {
    diagnosis.problems.insert(diagnosis.problems.begin(), *problem);
  }
  co_return diagnosis;
}

Task<bool> verifiesServer(Session& session, config::ClusterAccess access) {
  if (access.insecure) co_return false;
  access.user = {};
  const Diagnosis diagnosis = co_await diagnose(session, std::move(access));
  co_return diagnosis.problems.front().part == Part::Credential;
}

}  // namespace ccmigrate::cli::kubeconfig
