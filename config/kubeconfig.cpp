#include "config/kubeconfig.h"

#include <algorithm>

#include "config/proxy.h"
#include "controller/base/error.h"
#include "controller/base/file.h"
#include "controller/base/yaml.h"

namespace ccmigrate::config {
namespace {

// One cluster, user or context, and the file that defines it.
class Entry {
 public:
  Entry(JsonView body, std::string path, std::string label)
      : body_(body), path_(std::move(path)), label_(std::move(label)) {}

  JsonView operator[](std::string_view key) const { return body_[key]; }
  [[nodiscard]] Entry child(std::string_view key) const { return {body_[key], path_, label_}; }

  [[noreturn]] void fail(std::string_view cause) const {
    throw Error("{}: {}: {}", path_, label_, cause);
  }

  [[nodiscard]] std::string text(std::string_view key) const {
    if (body_[key].exists() && !body_[key].isString()) {
      fail(fmt::format("{} must be a string; put it in quotes", key));
    }
    return body_[key].string();
  }

  [[nodiscard]] bool flag(std::string_view key) const {
    if (body_[key].exists() && !body_[key].boolean()) {
      fail(fmt::format("{} must be true or false", key));
    }
    return body_[key].boolean().value_or(false);
  }

  [[nodiscard]] std::vector<JsonView> list(std::string_view key) const {
    if (body_[key].exists() && !body_[key].isArray()) {
      fail(fmt::format("{} must be a list", printable(key)));
    }
    return body_[key].items();
  }

  [[nodiscard]] Strings texts(std::string_view key) const {
    if (!std::ranges::all_of(list(key), &JsonView::isString)) {
      fail(fmt::format("{} must be strings; put numbers in quotes", printable(key)));
    }
    return body_[key].strings();
  }

  [[nodiscard]] std::string besideFile(const std::string& path) const {
    if (path.empty() || path.starts_with('/')) return path;
    return path_.substr(0, path_.rfind('/') + 1) + path;
  }

  // From `key`, which names a file, or from `key`-data.
  [[nodiscard]] Material material(const std::string& key) const {
    auto data = decodeBase64(text(key + "-data"));
    if (!data) fail(key + "-data is not base64");
    Material found{besideFile(text(key)), std::move(*data)};
    if (!found.file.empty() && !found.data.empty()) {
      fail(fmt::format("{0} and {0}-data are both set; remove one", key));
    }
    return found;
  }

 private:
  JsonView body_;
  std::string path_;
  std::string label_;
};

std::string pathsOf(const std::vector<KubeconfigFile>& files) {
  Strings paths;
  for (const auto& file : files) paths.push_back(file.path);
  return join(paths);
}

Entry findEntry(const std::vector<KubeconfigFile>& files, const std::string& kind,
                const std::string& name) {
  const std::string label = fmt::format("{} \"{}\"", kind, printable(name));
  Strings others;
  for (const auto& file : files) {
    std::optional<Entry> found;
    for (const JsonView item : file.root[kind + "s"].items()) {
      others.push_back(printable(item["name"].text()));
      if (item["name"].text() != name) continue;
      if (found) found->fail("it is defined twice; remove one");
      found.emplace(item[kind], file.path, label);
    }
    if (found) return *found;
  }
  throw Error("{}: there is no {}; the {}s are: {}", pathsOf(files), label, kind,
              others.empty() ? "none" : joinSome(others, 10));
}

void readCluster(const Entry& cluster, ClusterAccess& access) {
  const std::string server = cluster.text("server");
  if (server.empty()) cluster.fail("it has no server");
  access.proxyUrl = trim(cluster.text("proxy-url"));
  std::string_view field = "server";
  try {
    access.server = Url::parse(server.find("://") == server.npos ? "https://" + server : server);
    if (access.server.scheme != "https" && access.server.scheme != "http") {
      throw Error("its scheme is not https or http");
    }
    field = "proxy-url";
    if (!access.proxyUrl.empty()) parseProxyUrl(access.proxyUrl);
  } catch (const Error& error) {
    cluster.fail(fmt::format("{} cannot be used: {}", field, error.what()));
  }
  while (access.server.target.ends_with('/')) access.server.target.pop_back();
  access.tlsServerName = cluster.text("tls-server-name");
  access.ca = cluster.material("certificate-authority");
  access.insecure = cluster.flag("insecure-skip-tls-verify");
  if (access.insecure && access.ca.given()) {
    cluster.fail("a certificate authority and insecure-skip-tls-verify are both set; remove one");
  }
}

ExecPlugin readExec(const Entry& exec, const Entry& cluster) {
  ExecPlugin plugin{.apiVersion = exec.text("apiVersion"),
                    .command = exec.text("command"),
                    .args = exec.texts("args"),
                    .installHint = exec.text("installHint"),
                    .interactiveMode = exec.text("interactiveMode"),
                    .provideClusterInfo = exec.flag("provideClusterInfo")};
  if (plugin.command.empty()) exec.fail("exec has no command");
  if (contains(plugin.command, '/')) plugin.command = exec.besideFile(plugin.command);
  if (plugin.apiVersion == "client.authentication.k8s.io/v1beta1") {
    if (plugin.interactiveMode.empty()) plugin.interactiveMode = "IfAvailable";
  } else if (plugin.apiVersion != "client.authentication.k8s.io/v1") {
    exec.fail("exec.apiVersion must be client.authentication.k8s.io/v1 or v1beta1");
  }
  if (!contains(Strings{"Never", "IfAvailable", "Always"}, plugin.interactiveMode)) {
    exec.fail("exec.interactiveMode must be Never, IfAvailable or Always");
  }
  for (const JsonView variable : exec.list("env")) {
    if (variable["name"].text().empty() ||
        (variable["value"].exists() && !variable["value"].isString())) {
      exec.fail("each of exec.env needs a name, and a value that is a string");
    }
    plugin.environment[variable["name"].string()] = variable["value"].string();
  }
  for (const JsonView extension : cluster["extensions"].items()) {
    if (extension["name"].text() == "client.authentication.k8s.io/exec") {
      plugin.clusterConfig = extension["extension"].dump();
    }
  }
  return plugin;
}

void readImpersonation(const Entry& entry, User& user) {
  const auto add = [&](const std::string& header, const std::string& value) {
    if (!value.empty()) user.impersonation.emplace_back("Impersonate-" + header, value);
  };
  add("User", entry.text("as"));
  add("Uid", entry.text("as-uid"));
  for (const auto& group : entry.texts("as-groups")) add("Group", group);
  const Entry extra = entry.child("as-user-extra");
  for (const auto& member : entry["as-user-extra"].members()) {
    for (const auto& value : extra.texts(member.key))
      add("Extra-" + urlComponent(member.key), value);
  }
}

User readUser(const Entry& entry, const Entry& cluster) {
  User user{.certificate = entry.material("client-certificate"),
            .key = entry.material("client-key"),
            .token = {entry.besideFile(entry.text("tokenFile")), entry.text("token")},
            .username = entry.text("username"),
            .password = entry.text("password")};
  if (user.certificate.given() && !user.key.given()) {
    entry.fail("it has a client certificate and no client-key or client-key-data");
  }
  if (user.token.given() && !user.username.empty()) {
    entry.fail("a token and a username are both set; remove one");
  }
  if (entry["auth-provider"].exists()) {
    entry.fail("auth-provider is not supported; use that provider's exec plugin, or a token");
  }
  if (entry["exec"].exists()) user.exec = readExec(entry.child("exec"), cluster);
  readImpersonation(entry, user);
  return user;
}

}  // namespace

std::string Material::read() const {
  if (file.empty()) return data;
  try {
    return readFile(file, kMostKubeconfigBytes);
  } catch (const Error&) {
    if (data.empty()) throw;
    return data;
  }
}

KubeconfigFile KubeconfigFile::parse(std::string path, std::string text) {
  auto documents = parseDocuments(std::move(text), path);
  if (documents.empty()) return {std::move(path), Json::object()};
  Json root = std::move(documents.front().root);
  if (!root.isObject() || (root["kind"].exists() && root["kind"].text() != "Config")) {
    throw Error("{} is not a kubeconfig: it must be a YAML or JSON object of kind Config", path);
  }
  for (const char* list : {"clusters", "users", "contexts"}) {
    if (root[list].exists() && !root[list].isArray()) {
      throw Error("{}: {} must be a list", path, list);
    }
  }
  return {std::move(path), std::move(root)};
}

KubeconfigFile KubeconfigFile::read(const std::string& path) {
  return parse(path, readFile(path, kMostKubeconfigBytes));
}

ClusterAccess selectContext(const std::vector<KubeconfigFile>& files, const std::string& context) {
  ClusterAccess access{.context = context};
  for (const auto& file : files) {
    if (access.context.empty()) access.context = file.root["current-context"].text();
  }
  if (access.context.empty()) {
    throw Error("{}: no current-context is set; set one with `kubectl config use-context`",
                pathsOf(files));
  }
  const Entry chosen = findEntry(files, "context", access.context);
  access.clusterName = chosen.text("cluster");
  access.userName = chosen.text("user");
  access.ns = chosen.text("namespace");
  const Entry cluster = findEntry(files, "cluster", access.clusterName);
  readCluster(cluster, access);
  if (!access.userName.empty()) {
    access.user = readUser(findEntry(files, "user", access.userName), cluster);
  }
  return access;
}

}  // namespace ccmigrate::config
