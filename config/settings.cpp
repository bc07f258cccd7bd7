#include "config/settings.h"

#include "config/approval_section.h"
#include "config/proxy_section.h"
#include "config/setting.h"
#include "controller/base/file.h"

namespace ccmigrate::config {
namespace {

// The one setting of OpenShift's cluster-machine-approver, and the type that its file may declare.
void readStockApprover(const Setting& root, api::ApprovalSettings& approval) {
  std::string ignored;
  root["apiVersion"].read(ignored);
  root["kind"].read(ignored);
  const Setting section = root["nodeClientCert"];
  section.allowKeys({"disabled"});
  bool disabled = false;
  section["disabled"].read(disabled);
  if (disabled) approval.firstJoin = false;
}

}  // namespace

Settings parseSettings(std::string text, std::string_view source) {
  const std::vector<Document> documents = parseDocuments(std::move(text), source, Lines::Keep);
  if (documents.empty()) return {};
  if (documents.size() > 1) {
    throw Error("{}:{}: a second document starts here; merge it into the first", source,
                documents[1].line);
  }
  const Setting root(documents.front(), source);
  rejectStrayApprovalKeys(root);
  root.allowKeys({"approval", "proxy", "nodeClientCert", "apiVersion", "kind"});
  Settings settings;
  settings.approval = readApproval(root["approval"]);
  readStockApprover(root, settings.approval);
  settings.proxy = readProxy(root["proxy"]);
  return settings;
}

Settings loadSettings(const std::string& path) {
  if (path.empty()) return {};
  Settings settings = parseSettings(readFile(path, kMostSettingsBytes), path);
  // As in a kubeconfig, a relative path starts from the file that holds it.
  std::string& caFile = settings.proxy.caFile;
  if (!caFile.empty() && !caFile.starts_with('/')) caFile.insert(0, path, 0, path.rfind('/') + 1);
  return settings;
}

}  // namespace ccmigrate::config
