#include "config/proxy_section.h"

namespace ccmigrate::config {
namespace {

std::string readUrl(const Setting& setting) {
  std::string url;
  setting.read(url);
  try {
    if (!url.empty()) parseProxyUrl(url);
  } catch (const Error& error) {
    setting.fail(error.what());
  }
  return url;
}

}  // namespace

ProxySettings readProxy(const Setting& section) {
  section.allowKeys({"httpsProxy", "httpProxy", "noProxy", "caFile", "direct"});
  Strings exemptions;
  for (const Setting& item : section["noProxy"].items()) exemptions.push_back(item.text());
  ProxySettings proxy{
      {readUrl(section["httpsProxy"]), readUrl(section["httpProxy"]), join(exemptions, ",")}};
  section["caFile"].read(proxy.caFile);
  section["direct"].read(proxy.direct);
  if (proxy.direct && !(proxy.rules.httpsProxy.empty() && proxy.rules.httpProxy.empty())) {
    section["direct"].fail("it contradicts the proxy named beside it; remove one");
  }
  return proxy;
}

}  // namespace ccmigrate::config
