#include "controller/api/resource.h"

#include <fmt/core.h>

#include "controller/base/text.h"

namespace ccmigrate::api {

std::string Resource::apiVersion() const {
  return group.empty() ? std::string(version) : fmt::format("{}/{}", group, version);
}

std::string Resource::fullName() const {
  return group.empty() ? std::string(plural) : fmt::format("{}.{}", plural, group);
}

std::string Resource::path(std::string_view ns, std::string_view name) const {
  std::string path = (group.empty() ? "/api/" : "/apis/") + apiVersion();
  if (!ns.empty()) path += "/namespaces/" + urlComponent(ns);
  path += '/';
  path += plural;
  if (!name.empty()) path += "/" + urlComponent(name);
  return path;
}

std::string Selection::text() const {
  const std::string kind = resource.fullName();
  if (name.empty()) return ns.empty() ? kind : fmt::format("{} in {}", kind, ns);
  return ns.empty() ? fmt::format("{} {}", kind, name) : fmt::format("{} {}/{}", kind, ns, name);
}

}  // namespace ccmigrate::api
