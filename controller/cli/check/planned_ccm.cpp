#include "controller/cli/check/planned_ccm.h"

#include "controller/api/feed.h"

namespace ccmigrate::cli::check {
namespace {

std::optional<policy::Manager> asCcm(const apply::Manifest& manifest) {
  try {
    if (manifest.kind() == "Pod") {
      const auto pod = api::decodeObject<api::Pod>(manifest.root);
      return policy::asCloudControllerManager("Pod", pod.meta, pod.spec);
    }
    if (!manifest.root["spec"]["template"]["spec"]["containers"].exists()) return std::nullopt;
    const auto workload = api::decodeObject<api::Workload>(manifest.root);
    return policy::asCloudControllerManager(manifest.kind(), workload.meta, workload.pod);
  } catch (const Error& error) {
    throw Error("{}:{}: {}", manifest.source, manifest.line, error.what());
  }
}

// The keys under which a Secret or ConfigMap would hold a cloud configuration.
Strings configKeys(const std::vector<policy::Manager>& ccms) {
  Strings keys{"cloud.conf", "cloud-config", "azure.json", "vsphere.conf"};
  for (const policy::Manager& ccm : ccms) {
    const std::string path = ccm.flags.value("cloud-config").value_or("");
    keys.push_back(path.substr(path.rfind('/') + 1));
  }
  return keys;
}

void addCloudConfigs(const apply::Manifest& manifest, const Strings& keys, StringMap& configs) {
  const std::string object =
      fmt::format("{}/{}", lowerCase(manifest.kind()), api::decodeMeta(manifest.root).key());
  for (const std::string_view field : {"data", "stringData"}) {
    for (const auto& [key, value] : manifest.root[field].members()) {
      if (!contains(keys, key)) continue;
      const bool encoded = manifest.kind() == "Secret" && field == "data";
      const auto text = encoded ? decodeBase64(value.text()) : value.string();
      if (!text) throw Error("{}:{}: data.{} is not base64", manifest.source, manifest.line, key);
      configs[object] = *text;
    }
  }
}

}  // namespace

void addPlannedCcms(const std::vector<apply::Manifest>& manifests,
                    policy::PreflightInputs& inputs) {
  for (const apply::Manifest& manifest : manifests) {
    if (auto ccm = asCcm(manifest)) inputs.plannedCcms.push_back(std::move(*ccm));
  }
  if (inputs.plannedCcms.empty()) {
    throw Error(
        "the manifests of --ccm hold no CCM: no container's name, image or command ends in "
        "cloud-controller-manager, or is vSphere's. Render a Helm chart first, with `helm "
        "template`");
  }
  const Strings keys = configKeys(inputs.plannedCcms);
  for (const apply::Manifest& manifest : manifests) {
    if (manifest.kind() == "Secret" || manifest.kind() == "ConfigMap") {
      addCloudConfigs(manifest, keys, inputs.cloudConfigs);
    }
  }
}

}  // namespace ccmigrate::cli::check
