#include "controller/cli/kubeconfig/trusted_cluster.h"

#include "controller/api/feed.h"
#include "controller/api/openshift.h"
#include "controller/cli/optional_read.h"
#include "controller/cli/session.h"
#include "controller/kube/api_transport.h"

namespace ccmigrate::cli::kubeconfig {
namespace {

constexpr const char* kKubeadmGroup = "system:bootstrappers:kubeadm:default-node-token";

std::string pathOf(const api::TableState& table) {
  return table.selection.resource.path(table.selection.ns, table.selection.name);
}

Task<void> addPublished(kube::Client& client, const api::TableState& place, Publications& found) {
  const Json object = co_await readIfAllowed(client, pathOf(place));
  if (!object.exists()) co_return;
  const auto published = api::decodeObject<api::PublishedCa>(object);
  if (!published.bundle.empty()) found.cas.push_back({published.bundle, published.meta.key()});
  if (!published.server.empty() && !found.server) {
    found.server = Offer{published.server, published.meta.key()};
  }
}

std::string randomWord(Random& random, size_t length) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz0123456789";
  std::string word;
  while (word.size() < length) word += kLetters[random.below(kLetters.size())];
  return word;
}

// Each installer lets a group of its own file CSRs. Every token is in system:bootstrappers anyway.
Task<Strings> bootstrapGroups(kube::Client& client) {
  const Json bindings =
      co_await readIfAllowed(client, "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings");
  if (!bindings.exists()) co_return Strings(1, kKubeadmGroup);
  Strings groups;
  for (const JsonView binding : bindings["items"].items()) {
    if (binding["roleRef"]["name"].text() != "system:node-bootstrapper") continue;
    for (const JsonView subject : binding["subjects"].items()) {
      if (subject["kind"].text() == "Group" &&
          subject["name"].text().starts_with("system:bootstrappers:")) {
        groups.push_back(subject["name"].string());
      }
    }
  }
  if (contains(groups, kKubeadmGroup)) co_return Strings(1, kKubeadmGroup);
  std::ranges::sort(groups);
  groups.erase(std::unique(groups.begin(), groups.end()), groups.end());
  if (groups.size() > 1) {
    throw Error("several groups may bootstrap ({}); choose with --token-group", joinSome(groups));
  }
  co_return groups;
}

Json bootstrapSecret(const std::string& id, const std::string& secret, const std::string& expiry,
                     const Strings& groups) {
  Json data = Json::object({{"description", "Made by ccmigrate kubeconfig refresh."},
                            {"token-id", id},
                            {"token-secret", secret},
                            {"expiration", expiry},
                            {"usage-bootstrap-authentication", "true"}});
  if (!groups.empty()) data.set("auth-extra-groups", join(groups, ","));
  return Json::object({{"apiVersion", "v1"},
                       {"kind", "Secret"},
                       {"metadata", Json::object({{"name", "bootstrap-token-" + id}})},
                       {"type", "bootstrap.kubernetes.io/token"},
                       {"stringData", data}});
}

Task<Token> createBootstrapToken(Session& session, TokenOptions options) {
  if (options.groups.empty()) options.groups = co_await bootstrapGroups(session.client());
  const std::string id = randomWord(session.random(), 6);
  const std::string secret = randomWord(session.random(), 16);
  const std::string expiry = formatTime(session.clock().wallNow() + options.lifetime);
  auto write = runtime::Write::create(api::kSecrets.path("kube-system"),
                                      bootstrapSecret(id, secret, expiry, options.groups));
  const auto result = co_await session.writer().write(std::move(write));
  result.require("create a bootstrap token");
  co_return Token{
      {id + "." + secret, fmt::format("a new bootstrap token that expires at {}", expiry)},
      api::kSecrets.path("kube-system", "bootstrap-token-" + id)};
}

}  // namespace

Task<Publications> readPublications(Session& session) {
  kube::Client& client = session.client();
  const config::ClusterAccess own = session.transportOf(client).access();
  if (own.insecure || own.server.scheme != "https") {
    throw Error(
        "the connection to {} is not verified, so nothing that it says can be trusted; "
        "give --kubeconfig a file with the cluster's present CA",
        own.server.origin());
  }
  Publications found;
  const Json object = co_await readIfAllowed(client, api::kInfrastructures.path({}, "cluster"));
  if (object.exists()) {
    found.openShift = true;
    const auto url = api::decodeObject<api::Infrastructure>(object).apiServerInternalUrl;
    if (!url.empty()) found.server = Offer{url, "infrastructure/cluster"};
  }
  const api::BootstrapTrust places;
  co_await addPublished(client, places.openShiftServerCa, found);
  co_await addPublished(client, places.clusterInfo, found);
  if (own.ca.given()) found.cas.push_back({own.ca.read(), "the trusted kubeconfig"});
  co_await addPublished(client, places.openShiftSecret, found);
  co_await addPublished(client, places.rootCa, found);
  co_return found;
}

Task<Token> obtainToken(Session& session, bool openShift, TokenOptions options) {
  const api::BootstrapTrust places;
  const Json secret = co_await readIfAllowed(session.client(), pathOf(places.openShiftSecret));
  const std::string token = decodeBase64(secret["data"]["token"].text()).value_or("");
  if (!token.empty()) co_return Token{{token, "OpenShift's node-bootstrapper token"}};
  if (openShift) {
    throw Error("cannot get a token from {}: it is missing, empty, or not yours to read",
                places.openShiftSecret.selection.text());
  }
  co_return co_await createBootstrapToken(session, std::move(options));
}

}  // namespace ccmigrate::cli::kubeconfig
