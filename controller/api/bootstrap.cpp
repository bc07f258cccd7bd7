#include "controller/api/bootstrap.h"

#include "controller/base/error.h"
#include "controller/base/yaml.h"

namespace ccmigrate::api {
namespace {

void readClusterInfo(std::string kubeconfig, PublishedCa& published) {
  try {
    const auto documents = parseDocuments(std::move(kubeconfig), "kubeconfig");
    if (documents.empty()) return;
    const JsonView cluster = documents.front().root["clusters"].at(0)["cluster"];
    published.bundle = decodeBase64(cluster["certificate-authority-data"].text()).value_or("");
    published.server = cluster["server"].string();
  } catch (const Error&) {
    // A node finds no CA in it either, and that is what gets reported.
    return;
  }
}

}  // namespace

void decode(JsonView json, PublishedCa& published) {
  const JsonView data = json["data"];
  if (data["kubeconfig"].exists()) {
    readClusterInfo(data["kubeconfig"].string(), published);
  } else if (json["type"].exists()) {
    // Of the two kinds, only a Secret has a type.
    published.bundle = decodeBase64(data["ca.crt"].text()).value_or("");
  } else {
    published.bundle = data[data["ca.crt"].exists() ? "ca.crt" : "ca-bundle.crt"].string();
  }
}

}  // namespace ccmigrate::api
