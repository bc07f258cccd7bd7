#include "controller/cli/dump/layout.h"

#include <array>
#include <span>

#include "controller/base/text.h"

namespace ccmigrate::cli::dump {
namespace {

using Layout = Place::Layout;
using Parts = std::span<const std::string_view>;

// The file's name without its extension; empty unless it is YAML or JSON.
std::string_view stemOf(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  const size_t dot = name.rfind('.');
  // macOS packs a "._NAME" beside each file.
  if (dot == std::string_view::npos || name.starts_with("._")) return {};
  constexpr std::array kExtensions{".yaml", ".yml", ".json"};
  return contains(kExtensions, lowerCase(name.substr(dot))) ? name.substr(0, dot) : "";
}

bool isGroup(std::string_view folder) {
  constexpr std::array kUndotted{"core", "apps", "policy", "batch", "autoscaling"};
  return contains(kUndotted, folder) || folder.find('.') != std::string_view::npos;
}

// `parts` are GROUP/PLURAL.yaml or GROUP/PLURAL/NAME.yaml.
Place placeInGroup(Parts parts, std::string_view stem, std::string_view ns) {
  const bool isList = parts.size() == 2;
  return {.layout = Layout::MustGather,
          .group = std::string(parts[0] == "core" ? "" : parts[0]),
          .plural = std::string(isList ? stem : parts[1]),
          .ns = std::string(ns),
          .name = std::string(isList ? "" : stem)};
}

}  // namespace

Place placeOf(std::string_view path) {
  const std::string_view stem = stemOf(path);
  if (stem.empty()) return {};
  const std::vector<std::string_view> all = split(path, '/');
  for (const size_t depth : {2, 3}) {
    if (all.size() <= depth) break;
    const Parts tail = Parts(all).last(depth);
    const std::string_view above = all[all.size() - depth - 1];
    if (above == "cluster-scoped-resources" && isGroup(tail[0]))
      return placeInGroup(tail, stem, "");
    if (all.size() == depth + 1 || all[all.size() - depth - 2] != "namespaces") continue;
    if (isGroup(tail[0])) return placeInGroup(tail, stem, above);
    if (tail[0] == "pods" && tail[1] == stem) {
      return {Layout::PodFolder, "", "pods", std::string(above), std::string(stem)};
    }
  }
  return {.layout = stem == "events" || stem == "replicasets" ? Layout::Ignored : Layout::Loose};
}

bool isLogFolder(std::string_view path) {
  const std::vector<std::string_view> all = split(path, '/');
  return all.size() >= 5 && all[all.size() - 5] == "namespaces" && all[all.size() - 3] == "pods";
}

bool marksClusterInfo(std::string_view path) { return stemOf(path) == "replication-controllers"; }

Place placeInClusterInfo(std::string_view path) {
  const std::string_view stem = stemOf(path);
  const std::string_view folder = folderOf(path);
  return {.layout = Layout::ClusterInfo,
          .group = stem == "deployments" || stem == "daemonsets" ? "apps" : "",
          .plural = std::string(stem),
          .ns = std::string(folder.substr(folder.rfind('/') + 1))};
}

std::string_view folderOf(std::string_view path) {
  const size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "" : path.substr(0, slash);
}

}  // namespace ccmigrate::cli::dump
