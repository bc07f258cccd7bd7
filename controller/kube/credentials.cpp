#include "controller/kube/credentials.h"

#include "controller/base/log.h"
#include "controller/http/message.h"

namespace ccmigrate::kube {
namespace {

// A look is a few stat() calls, made only when a request is.
constexpr Duration kLookInterval = 1s;

config::FileWatch watchMaterial(const config::ClusterAccess& access) {
  return config::FileWatch(
      {access.ca.file, access.user.certificate.file, access.user.key.file, access.user.token.file});
}

// A file that is being rewritten is empty for a moment, which must not read as "none".
std::string readWhole(const config::Material& material) {
  std::string content = material.read();
  if (!material.file.empty() && trim(content).empty()) throw Error("{} is empty", material.file);
  return content;
}

std::string headersFor(const config::User& user, const std::string& token) {
  std::string headers;
  if (!token.empty()) {
    headers = http::headerLine("Authorization", "Bearer " + token);
  } else if (!user.username.empty()) {
    headers = http::headerLine("Authorization",
                               "Basic " + encodeBase64(user.username + ":" + user.password));
  }
  return headers;
}

}  // namespace

Credentials::Credentials(config::ClusterAccess access)
    : access_(std::move(access)),
      kubeconfigWatch_(access_.files),
      materialWatch_(watchMaterial(access_)) {
  try {
    rebuild(access_, issued_);
  } catch (const Error& error) {
    throw Error("cannot use {}: {}",
                access_.context.empty()
                    ? "the pod's service account"
                    : fmt::format("the kubeconfig's context \"{}\"", printable(access_.context)),
                error.what());
  }
}

Task<std::shared_ptr<const http::Endpoint>> Credentials::current() {
  if (clock_.now() >= nextLook_) followFiles();
  // Requests that arrive while the plugin runs share its answer.
  while (pluginRunning_) {
    co_await pluginEnded_.wait();
    if (!pluginFailure_.empty()) throw Error(pluginFailure_);
  }
  if (needsPlugin()) co_await askPlugin();
  co_return endpoint_;
}

void Credentials::doubt(const http::Endpoint& endpoint) {
  if (endpoint != *endpoint_) return;
  nextLook_ = {};
  issuedRefused_ = true;
}

void Credentials::followFiles() {
  nextLook_ = clock_.now() + kLookInterval;
  try {
    const bool edited = kubeconfigWatch_.changed();
    if (edited) rereadKubeconfig();
    if (materialWatch_.changed() || edited) rebuild(access_, issued_);
  } catch (const Error& error) {
    log::warning("keeping the previous credentials", {{"cause", error.what()}});
  }
}

void Credentials::rereadKubeconfig() {
  auto reread = config::loadKubeconfigs(access_.files, access_.context);
  if (reread.server != access_.server) {
    throw Error("the context now names the server {}; restart to use that one",
                reread.server.origin());
  }
  if (reread.user != access_.user) issued_.reset();
  access_ = std::move(reread);
  materialWatch_ = watchMaterial(access_);
}

bool Credentials::needsPlugin() const {
  const config::User& user = access_.user;
  // As in client-go, a credential that is written out wins over the plugin.
  if (!user.exec || user.token.given() || user.certificate.given() || !user.username.empty() ||
      !endpoint_->tls) {
    return false;
  }
  return !issued_ || issuedRefused_ || (issued_->expiry && *issued_->expiry <= clock_.wallNow());
}

Task<void> Credentials::askPlugin() {
  pluginRunning_ = true;
  pluginFailure_.clear();
  const std::unique_ptr<Credentials, void (*)(Credentials*)> evenIfCancelled(
      this, [](Credentials* self) {
        self->pluginRunning_ = false;
        self->pluginEnded_.notify();
      });
  try {
    std::optional<ExecCredential> issued = co_await runExecPlugin(access_);
    rebuild(access_, issued);
    issued_ = std::move(issued);
    issuedRefused_ = false;
  } catch (const Error& error) {
    pluginFailure_ = error.what();
    throw;
  }
}

void Credentials::rebuild(const config::ClusterAccess& access,
                          const std::optional<ExecCredential>& issued) {
  http::Endpoint endpoint{.server = access.server,
                          .shortcuts = access.shortcuts,
                          .tlsName = access.tlsServerName,
                          .proxyUrl = access.proxyUrl};
  // As in kubectl, no credential is sent in the clear.
  if (access.server.scheme == "https") {
    const config::User& user = access.user;
    http::TlsContext::Options options{
        .caBundle = readWhole(access.ca),
        .systemRoots = !access.ca.given(),
        .verify = !access.insecure,
        .certificate = issued ? issued->certificate : readWhole(user.certificate),
        .key = issued ? issued->key : readWhole(user.key),
        .resumeSessions = true};
    std::string token(trim(issued ? issued->token : readWhole(user.token)));
    endpoint.headers = headersFor(user, token);
    const bool same = endpoint_ && options == tlsOptions_ && endpoint.tlsName == endpoint_->tlsName;
    endpoint.tls = same ? endpoint_->tls : std::make_shared<http::TlsContext>(options);
    tlsOptions_ = std::move(options);
    token_ = std::move(token);
  }
  for (const auto& [name, value] : access.user.impersonation) {
    endpoint.headers += http::headerLine(name, value);
  }
  endpoint_ = std::make_shared<const http::Endpoint>(std::move(endpoint));
}

}  // namespace ccmigrate::kube
