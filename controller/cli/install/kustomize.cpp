#include "controller/cli/install/kustomize.h"

#include <boost/algorithm/string/replace.hpp>

#include "config/embedded.h"

namespace ccmigrate::install {
namespace {

using Manifests = std::vector<apply::Manifest>;

Json parseOne(std::string_view text, std::string_view source) {
  return std::move(parseDocuments(std::string(text), source).at(0).root);
}

JsonRef stepInto(JsonRef parent, const std::string& key) {
  if (!parent.isArray()) return parent.child(key);
  return key == "-" ? parent.addItem() : parent.item(std::stoul(key));
}

// One operation of a JSON Patch: to set a value, append an item, or remove a member.
void patch(JsonRef value, JsonView operation) {
  Strings keys;
  for (const std::string_view key : split(operation["path"].text().substr(1), '/')) {
    keys.push_back(boost::replace_all_copy(std::string(key), "~1", "/"));
  }
  for (size_t i = 0; i + 1 < keys.size(); ++i) value = stepInto(value, keys[i]);
  if (operation["op"].text() == "remove") {
    value.erase(keys.back());
  } else {
    stepInto(value, keys.back()).assign(operation["value"]);
  }
}

apply::Manifest generateConfigMap(const std::string& folder, JsonView generator) {
  Json object = Json::object({{"apiVersion", "v1"}, {"kind", "ConfigMap"}});
  object.set("metadata", Json::object({{"name", generator["name"]},
                                       {"namespace", generator["namespace"]},
                                       {"labels", generator["options"]["labels"]}}));
  for (const std::string& file : generator["files"].strings()) {
    object.child("data").set(file, config::embeddedFile(folder + file));
  }
  return {{std::move(object)}, folder + "kustomization.yaml"};
}

// `folder` ends in a slash.
void build(const std::string& folder, Manifests& manifests) {
  const std::string source = folder + "kustomization.yaml";
  const Json kustomization = parseOne(config::embeddedFile(source), source);
  for (const std::string& resource : kustomization["resources"].strings()) {
    const std::string path = folder + resource;
    if (path.ends_with(".yaml")) {
      std::ranges::move(apply::parseManifests(std::string(config::embeddedFile(path)), path),
                        std::back_inserter(manifests));
    } else {
      build(path + "/", manifests);
    }
  }
  for (const JsonView generator : kustomization["configMapGenerator"].items()) {
    manifests.push_back(generateConfigMap(folder, generator));
  }
  for (const JsonView entry : kustomization["patches"].items()) {
    const Json operations = parseOne(entry["patch"].text(), source);
    for (apply::Manifest& manifest : manifests) {
      if (manifest.kind() != entry["target"]["kind"].text()) continue;
      const JsonView name = entry["target"]["name"];
      if (name.exists() && manifest.name() != name.text()) continue;
      for (const JsonView operation : operations.items()) patch(manifest.root, operation);
    }
  }
}

}  // namespace

Manifests kustomize(const Strings& folders) {
  Manifests manifests;
  for (const std::string& folder : folders) build(folder + "/", manifests);
  return manifests;
}

}  // namespace ccmigrate::install
