#include "controller/cli/machine_source.h"

#include "controller/api/snapshot.h"
#include "controller/base/error.h"
#include "controller/base/log.h"
#include "controller/cli/session.h"

namespace ccmigrate::cli {
namespace {

std::string_view groupOf(std::string_view api) { return api.substr(0, api.find('/')); }

std::string_view versionOf(std::string_view api) {
  return api.substr(std::min(groupOf(api).size() + 1, api.size()));
}

void validate(std::string_view api) {
  const std::string_view group = groupOf(api);
  const bool known =
      group == api::kOpenShiftMachines.group || group == api::kClusterApiMachines.group;
  const size_t odd = versionOf(api).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789");
  if (known && odd == std::string_view::npos) return;
  throw Error("\"{}\" is no Machine API; use {} or {}, with or without /VERSION", api,
              api::kOpenShiftMachines.group, api::kClusterApiMachines.group);
}

void narrow(api::Selection& selection, const std::vector<std::string_view>& apis) {
  std::vector<std::string_view> versions;
  for (const std::string_view api : apis) {
    if (groupOf(api) == selection.resource.group) versions.push_back(versionOf(api));
  }
  selection.excluded = versions.empty();
  if (versions.empty() || contains(versions, "")) return;
  selection.resource.version = versions.front();
  selection.resource.olderVersion = versions.size() > 1 ? versions.back() : "";
}

kube::Client& clientOf(Session& session, const std::string& kubeconfig) {
  return kubeconfig.empty() ? session.client() : session.clientFor(kubeconfig);
}

}  // namespace

std::vector<Option> MachineSource::options() {
  return {
      {"--management-cluster-kubeconfig", "The cluster that has the Machines, if it is another",
       &managementKubeconfig, "FILE"},
      {"--workload-cluster-kubeconfig", "The cluster that has the Nodes and CSRs, if it is another",
       &workloadKubeconfig, "FILE"},
      {"--machine-namespace", "Read only the Machines of this namespace", &ns, "NAME"},
      {"--api-group-version", "Read only this Machine API; repeatable", &apis, "GROUP[/VERSION]"},
      {.names = "--apigroup", .target = &deprecatedGroup, .hidden = true},
  };
}

kube::Client& MachineSource::management(Session& session) const {
  return clientOf(session, managementKubeconfig);
}

kube::Client& MachineSource::workload(Session& session) const {
  return clientOf(session, workloadKubeconfig);
}

void MachineSource::select(api::Snapshot& snapshot) const {
  if (!deprecatedGroup.empty() && !apis.empty()) {
    throw Error("--apigroup and --api-group-version exclude each other; keep the second");
  }
  if (managementKubeconfig != workloadKubeconfig && ns.empty()) {
    log::warning(
        "reading the Machines of every namespace; keep other clusters' out with "
        "--machine-namespace");
  }
  std::vector<std::string_view> chosen(apis.begin(), apis.end());
  if (!deprecatedGroup.empty()) chosen.emplace_back(deprecatedGroup);
  std::ranges::for_each(chosen, validate);
  for (auto* table : {&snapshot.openShiftMachines, &snapshot.clusterApiMachines}) {
    table->selection.ns = ns;
    if (!chosen.empty()) narrow(table->selection, chosen);
  }
}

}  // namespace ccmigrate::cli
