#include "tests/support/operator_account.h"

#include "controller/api/openshift.h"
#include "controller/cli/install/installation.h"

namespace ccmigrate::testing {
namespace {

constexpr std::string_view kRbacVersion = "rbac.authorization.k8s.io/v1";

void applyRbac(Api& api, const apply::Manifest& manifest) {
  const std::string plural = lowerCase(manifest.kind()) + "s";
  const api::Resource resource{"rbac.authorization.k8s.io", "v1", plural};
  if (!manifest.ns().empty()) api.ensureNamespace(manifest.ns());
  const auto write = runtime::Write::apply(resource.path(manifest.ns(), manifest.name()),
                                           manifest.root, "&force=true");
  const Api::Reply reply = api.call({write.method, write.target, write.body, write.contentType});
  if (reply.status >= 300) throw Error("cannot apply {}: {}", manifest.label(), reply.body);
}

Access lastRightOf(const apply::Manifest& role) {
  const JsonView rule = role.root["rules"].items().back();
  return {rule["verbs"].at(0).string(), rule["apiGroups"].at(0).string(),
          rule["resources"].at(0).string(), std::string(role.ns()),
          rule["resourceNames"].at(0).string()};
}

}  // namespace

bool operatorMay(Api& api, const Access& access) {
  const auto parts = split(access.resource, '/');
  Json review = Json::object();
  review.child("spec").set("user", kOperatorUser);
  review.child("spec").set("resourceAttributes",
                           Json::object({{"verb", access.verb},
                                         {"group", access.group},
                                         {"resource", parts.at(0)},
                                         {"subresource", parts.size() > 1 ? parts[1] : ""},
                                         {"namespace", access.ns},
                                         {"name", access.name}}));
  const Json answer = api.create("/apis/authorization.k8s.io/v1/subjectaccessreviews", review);
  return answer["status"]["allowed"].boolean().value_or(false);
}

std::string installOperatorAccount(ControlPlane& plane) {
  Api& api = plane.admin();
  const bool openShift = api.find(api::kClusterVersions.path()).has_value();
  std::vector<Access> awaited;
  for (const apply::Manifest& manifest : install::manifestsFor({.openShift = openShift})) {
    const bool forPrometheus = manifest.name() == "ccmigrate-scrape";
    if (manifest.apiVersion() != kRbacVersion || forPrometheus) continue;
    applyRbac(api, manifest);
    if (manifest.root["rules"].size() > 0) awaited.push_back(lastRightOf(manifest));
  }
  // The authorizer learns of roles through watches, a moment after they are stored.
  const auto granted = [&](const Access& access) { return operatorMay(api, access); };
  if (!eventually([&] { return std::ranges::all_of(awaited, granted); })) {
    throw Error("the operator's roles are not in force");
  }
  return plane.kubeconfigForToken(plane.serviceAccountToken(install::kNamespace, install::kName));
}

}  // namespace ccmigrate::testing
