#include "controller/cli/migration/ccm/manifests.h"

#include <array>

#include <openssl/sha.h>

#include "controller/api/feed.h"
#include "controller/policy/migration/kubernetes/owners.h"

namespace ccmigrate::cli::ccm {
namespace {

using apply::Manifest;

constexpr const char* kRoleName = "ccmigrate-leader-migration-ccm";

std::optional<api::Workload> workloadOf(const Manifest& manifest) {
  if (manifest.kind() != "Deployment" && manifest.kind() != "DaemonSet") return std::nullopt;
  return api::decodeObject<api::Workload>(manifest.root);
}

std::optional<policy::Manager> ccmOf(const Manifest& manifest) {
  const auto workload = workloadOf(manifest);
  if (!workload) return std::nullopt;
  return policy::asCloudControllerManager(manifest.kind(), workload->meta, workload->pod);
}

bool isNodeManager(const Manifest& manifest) {
  return manifest.kind() == "DaemonSet" && policy::isCloudNodeManager(workloadOf(manifest)->pod);
}

// Puts `flag` before the first `anchor`, be that an argument of its own or in a shell's script.
bool insertBefore(JsonRef container, std::string_view anchor, const std::string& flag) {
  for (const char* field : {"command", "args"}) {
    Strings words = container[field].strings();
    for (auto word = words.begin(); word != words.end(); ++word) {
      const size_t at = word->find(anchor);
      if (at == std::string::npos) continue;
      if (at == 0) {
        words.insert(word, flag);
      } else {
        const bool quoted = contains(std::string_view("\"'"), (*word)[at - 1]);
        word->insert(quoted ? at - 1 : at, shellWord(flag) + " ");
      }
      container.set(field, words);
      return true;
    }
  }
  return false;
}

void restrainFlags(Manifest& manifest, const policy::Manager& ccm, bool leaderMigration) {
  const auto index =
      std::ranges::find(ccm.pod.containers, ccm.container) - ccm.pod.containers.begin();
  JsonRef pod = manifest.root.child("spec").child("template").child("spec");
  const JsonRef container = pod.child("containers").item(static_cast<size_t>(index));
  // A repeated list adds up, and the first entry that names a controller decides.
  if (ccm.flags.runsController("cloud-node") &&
      !insertBefore(container, "--controllers", "--controllers=-cloud-node")) {
    insertBefore(container, "--cloud-provider", "--controllers=*,-cloud-node");
  }
  if (leaderMigration && !ccm.flags.isOn("enable-leader-migration")) {
    insertBefore(container, "--cloud-provider", "--enable-leader-migration=true");
  }
  const policy::Flags flags = ccmOf(manifest)->flags;
  if (flags.runsController("cloud-node") || !flags.isOn("leader-elect", true) ||
      (leaderMigration && !flags.isOn("enable-leader-migration"))) {
    throw Error(
        "{}:{}: {} cannot be started safely; give its container --cloud-provider, and do not turn "
        "--leader-elect or --enable-leader-migration off",
        manifest.source, manifest.line, printable(ccm.object()));
  }
}

// Without them the CCM would start, and run no cloud loop once kube-controller-manager let go.
Manifests leaseRights(const Manifest& ccm, const std::string& ns) {
  const JsonView pod = ccm.root["spec"]["template"]["spec"];
  const JsonView account =
      pod[pod["serviceAccountName"].exists() ? "serviceAccountName" : "serviceAccount"];
  const Json subject = Json::object({{"kind", "ServiceAccount"},
                                     {"name", account.exists() ? account.text() : "default"},
                                     {"namespace", ccm.ns().empty() ? ns : ccm.ns()}});
  constexpr const char* kText = R"(
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{name: {0}, namespace: kube-system}}
rules:
- {{apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{1}], verbs: [get, update]}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{name: {0}, namespace: kube-system}}
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: Role, name: {0}}}
subjects: [{2}]
)";
  return apply::parseManifests(
      fmt::format(kText, kRoleName, policy::kMigrationLease, subject.dump()), "Leader Migration");
}

}  // namespace

std::string digestOf(const Manifests& manifests) {
  std::string text;
  for (const Manifest& manifest : manifests) text += manifest.root.dump();
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  return encodeBase64(std::string(digest.begin(), digest.end()));
}

Manifests restrained(Manifests manifests, bool leaderMigration, const std::string& ns) {
  const bool hasNodeManager = std::erase_if(manifests, isNodeManager) > 0;
  const auto isCcm = [](const Manifest& manifest) { return ccmOf(manifest).has_value(); };
  if (const auto count = std::ranges::count_if(manifests, isCcm); count != 1) {
    throw Error("the manifests of --ccm need one Deployment or DaemonSet of a CCM, and have {}",
                count);
  }
  Manifest& manifest = *std::ranges::find_if(manifests, isCcm);
  const policy::Manager ccm = *ccmOf(manifest);
  if (!ccm.flags.runsController("cloud-node") && !hasNodeManager) {
    throw Error(
        "{}:{}: {} has cloud-node off; write the manifests as the CCM is to run in the end, since "
        "ccmigrate keeps cloud-node off until its step",
        manifest.source, manifest.line, printable(ccm.object()));
  }
  restrainFlags(manifest, ccm, leaderMigration);
  if (leaderMigration) std::ranges::move(leaseRights(manifest, ns), std::back_inserter(manifests));
  return manifests;
}

}  // namespace ccmigrate::cli::ccm
