#include "config/proxy.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "controller/base/error.h"
#include "controller/base/file.h"
#include "controller/base/ip.h"
#include "controller/base/text.h"

namespace ccmigrate::config {
namespace {

constexpr auto kNowhere = std::string_view::npos;

// A '%' that starts no escape is taken as itself, as whoever typed the password meant it.
std::string percentDecoded(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const char* digits = text.data() + i + 1;
    if (text[i] == '%' && i + 2 < text.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      decoded += static_cast<char>(byte);
      i += 2;
    } else {
      decoded += text[i];
    }
  }
  return decoded;
}

std::string_view withoutFinalDot(std::string_view name) {
  return name.ends_with('.') ? name.substr(0, name.size() - 1) : name;
}

bool matchesEntry(std::string_view entry, const HostPort& target) {
  if (entry == "*") return true;
  const auto ip = Ip::parse(target.host);
  if (const auto range = IpRange::parse(entry)) return ip && range->contains(*ip);

  if (const size_t colon = entry.rfind(':'); colon != kNowhere && !entry.ends_with(']')) {
    if (parseInteger(entry.substr(colon + 1)) != target.port) return false;
    entry = entry.substr(0, colon);
  }
  if (entry.starts_with('[') && entry.ends_with(']')) entry = entry.substr(1, entry.size() - 2);
  if (ip) return ip == Ip::parse(entry);

  if (entry.starts_with("*.")) entry.remove_prefix(1);
  entry = withoutFinalDot(entry);
  const std::string_view host = withoutFinalDot(target.host);
  if (entry.empty() || !host.ends_with(entry)) return false;
  return entry.starts_with('.') || host == entry || host[host.size() - entry.size() - 1] == '.';
}

bool isLocal(const std::string& host) {
  const auto ip = Ip::parse(host);
  return ip ? ip->isLoopback() : host == "localhost";
}

std::string eitherCase(const char* name) {
  std::string value(trim(environmentVariable(name)));
  return value.empty() ? std::string(trim(environmentVariable(lowerCase(name).c_str()))) : value;
}

}  // namespace

std::string_view nameOf(ProxySource source) {
  constexpr std::array kNames{"kubeconfig", "settings", "environment", "openshift", "none"};
  return kNames.at(static_cast<size_t>(source));
}

std::string_view placeOf(ProxySource source) {
  constexpr std::array kPlaces{"the kubeconfig's proxy-url", "the settings file's proxy section",
                               "the environment's HTTPS_PROXY or HTTP_PROXY",
                               "OpenShift's proxy/cluster", "nowhere"};
  return kPlaces.at(static_cast<size_t>(source));
}

bool ProxySettings::exempts(const HostPort& target) const {
  return direct || matchesNoProxy(rules.noProxy, target);
}

ProxyChoice chooseProxy(const ProxySources& sources, std::string_view kubeconfigProxy,
                        const Url& target) {
  if (!kubeconfigProxy.empty()) return {ProxySource::Kubeconfig, std::string(kubeconfigProxy)};
  if (sources.settings.exempts(target.address)) return {ProxySource::Settings};
  for (const auto& [source, rules] : {std::pair(ProxySource::Settings, &sources.settings.rules),
                                      std::pair(ProxySource::Environment, &sources.environment),
                                      std::pair(ProxySource::OpenShift, &sources.openShift)}) {
    const std::string& url = target.scheme == "http" ? rules->httpProxy : rules->httpsProxy;
    if (url.empty()) continue;
    const bool exempt =
        isLocal(target.address.host) || matchesNoProxy(rules->noProxy, target.address);
    return {source, exempt ? "" : url};
  }
  return {};
}

bool matchesNoProxy(std::string_view list, const HostPort& target) {
  const std::string entries = lowerCase(list);
  return std::ranges::any_of(split(entries, ','),
                             [&](auto entry) { return matchesEntry(trim(entry), target); });
}

Url parseProxyUrl(std::string_view text) {
  text = trim(text);
  std::string scheme = "http";
  if (const size_t end = text.find("://"); end != kNowhere && end == text.find(':')) {
    scheme = lowerCase(text.substr(0, end));
    text.remove_prefix(end + 3);
  }
  if (scheme == "socks5h") scheme = "socks5";
  if (scheme != "http" && scheme != "https" && scheme != "socks5") {
    throw Error("its scheme is not http, https or socks5");
  }
  // Split here, since a URL parser would take a bare '/', '#' or '?' in the password for the end of
  // the host, and so put a piece of the password where messages show it.
  const size_t at = text.rfind('@');
  Url url = Url::parse(scheme + "://" + std::string(text.substr(at == kNowhere ? 0 : at + 1)));
  if (at != kNowhere) {
    const size_t colon = std::min(text.find(':'), at);
    url.user = percentDecoded(text.substr(0, colon));
    if (colon < at) url.password = percentDecoded(text.substr(colon + 1, at - colon - 1));
  }
  url.target.clear();
  return url;
}

ProxyRules proxyRulesFromEnvironment() {
  return {eitherCase("HTTPS_PROXY"), eitherCase("HTTP_PROXY"), eitherCase("NO_PROXY")};
}

}  // namespace ccmigrate::config
