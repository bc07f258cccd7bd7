#include "controller/kube/discovery.h"

#include "controller/kube/client.h"

namespace ccmigrate::kube {
namespace {

constexpr size_t kMostRequests = 8;

std::string rootOf(std::string_view apiVersion) {
  const std::string_view group = groupOf(apiVersion);
  if (group.empty()) return "/api/" + urlComponent(apiVersion);
  return fmt::format("/apis/{}/{}", urlComponent(group),
                     urlComponent(apiVersion.substr(group.size() + 1)));
}

Task<std::string> explainAbsence(Client& client, std::string apiVersion) {
  Strings others;
  if (!groupOf(apiVersion).empty()) {
    const auto group = co_await client.get("/apis/" + urlComponent(groupOf(apiVersion)));
    for (const JsonView version : (group ? (*group)["versions"] : JsonView()).items()) {
      others.push_back(version["groupVersion"].string());
    }
  }
  const std::string instead = others.empty() ? "" : ", only " + join(others);
  co_return fmt::format("the cluster does not serve {}{}", apiVersion, instead);
}

Task<void> discoverVersion(Client& client, std::string apiVersion, Discovery::Version& version) {
  http::Request request{.target = rootOf(apiVersion)};
  http::Response response = co_await client.send(std::move(request));
  if (response.status == 404) {
    version.problem = co_await explainAbsence(client, apiVersion);
  } else if (response.status >= 500 && !groupOf(apiVersion).empty()) {
    version.problem = fmt::format("the API {} is down ({}); see kubectl get apiservices",
                                  apiVersion, refusalOf(response));
  } else if (!response.ok()) {
    throw ApiError("cannot ask what the cluster serves: " + refusalOf(response), response.status);
  } else {
    const Json list = Json::parse(std::move(response.body));
    for (const JsonView resource : list["resources"].items()) {
      const bool isSubresource = contains(resource["name"].text(), '/');
      if (isSubresource) continue;
      version.kinds.push_back({apiVersion, resource["kind"].string(), resource["name"].string(),
                               resource["namespaced"].boolean().value_or(false)});
    }
  }
}

}  // namespace

std::string ServedKind::path(std::string_view ns, std::string_view name) const {
  const std::string scope = namespaced ? "/namespaces/" + urlComponent(ns) : "";
  return fmt::format("{}{}/{}/{}", rootOf(apiVersion), scope, urlComponent(plural),
                     urlComponent(name));
}

const ServedKind* Discovery::find(std::string_view apiVersion, std::string_view kind) const {
  const auto version = versions.find(apiVersion);
  if (version == versions.end()) return nullptr;
  const auto found = std::ranges::find(version->second.kinds, kind, &ServedKind::kind);
  return found == version->second.kinds.end() ? nullptr : &*found;
}

std::string_view groupOf(std::string_view apiVersion) {
  const size_t slash = apiVersion.find('/');
  return apiVersion.substr(0, slash == std::string_view::npos ? 0 : slash);
}

Task<Discovery> discover(Client& client, Strings apiVersions) {
  std::ranges::sort(apiVersions);
  apiVersions.erase(std::unique(apiVersions.begin(), apiVersions.end()), apiVersions.end());
  Discovery discovery;
  auto work = [&](size_t i) {
    return discoverVersion(client, apiVersions[i], discovery.versions[apiVersions[i]]);
  };
  co_await forEachIndex(apiVersions.size(), kMostRequests, work);
  co_return discovery;
}

}  // namespace ccmigrate::kube
