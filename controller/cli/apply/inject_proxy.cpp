#include "controller/cli/apply/inject_proxy.h"

#include <array>

#include <openssl/x509.h>

#include "controller/base/certificate.h"
#include "controller/base/error.h"
#include "controller/kube/discovery.h"

namespace ccmigrate::apply {
namespace {

// Of the Secret, the ConfigMap and the volume.
constexpr std::string_view kName = "ccmigrate-proxy";
constexpr std::string_view kMountPath = "/etc/ccmigrate-proxy";
// Debian's and Red Hat's, which setting SSL_CERT_DIR would otherwise hide.
constexpr std::string_view kSystemFolders = "/etc/ssl/certs:/etc/pki/tls/certs";

struct Workload {
  std::string_view group;
  std::string_view kind;
  std::string_view podSpec;
};

constexpr std::array<Workload, 9> kWorkloads{{
    {"", "Pod", "spec"},
    {"", "ReplicationController", "spec.template.spec"},
    {"apps", "Deployment", "spec.template.spec"},
    {"apps", "DaemonSet", "spec.template.spec"},
    {"apps", "ReplicaSet", "spec.template.spec"},
    {"apps", "StatefulSet", "spec.template.spec"},
    {"apps.openshift.io", "DeploymentConfig", "spec.template.spec"},
    {"batch", "Job", "spec.template.spec"},
    {"batch", "CronJob", "spec.jobTemplate.spec.template.spec"},
}};

std::optional<JsonRef> podSpecOf(Manifest& manifest) {
  for (const auto& [group, kind, path] : kWorkloads) {
    if (kind != manifest.kind() || group != kube::groupOf(manifest.apiVersion())) continue;
    JsonRef value = manifest.root;
    for (const std::string_view key : split(path, '.')) {
      if (!value[key].isObject()) return std::nullopt;
      value = value.child(key);
    }
    return value;
  }
  return std::nullopt;
}

// OpenSSL finds a certificate in a folder only under the hash of its subject. Go reads any name.
StringMap hashedCertificates(const std::string& bundle) {
  StringMap files;
  for (const Certificate& certificate : Certificate::parseAll(bundle)) {
    const auto hash = X509_subject_name_hash(certificate.native());
    const std::string pem = toPem({certificate});
    int twin = 0;
    while (!files.try_emplace(fmt::format("{:08x}.{}", hash, twin), pem).second) ++twin;
  }
  if (files.empty() && !bundle.empty()) throw Error("the proxy's trust bundle has no certificate");
  return files;
}

void addUnlessNamed(JsonRef owner, std::string_view list, const Json& entry) {
  if (owner[list].exists() && !owner[list].isArray()) return;  // the server will name the fault
  for (const JsonView other : owner[list].items()) {
    if (other["name"] == entry["name"]) return;
  }
  owner.child(list).push(entry);
}

class Injection {
 public:
  explicit Injection(const WorkloadProxy& proxy)
      : certificates_(hashedCertificates(proxy.trustBundle)) {
    addVariable("HTTP_PROXY", proxy.httpProxy);
    addVariable("HTTPS_PROXY", proxy.httpsProxy);
    Strings exceptions;
    for (const std::string& entry : proxy.noProxy) {
      if (!entry.empty() && !contains(exceptions, entry)) exceptions.push_back(entry);
    }
    addVariable("NO_PROXY", join(exceptions, ","));
  }

  void applyTo(JsonRef podSpec) const {
    for (const char* list : {"initContainers", "containers"}) {
      for (size_t i = 0; podSpec[list].at(i).isObject(); ++i) addTo(podSpec.child(list).item(i));
    }
    if (certificates_.empty()) return;
    addUnlessNamed(podSpec, "volumes",
                   Json::object({{"name", kName}, {"configMap", Json::object({{"name", kName}})}}));
  }

  void addObjects(const std::string& ns, std::vector<Manifest>& manifests) const {
    const auto add = [&](std::string_view kind, const StringMap& data) {
      if (data.empty()) return;
      const Json metadata = Json::object({{"name", kName}, {"namespace", ns}});
      manifests.push_back(
          {{Json::object(
               {{"apiVersion", "v1"}, {"kind", kind}, {"metadata", metadata}, {"data", data}})},
           "--inject-proxy"});
    };
    add("ConfigMap", certificates_);
    add("Secret", secrets_);
  }

 private:
  void addVariable(const std::string& name, const std::string& value) {
    if (value.empty()) return;
    Json& variable = variables_[name];
    if (contains(value, '@')) {
      secrets_[name] = encodeBase64(value);
      variable.child("valueFrom")
          .set("secretKeyRef", Json::object({{"name", kName}, {"key", name}}));
    } else {
      variable.set("value", value);
    }
  }

  void addTo(JsonRef container) const {
    Strings own;
    for (const JsonView entry : container["env"].items())
      own.push_back(lowerCase(entry["name"].text()));
    for (const auto& [name, source] : variables_) {
      if (contains(own, lowerCase(name))) continue;
      // curl reads only http_proxy, and other programs only the upper case.
      for (const std::string& spelling : {name, lowerCase(name)}) {
        Json variable = source;
        variable.set("name", spelling);
        addUnlessNamed(container, "env", variable);
      }
    }
    if (certificates_.empty()) return;
    const std::string folders = fmt::format("{}:{}", kMountPath, kSystemFolders);
    addUnlessNamed(container, "env", Json::object({{"name", "SSL_CERT_DIR"}, {"value", folders}}));
    addUnlessNamed(container, "volumeMounts",
                   Json::object({{"name", kName}, {"mountPath", kMountPath}, {"readOnly", true}}));
  }

  StringMap certificates_;
  StringMap secrets_;
  std::map<std::string, Json> variables_;
};

}  // namespace

void injectProxy(std::vector<Manifest>& manifests, const WorkloadProxy& proxy,
                 const std::string& defaultNamespace) {
  const Injection injection(proxy);
  Strings namespaces;
  for (Manifest& manifest : manifests) {
    const std::optional<JsonRef> podSpec = podSpecOf(manifest);
    if (!podSpec) continue;
    injection.applyTo(*podSpec);
    const std::string ns(manifest.ns().empty() ? defaultNamespace : manifest.ns());
    if (!contains(namespaces, ns)) namespaces.push_back(ns);
  }
  for (const std::string& ns : namespaces) injection.addObjects(ns, manifests);
}

}  // namespace ccmigrate::apply
