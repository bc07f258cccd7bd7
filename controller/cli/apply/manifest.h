#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "controller/base/yaml.h"

namespace ccmigrate::apply {

// "Service shop/web".
std::string labelOf(std::string_view kind, std::string_view ns, std::string_view name);

// What should be one Kubernetes object, and where it was written. Nothing has checked it yet.
struct Manifest : Document {
  std::string source;
  // Left out, and no fault, on a cluster that does not serve its kind.
  bool optional = false;

  [[nodiscard]] std::string_view apiVersion() const { return root["apiVersion"].text(); }
  [[nodiscard]] std::string_view kind() const { return root["kind"].text(); }
  [[nodiscard]] std::string_view ns() const { return root["metadata"]["namespace"].text(); }
  [[nodiscard]] std::string_view name() const { return root["metadata"]["name"].text(); }
  [[nodiscard]] std::string label() const { return labelOf(kind(), ns(), name()); }

  // The line of a field as the API server names it: `spec.ports[0].port`, `data[a.b]` or
  // `.spec.containers[name="web"].image`. Else that of the nearest field around it.
  [[nodiscard]] int lineOfField(std::string_view field) const;
};

// The documents of a text, with each List replaced by its items. Throws Error.
std::vector<Manifest> parseManifests(std::string text, const std::string& source);

struct Input {
  std::vector<Manifest> manifests;
  // One message for each path that could not be read or parsed.
  Strings errors;
  Strings skippedFolders;
};

enum class Subfolders { Skip, Read };

// A path is a file, a folder of .yaml, .yml and .json files, or "-" for standard input.
Input readInput(const Strings& paths, Subfolders subfolders);

// All or nothing: throws Error, with every message, unless each path was read.
std::vector<Manifest> readManifests(const Strings& paths, Subfolders subfolders = Subfolders::Skip);

}  // namespace ccmigrate::apply
