#include "controller/cli/kubeconfig/refresh.h"

#include "controller/base/certificate.h"
#include "controller/base/file.h"
#include "controller/base/log.h"
#include "controller/cli/kubeconfig/draft.h"
#include "controller/cli/kubeconfig/replace_file.h"
#include "controller/cli/session.h"
#include "controller/kube/api_transport.h"

namespace ccmigrate::cli::kubeconfig {
namespace {

// The API server learns of a new token through a watch, so it rejects it for a moment.
constexpr Duration kTokenPatience = 5s;
constexpr Duration kTokenPoll = 200ms;

bool isLoopback(const config::Url& url) {
  const auto ip = Ip::parse(url.address.host);
  return ip ? ip->isLoopback() : url.address.host == "localhost";
}

class Mender {
 public:
  Mender(Session& session, std::string path, RefreshOptions options)
      : session_(session),
        path_(std::move(path)),
        options_(std::move(options)),
        original_(readFile(path_, config::kMostKubeconfigBytes)),
        draft_(path_, original_) {}

  Task<Refresh> run() {
    co_await rediagnose();
    if (result_.diagnosis.sound()) co_return result_;
    const Diagnosis before = result_.diagnosis;
    std::exception_ptr failure;
    try {
      co_await mend();
      if (result_.diagnosis.sound() && !options_.dryRun) {
        result_.backup = replaceFile(path_, original_, draft_.text());
      }
    } catch (const Error&) {
      failure = std::current_exception();
    }
    if (result_.backup.empty()) co_await withdrawToken();
    if (failure) std::rethrow_exception(failure);
    if (!result_.diagnosis.sound()) explainFailure(before);
    co_return result_;
  }

 private:
  Task<void> rediagnose() { result_.diagnosis = co_await diagnose(session_, draft_.access()); }

  [[nodiscard]] bool stopsAt(Part part) const {
    return !result_.diagnosis.sound() && result_.diagnosis.problems.front().part == part;
  }

  void giveUp(std::string why) { result_.diagnosis.problems.front().remedy = std::move(why); }

  Task<void> mend() {
    cluster_ = co_await readPublications(session_);
    if (stopsAt(Part::Server)) co_await mendServer();
    if (stopsAt(Part::Ca)) co_await mendCa();
    // A CA that has expired or cannot be read hides a server that is gone.
    if (stopsAt(Part::Ca) && !options_.server.empty()) {
      co_await mendServer();
      if (stopsAt(Part::Ca)) co_await mendCa();
    }
    if (stopsAt(Part::Credential)) co_await mendCredential();
  }

  [[nodiscard]] std::optional<Offer> serverOnOffer() const {
    if (!options_.server.empty()) return Offer{options_.server, "--server"};
    if (cluster_.server) return cluster_.server;
    // A loopback address is likely to be the administrator's own tunnel.
    const config::Url own = session_.transportOf(session_.client()).access().server;
    if (isLoopback(own) && !isLoopback(draft_.access().server)) return std::nullopt;
    return Offer{own.origin() + own.target, "the trusted kubeconfig"};
  }

  // A server that is down is not stale, and a file of another cluster is not ours to move: without
  // --server, the file's own CA must vouch for the new address.
  Task<void> mendServer() {
    const auto offer = serverOnOffer();
    Draft moved = draft_;
    if (offer) moved.setServer(offer->value);
    if (moved.access().server == draft_.access().server) {
      if (stopsAt(Part::Server))
        giveUp("bring that server back, or name its successor with --server");
      co_return;
    }
    if (options_.server.empty()) {
      const bool sameCluster = co_await verifiesServer(session_, moved.access());
      if (!sameCluster || !moved.access().ca.given()) {
        giveUp(
            fmt::format("its CA does not vouch for {} either; if the file is of this cluster, "
                        "name the server with --server",
                        moved.access().server.origin()));
        co_return;
      }
    }
    adopt(std::move(moved), Part::Server, fmt::format("{}, from {}", offer->value, offer->origin));
    co_await rediagnose();
  }

  // The first of the cluster's CAs that verifies the file's server, which shows whose server it is.
  Task<std::optional<Offer>> caOfServer() {
    for (const Offer& offer : cluster_.cas) {
      config::ClusterAccess trial = draft_.access();
      // Certificates alone: an administrator's CA file can hold the CA's key too.
      trial.ca = {.data = toPem(Certificate::parseAll(offer.value))};
      if (!trial.ca.given()) continue;
      const bool verified = co_await verifiesServer(session_, trial);
      if (verified) co_return Offer{trial.ca.data, offer.origin};
    }
    co_return std::nullopt;
  }

  Task<void> mendCa() {
    const auto offer = co_await caOfServer();
    if (!offer) {
      giveUp(
          "no CA of the trusted cluster verifies that server; check that it is up, and that "
          "--kubeconfig is for the same cluster");
      co_return;
    }
    Draft mended = draft_;
    mended.setCa(offer->value);
    adopt(std::move(mended), Part::Ca, "from " + offer->origin);
    co_await rediagnose();
  }

  // Proving a token means sending it, so it must be this cluster's server that gets it.
  Task<bool> serverIsThisClusters() {
    const config::ClusterAccess file = draft_.access();
    if (file.insecure) co_return false;
    if (file.server == session_.transportOf(session_.client()).access().server) co_return true;
    const auto offer = co_await caOfServer();
    co_return offer.has_value();
  }

  Task<void> mendCredential() {
    if (draft_.access().user.exec) {
      giveUp("mend what its exec plugin gives, or remove that section to have a token put in");
      co_return;
    }
    const bool ours = co_await serverIsThisClusters();
    if (!ours) {
      giveUp(
          "the file does not verify its server as one of the trusted cluster's, so it gets no "
          "token of that cluster; check --kubeconfig, and remove any insecure-skip-tls-verify");
      co_return;
    }
    if (options_.dryRun) {
      result_.changes.push_back({Part::Credential, "a token, which a dry run does not obtain"});
      result_.diagnosis = {};
      co_return;
    }
    const Token token = co_await obtainToken(session_, cluster_.openShift, options_.token);
    createdSecret_ = token.createdSecret;
    Draft mended = draft_;
    mended.setToken(token.offer.value);
    adopt(std::move(mended), Part::Credential, token.offer.origin);
    co_await proveToken();
  }

  Task<void> proveToken() {
    const Instant deadline = session_.clock().now() + kTokenPatience;
    co_await rediagnose();
    while (!createdSecret_.empty() && stopsAt(Part::Credential) &&
           session_.clock().now() < deadline) {
      co_await session_.clock().sleep(kTokenPoll);
      co_await rediagnose();
    }
    if (stopsAt(Part::Credential)) {
      giveUp(createdSecret_.empty() ? "the cluster's own node-bootstrapper token is dead"
                                    : "the API server needs --enable-bootstrap-token-auth");
    }
  }

  Task<void> withdrawToken() {
    if (createdSecret_.empty()) co_return;
    const auto result = co_await session_.writer().write(runtime::Write::remove(createdSecret_));
    if (!result.done()) {
      log::warning("an unused bootstrap token stays until it expires",
                   {{"secret", createdSecret_}, {"cause", result.message}});
    }
  }

  void adopt(Draft draft, Part part, std::string description) {
    draft_ = std::move(draft);
    result_.changes.push_back({part, std::move(description)});
  }

  // The file is as it was: its first problem stands, with what kept the copy from working.
  void explainFailure(Diagnosis before) {
    Problem obstacle = result_.diagnosis.problems.front();
    if (result_.changes.empty()) return;
    obstacle.cause =
        fmt::format("with a new {}, {}", nameOf(result_.changes.back().part), obstacle.cause);
    for (Problem& problem : before.problems) problem.remedy.clear();
    before.problems.push_back(std::move(obstacle));
    result_ = {std::move(before)};
  }

  Session& session_;
  std::string path_;
  RefreshOptions options_;
  std::string original_;
  Draft draft_;
  Publications cluster_;
  std::string createdSecret_;
  Refresh result_;
};

}  // namespace

Task<Refresh> refresh(Session& session, std::string path, RefreshOptions options) {
  Mender mender(session, std::move(path), std::move(options));
  co_return co_await mender.run();
}

}  // namespace ccmigrate::cli::kubeconfig
