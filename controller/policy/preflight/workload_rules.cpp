// Whether pods can leave each node, and start again on one whose kubelet has no provider.

#include <array>
#include <set>

#include "controller/api/selector.h"
#include "controller/policy/preflight/review.h"

namespace ccmigrate::policy::preflight {
namespace {

bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// Whether an in-tree kubelet of that cloud signs in to the image's registry by itself.
bool needsCloudCredentials(Cloud cloud, std::string_view image) {
  const std::string_view host = image.substr(0, image.find('/'));
  if (cloud == Cloud::Aws) return mentions(host, ".dkr.ecr");
  if (cloud == Cloud::Azure) return mentions(host, ".azurecr.");
  constexpr std::array kPublic{"k8s.gcr.io/",
                               "gke.gcr.io/",
                               "mirror.gcr.io/",
                               "gcr.io/distroless/",
                               "gcr.io/gke-release/",
                               "gcr.io/google-containers/",
                               "gcr.io/google_containers/",
                               "gcr.io/kubebuilder/"};
  return (host == "gcr.io" || host.ends_with(".gcr.io") || host.ends_with(".pkg.dev")) &&
         std::ranges::none_of(kPublic, [&](const char* start) { return image.starts_with(start); });
}

void registryCredentials(const Facts& facts, Review& review) {
  const Platform& platform = facts.platform;
  if (!runsOn({Cloud::Aws, Cloud::Azure, Cloud::Gcp}, facts, review)) return;
  const bool ecr = platform.cloud == Cloud::Aws;
  if (!pullsWithCloudCredentials(platform)) {
    return review.doesNotApply("kubelets of this release need a credential provider already");
  }
  if (!review.sees(facts.cluster.podImages)) return;
  // By namespace, since an accepted finding must outlive the pod.
  std::map<std::string, std::set<std::string>> images;
  for (const auto& [key, pod] : facts.cluster.podImages.objects) {
    for (const std::string& image : pod.images) {
      if (!pod.hasPullSecret && needsCloudCredentials(platform.cloud, image)) {
        images[pod.meta.ns].insert(image);
      }
    }
  }
  for (const auto& [ns, names] : images) {
    review.report(
        {.severity = ecr ? Severity::Blocker : Severity::Warning,
         .object = "namespace/" + ns,
         .message = fmt::format("pods without a pull secret run {}",
                                joinSome({names.begin(), names.end()}, 2)),
         .remedy = platform.openShift
                       ? fmt::format("Give the pods' service accounts a pull secret, or upgrade "
                                     "instead: OpenShift sets up a credential provider from {}.",
                                     ecr ? "4.14" : "4.16")
                       : "Give each kubelet the cloud's credential provider "
                         "(--image-credential-provider-config and -bin-dir), or the pods a pull "
                         "secret."});
  }
}

bool isZoneKey(std::string_view key) { return key.ends_with("zone") || key.ends_with("region"); }

// What a node must match for the volume, any one of which will do; none when any node will.
std::vector<api::LabelSelector> zoneTerms(const api::PersistentVolume& volume) {
  std::vector<api::LabelSelector> terms = volume.nodeTerms;
  if (terms.empty()) terms.emplace_back();
  for (api::LabelSelector& term : terms) {
    std::erase_if(term.requirements, [](const auto& each) { return !isZoneKey(each.key); });
    for (const auto& [key, value] : volume.topology) {
      // A volume in several zones has "a__b".
      Strings zones;
      for (const std::string_view zone : split(value, '_')) {
        if (!zone.empty()) zones.emplace_back(zone);
      }
      if (!mentions(value, "__")) zones = {value};
      api::LabelSelector::Requirement labelled{key, api::LabelSelector::Operator::In, zones};
      if (!contains(term.requirements, labelled)) term.requirements.push_back(std::move(labelled));
    }
    if (term.requirements.empty()) return {};
  }
  return terms;
}

void topologyLabels(const Facts& facts, Review& review) {
  if (!seesNodes(facts, review) || !review.sees(facts.cluster.volumes)) return;
  if (facts.cluster.volumes.objects.empty()) return;
  std::set<StringMap> places;
  for (const Host& host : facts.hosts) {
    StringMap labels = host.node.labels;
    std::erase_if(labels, [](const auto& label) { return !isZoneKey(label.first); });
    places.insert(std::move(labels));
  }
  const auto hasNode = [&](const api::LabelSelector& term) {
    return std::ranges::any_of(places, [&](const StringMap& each) { return term.matches(each); });
  };
  for (const auto& [name, volume] : facts.cluster.volumes.objects) {
    const std::vector<api::LabelSelector> terms = zoneTerms(volume);
    if (terms.empty() || std::ranges::any_of(terms, hasNode)) continue;
    review.report({.severity = volume.claim.empty() ? Severity::Warning : Severity::Blocker,
                   .object = "persistentvolume/" + name,
                   .message = "no Node matches " + api::formatSelector(terms.front()),
                   .remedy = "Put those labels on the nodes of that zone. A CCM labels only the "
                             "nodes that it initializes.",
                   .command = fmt::format("{} get nodes --show-labels", facts.platform.client())});
  }
}

void reportNodesWithout(const std::set<std::string>& drivers, const Facts& facts, Review& review) {
  if (drivers.empty() || !review.sees(facts.cluster.nodes, facts.cluster.csiNodes)) return;
  for (const Host& host : facts.hosts) {
    // Drivers commonly stay off the control plane, and so do volumes.
    if (host.node.isControlPlane() && !host.node.taints.empty()) continue;
    const auto* registered = facts.cluster.csiNodes.find(host.node.meta.name);
    Strings missing(drivers.begin(), drivers.end());
    std::erase_if(missing, [&](const std::string& driver) {
      return registered != nullptr && contains(registered->drivers, driver);
    });
    if (missing.empty()) continue;
    review.report({.object = host.object(),
                   .message = fmt::format("its CSINode lacks {}, which in-tree volumes will need",
                                          join(missing)),
                   .remedy = "Have the driver's node plugin run on the node.",
                   .command = commandOn(facts, "describe", "csinode", host.node.meta)});
  }
}

void inTreeVolumes(const Facts& facts, Review& review) {
  if (!hasProvider(facts, review) || !review.sees(facts.cluster.volumes)) return;
  const bool pluginStays = std::ranges::any_of(facts.kcms, [](const Manager& kcm) {
    return !kcm.flags.value("external-cloud-volume-plugin").value_or("").empty();
  });
  std::set<std::string> installed;
  for (const auto& [name, volume] : facts.cluster.volumes.objects) {
    if (volume.inTreePlugin.empty()) continue;
    if (!review.sees(facts.cluster.csiDrivers)) return;
    if (facts.cluster.csiDrivers.find(volume.successor) != nullptr) {
      if (!volume.claim.empty()) installed.insert(volume.successor);
      continue;
    }
    review.report(
        {.severity = volume.claim.empty() || pluginStays ? Severity::Warning : Severity::Blocker,
         .object = "persistentvolume/" + name,
         .message = fmt::format(
             "it uses the in-tree plugin {}{}, and there is no CSIDriver {}", volume.inTreePlugin,
             volume.claim.empty() ? "" : " for the claim " + volume.claim, volume.successor),
         .remedy = facts.platform.openShift
                       ? "OpenShift's storage operator installs the driver. See why it has not, or "
                         "upgrade to a release that has it."
                       : "Install the CSI driver first, and turn on CSI migration for the plugin.",
         .command = facts.platform.openShift ? "oc describe clusteroperator/storage" : ""});
  }
  reportNodesWithout(installed, facts, review);
}

void pdbBlocksDrain(const Facts& facts, Review& review) {
  const auto* infrastructure = facts.cluster.infrastructure.one();
  if (infrastructure != nullptr && infrastructure->controlPlaneTopology == "SingleReplica") {
    return review.doesNotApply("OpenShift drains nothing in a single-node cluster");
  }
  if (!review.sees(facts.cluster.disruptionBudgets)) return;
  for (const auto& [key, budget] : facts.cluster.disruptionBudgets.objects) {
    if (budget.disruptionsAllowed > 0 || budget.expectedPods == 0) continue;
    review.report({.object = "poddisruptionbudget/" + key,
                   .message = fmt::format(
                       "it allows no disruption: {} of {} pods are healthy, and it wants {}",
                       budget.currentHealthy, budget.expectedPods, budget.desiredHealthy),
                   .remedy = budget.currentHealthy < budget.expectedPods
                                 ? "Repair the pods that are not ready."
                                 : "Scale the workload up, or relax the budget.",
                   .command = commandOn(facts, "describe", "poddisruptionbudget", budget.meta)});
  }
}

void reportHealthChecks(const api::Table<api::MachineHealthCheck>& checks, const Facts& facts,
                        Review& review) {
  // No node reboots within the first, and few need the second.
  constexpr Duration kFatal = 1min;
  constexpr Duration kSafe = 20min;
  if (!review.sees(checks)) return;
  for (const auto& [key, check] : checks.objects) {
    if (check.idle || check.machines == 0 || check.notReadyTimeout.value_or(kSafe) >= kSafe) {
      continue;
    }
    review.report(
        {.severity = *check.notReadyTimeout <= kFatal ? Severity::Blocker : Severity::Warning,
         .object = "machinehealthcheck/" + key,
         .message = fmt::format("it deletes a Machine whose node is not Ready for {}",
                                formatDuration(*check.notReadyTimeout)),
         .remedy = "Pause it for the migration, and remove the annotation afterwards.",
         .command = commandOn(facts, "annotate", checks.selection.resource.fullName(), check.meta,
                              "cluster.x-k8s.io/paused=")});
  }
}

void reportAutoscalers(const Facts& facts, Review& review) {
  const std::string message = "it may remove a node that is drained, or not Ready for long";
  const api::Snapshot& cluster = facts.cluster;
  if (facts.platform.openShift) {
    review.sees(cluster.clusterAutoscalers);
    for (const auto& [name, autoscaler] : cluster.clusterAutoscalers.objects) {
      if (!autoscaler.scalesDown) continue;
      review.report(
          {.severity = Severity::Warning,
           .object = "clusterautoscaler/" + name,
           .message = message,
           .remedy = "Turn scale-down off for the migration.",
           .command = commandOn(facts, "patch", "clusterautoscaler", autoscaler.meta,
                                R"(--type merge -p '{"spec":{"scaleDown":{"enabled":false}}}')")});
    }
    return;
  }
  review.sees(cluster.deployments);
  const auto scalesDown = [](const api::Container& container) {
    return (mentions(container.image, "cluster-autoscaler") ||
            mentions(container.image, "karpenter/controller")) &&
           Flags(container.arguments).isOn("scale-down-enabled", true);
  };
  for (const auto& [key, deployment] : cluster.deployments.objects) {
    if (deployment.desired == 0 || std::ranges::none_of(deployment.pod.containers, scalesDown)) {
      continue;
    }
    review.report(
        {.severity = Severity::Warning,
         .object = "deployment/" + key,
         .message = message,
         .remedy = "Turn scale-down off for the migration, or stop the autoscaler.",
         .command = commandOn(facts, "scale", "deployment", deployment.meta, "--replicas 0")});
  }
}

void nodeAutoDeletion(const Facts& facts, Review& review) {
  reportHealthChecks(facts.cluster.openShiftHealthChecks, facts, review);
  reportHealthChecks(facts.cluster.clusterApiHealthChecks, facts, review);
  reportAutoscalers(facts, review);
}

constexpr std::array<Rule, 5> kWorkloadRules{{
    {"registry-credentials", "Kubelets lose the cloud's credentials for its private registry.",
     "A pod without a pull secret runs an image from the cloud's own registry (ECR, GCR, Artifact "
     "Registry, ACR).",
     "blocker for ECR, whose credentials go with the switch; warning for the others, which go in "
     "Kubernetes 1.29",
     registryCredentials},
    {"topology-labels", "Pods with these volumes cannot be scheduled again after a drain.",
     "No Node has the zone and region that a volume's node affinity or labels name.",
     "blocker; warning for a volume that is not bound", topologyLabels},
    {"in-tree-volumes", "Volumes no longer mount.",
     "A volume uses an in-tree plugin whose CSI driver has no CSIDriver, or is missing from a "
     "worker's CSINode.",
     "blocker; warning for a volume that is not bound, or with `--external-cloud-volume-plugin`",
     inTreeVolumes},
    {"pdb-blocks-drain", "The drain of a node hangs.",
     "A PodDisruptionBudget has pods, and allows no disruption.", "blocker", pdbBlocksDrain},
    {"node-auto-deletion", "A node can be deleted while it drains or reboots.",
     "A MachineHealthCheck acts on a node that is not Ready for under 20 minutes, or an autoscaler "
     "scales down.",
     "warning; blocker for a timeout of a minute or less", nodeAutoDeletion},
}};

}  // namespace

std::span<const Rule> workloadRules() { return kWorkloadRules; }

}  // namespace ccmigrate::policy::preflight
