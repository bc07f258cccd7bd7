#pragma once

#include <string>
#include <string_view>

namespace ccmigrate::api {

struct Resource {
  // Empty for the core group.
  std::string_view group;
  std::string_view version;
  std::string_view plural;
  std::string_view kind;
  // Tried when the cluster does not serve `version`.
  std::string_view olderVersion;

  [[nodiscard]] std::string apiVersion() const;
  // "machines.machine.openshift.io", as kubectl and RBAC errors name it.
  [[nodiscard]] std::string fullName() const;
  // The URL path of the collection, or of one object. Namespace and name are escaped.
  [[nodiscard]] std::string path(std::string_view ns = {}, std::string_view name = {}) const;
};

// The objects of one resource that a table holds.
struct Selection {
  Resource resource;
  // Empty for every namespace.
  std::string ns;
  // Empty for every name.
  std::string name;
  // In the API's syntax.
  std::string fieldSelector;
  std::string labelSelector;
  // Asks the server for metadata alone.
  bool metadataOnly = false;
  // The administrator has ruled the resource out, so it is Absent without asking.
  bool excluded = false;

  // "configmaps kube-public/cluster-info", for messages.
  [[nodiscard]] std::string text() const;
};

}  // namespace ccmigrate::api
