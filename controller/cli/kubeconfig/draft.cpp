#include "controller/cli/kubeconfig/draft.h"

#include <algorithm>

#include "controller/base/error.h"
#include "controller/base/yaml.h"

namespace ccmigrate::cli::kubeconfig {
namespace {

JsonRef entryOf(Json& root, const std::string& kind, const std::string& name) {
  JsonRef list = root.child(kind + "s");
  for (size_t i = 0; i < list.size(); ++i) {
    if (list.at(i)["name"].text() == name) return list.item(i).child(kind);
  }
  throw Error("its context names no {}; add one", kind);
}

bool readsAs(std::string text, const std::vector<Document>& wanted) {
  try {
    return std::ranges::equal(parseDocuments(std::move(text), "draft"), wanted,
                              [](const auto& a, const auto& b) { return a.root == b.root; });
  } catch (const Error&) {
    return false;
  }
}

std::string rewritten(const std::vector<Document>& documents, bool asJson) {
  Strings parts;
  for (const auto& each : documents) {
    parts.push_back(asJson ? each.root.pretty() + "\n" : toYaml(each.root));
  }
  return join(parts, asJson ? "" : "---\n");
}

}  // namespace

Draft::Draft(const std::string& path, std::string text) : path_(path), text_(std::move(text)) {
  static_cast<void>(access());
}

config::ClusterAccess Draft::access() const {
  return config::selectContext({config::KubeconfigFile::parse(path_, text_)}, {});
}

void Draft::setServer(const std::string& url) {
  set("cluster", access().clusterName, "server", url, {});
}

void Draft::setCa(const std::string& bundle) {
  set("cluster", access().clusterName, "certificate-authority-data", encodeBase64(bundle),
      {"certificate-authority"});
}

void Draft::setToken(const std::string& token) {
  set("user", access().userName, "token", token,
      {"tokenFile", "client-certificate", "client-certificate-data", "client-key",
       "client-key-data", "username", "password"});
}

void Draft::set(const std::string& kind, const std::string& name, const std::string& key,
                const std::string& value, const Strings& displaced) {
  auto documents = parseDocuments(text_, path_);
  JsonRef entry = entryOf(documents.front().root, kind, name);
  const std::string old = entry[key].string();
  for (const auto& other : displaced) entry.erase(other);
  entry.set(key, value);

  // The old value may stand elsewhere too; reading the result back tells which place is the one.
  constexpr int kMostTries = 8;
  size_t at = old.empty() ? std::string::npos : text_.find(old);
  for (int i = 0; i < kMostTries && at != std::string::npos; ++i, at = text_.find(old, at + 1)) {
    std::string edited = std::string(text_).replace(at, old.size(), value);
    if (readsAs(edited, documents)) {
      text_ = std::move(edited);
      return;
    }
  }
  text_ = rewritten(documents, trim(text_).starts_with('{'));
}

}  // namespace ccmigrate::cli::kubeconfig
