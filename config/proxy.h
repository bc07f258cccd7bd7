#pragma once

#include <string>
#include <string_view>

#include "config/url.h"

namespace ccmigrate::config {

// In the order in which they win.
enum class ProxySource { Kubeconfig, Settings, Environment, OpenShift, None };

// "kubeconfig", "settings", "environment", "openshift" or "none".
std::string_view nameOf(ProxySource source);
// Where to change it, for a person: "the kubeconfig's proxy-url".
std::string_view placeOf(ProxySource source);

// What one source says. The URLs are as written, and can hold passwords.
struct ProxyRules {
  std::string httpsProxy;
  std::string httpProxy;
  std::string noProxy;

  bool operator==(const ProxyRules&) const = default;
};

// The `proxy` section of the settings file.
struct ProxySettings {
  ProxyRules rules;
  // PEM certificates that are trusted, beside the system's, for https:// proxies of any source.
  std::string caFile;
  // No proxy, whatever the environment and the cluster say.
  bool direct = false;

  [[nodiscard]] bool exempts(const HostPort& target) const;
  bool operator==(const ProxySettings&) const = default;
};

struct ProxySources {
  ProxySettings settings;
  ProxyRules environment;
  ProxyRules openShift;
};

struct ProxyChoice {
  ProxySource source = ProxySource::None;
  // As written. Empty for a direct connection.
  std::string url;

  bool operator==(const ProxyChoice&) const = default;
};

// The first source that names a proxy for the target's scheme decides, with its own NO_PROXY.
// `kubeconfigProxy` has none. The settings' noProxy holds for the sources below it too.
ProxyChoice chooseProxy(const ProxySources& sources, std::string_view kubeconfigProxy,
                        const Url& target);

// Whether a NO_PROXY list exempts `target`. Names are never resolved.
bool matchesNoProxy(std::string_view list, const HostPort& target);

// No scheme means http://. Throws Error, which never repeats the text.
Url parseProxyUrl(std::string_view text);

ProxyRules proxyRulesFromEnvironment();

}  // namespace ccmigrate::config
