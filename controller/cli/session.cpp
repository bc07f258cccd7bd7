#include "controller/cli/session.h"

#include <cerrno>
#include <list>

#include <unistd.h>

#include "controller/base/log.h"
#include "controller/http/network_prober.h"
#include "controller/kube/api_transport.h"
#include "metrics/registry.h"

namespace ccmigrate::cli {
namespace {

struct Cluster {
  Cluster(std::optional<std::string> path, config::ClusterAccess access, Session& session)
      : kubeconfig(std::move(path)),
        transport(std::move(access), session.proxies()),
        client(transport, session.clock(), session.metrics()) {}

  // Nothing for the one that the flags select.
  std::optional<std::string> kubeconfig;
  kube::ApiTransport transport;
  kube::Client client;
};

}  // namespace

struct Session::Parts {
  kube::Client& clientOf(const std::optional<std::string>& kubeconfig, Session& session) {
    const auto known = std::ranges::find(clusters, kubeconfig, &Cluster::kubeconfig);
    if (known != clusters.end()) return known->client;
    auto access = kubeconfig ? config::findCluster(*kubeconfig, {})
                             : config::findCluster(options.kubeconfig, options.context);
    return clusters.emplace_back(kubeconfig, std::move(access), session).client;
  }

  [[nodiscard]] http::Route routeForProbe(const config::Url& target) const {
    return router->routeForProbe(
        target, clusters.empty() ? "" : clusters.front().transport.access().proxyUrl);
  }

  GlobalOptions options;
  SystemClock clock;
  SystemRandom random;
  metrics::Registry metrics;
  std::optional<config::LiveSettings> settings;
  std::shared_ptr<http::ProxyRouter> router;
  Subscription routerFollowsSettings;
  std::list<Cluster> clusters;
  std::optional<runtime::Writer> writer;
  std::optional<http::NetworkProber> prober;
};

Session::Session(GlobalOptions options) : parts_(std::make_unique<Parts>()) {
  parts_->options = std::move(options);
}

Session::~Session() = default;

const GlobalOptions& Session::options() const { return parts_->options; }

Clock& Session::clock() { return parts_->clock; }

Random& Session::random() { return parts_->random; }

metrics::Registry& Session::metrics() { return parts_->metrics; }

config::LiveSettings& Session::settings() {
  if (!parts_->settings) {
    config::Settings loaded = config::loadSettings(options().settingsFile);
    parts_->settings.emplace().replace(std::move(loaded));
  }
  return *parts_->settings;
}

void Session::allowMissingSettingsFile() {
  const std::string& path = options().settingsFile;
  if (path.empty() || access(path.c_str(), F_OK) == 0 || errno != ENOENT) return;
  log::warning("there is no settings file; the defaults hold until it appears", {{"file", path}});
  parts_->settings.emplace();
}

const std::shared_ptr<http::ProxyRouter>& Session::proxies() {
  if (!parts_->router) {
    const auto follow = [this] { parts_->router->setSettings(settings().get()->proxy); };
    parts_->routerFollowsSettings = settings().onChange(follow);
    parts_->router = std::make_shared<http::ProxyRouter>(config::proxyRulesFromEnvironment());
    follow();
  }
  return parts_->router;
}

kube::Client& Session::client() { return parts_->clientOf(std::nullopt, *this); }

kube::Client& Session::clientFor(const std::string& kubeconfig) {
  return parts_->clientOf(kubeconfig, *this);
}

kube::ApiTransport& Session::transportOf(const kube::Client& client) {
  const auto addressOf = [](const Cluster& cluster) { return &cluster.client; };
  return std::ranges::find(parts_->clusters, &client, addressOf)->transport;
}

std::string Session::defaultNamespace() {
  const std::string& ns = transportOf(client()).access().ns;
  return ns.empty() ? "default" : ns;
}

runtime::Writer& Session::writer() {
  if (!parts_->writer) parts_->writer.emplace(client(), runtime::Writer::Options{});
  return *parts_->writer;
}

http::Prober& Session::prober() {
  proxies();
  if (!parts_->prober) parts_->prober.emplace(std::bind_front(&Parts::routeForProbe, parts_.get()));
  return *parts_->prober;
}

Task<bool> Session::usesOAuthToken(const kube::Client& client) {
  const std::string token = co_await transportOf(client).token();
  co_return token.starts_with("sha256~");
}

}  // namespace ccmigrate::cli
