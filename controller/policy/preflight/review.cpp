#include "controller/policy/preflight/review.h"

namespace ccmigrate::policy::preflight {
namespace {

using Result = RuleOutcome::Result;

const api::Machine* machineOf(const api::Node& node, const MachineIndex& index) {
  const auto linked = index.byNode.find(node.meta.name);
  const auto live = std::ranges::find_if(linked, &api::Machine::live);
  if (live != linked.end()) return *live;
  return linked.empty() ? nullptr : linked.front();
}

// A cluster that gets its first provider says nothing of it, but the manifests do.
void adoptPlannedProvider(const std::vector<Manager>& planned, Platform& platform) {
  if (platform.openShift || !platform.name.empty() || planned.empty()) return;
  const auto provider = planned.front().flags.value("cloud-provider");
  platform.cloud = provider ? cloudOfProvider(*provider) : Cloud::Unknown;
  platform.name = platform.cloud == Cloud::Other ? *provider : nameOf(platform.cloud);
}

std::vector<CloudConfig> cloudConfigsOf(const api::Snapshot& cluster,
                                        const PreflightInputs& inputs) {
  std::vector<CloudConfig> configs;
  for (const auto& [object, text] : inputs.cloudConfigs) configs.emplace_back(object, text);
  const auto* map = cluster.openShiftCloudConfig.one();
  if (!configs.empty() || map == nullptr) return configs;
  for (const auto* key : {"config", "cloud.conf"}) {
    if (map->data.contains(key)) {
      configs.emplace_back("configmap/" + map->meta.key(), lookUp(map->data, key));
    }
  }
  return configs;
}

}  // namespace

Facts::Facts(const api::Snapshot& snapshot, const PreflightInputs& given)
    : cluster(snapshot),
      inputs(given),
      platform(describePlatform(snapshot)),
      switchBy(given.switchBy),
      index(snapshot),
      kcms(kubeControllerManagers(snapshot)),
      ccms(given.plannedCcms.empty() ? cloudControllerManagers(snapshot) : given.plannedCcms),
      cloudConfigs(cloudConfigsOf(snapshot, given)) {
  adoptPlannedProvider(given.plannedCcms, platform);
  if (switchBy == SwitchBy::Detect) {
    switchBy = platform.openShift ? SwitchBy::Gate : SwitchBy::Flags;
  }
  for (const auto& [name, node] : snapshot.nodes.objects) {
    if (!node.meta.deleting) hosts.push_back({node, machineOf(node, index.machines)});
  }
}

bool Review::seesTable(const api::TableState& table) {
  if (table.complete()) return true;
  const std::string_view cause = table.availability == api::Availability::Forbidden
                                     ? "reading them is forbidden"
                                 : table.problem.empty() ? "they were not read"
                                                         : std::string_view(table.problem);
  cannotCheck(fmt::format("{}: {}", table.selection.text(), cause));
  outcome_.unreadable = true;
  return table.readable();
}

void Review::cannotCheck(std::string reason) {
  // The first gap is the one that explains the rest.
  if (outcome_.result == Result::NotChecked) return;
  outcome_.result = Result::NotChecked;
  outcome_.reason = std::move(reason);
}

void Review::doesNotApply(std::string reason) {
  if (outcome_.result != Result::Passed) return;
  outcome_.result = Result::NotApplicable;
  outcome_.reason = std::move(reason);
}

void Review::report(Finding finding) {
  if (outcome_.result != Result::NotChecked) outcome_.result = Result::Found;
  finding.rule = outcome_.rule;
  findings_.push_back(std::move(finding));
}

bool hasProvider(const Facts& facts, Review& review) {
  if (facts.platform.cloud != Cloud::None) return true;
  review.doesNotApply("the cluster has no cloud provider");
  return false;
}

bool runsOn(std::initializer_list<Cloud> clouds, const Facts& facts, Review& review) {
  if (contains(clouds, facts.platform.cloud)) return true;
  if (facts.platform.cloud == Cloud::Unknown) {
    review.cannotCheck("the cloud is unknown");
  } else if (hasProvider(facts, review)) {
    review.doesNotApply(fmt::format("it is not about {}", facts.platform.name));
  }
  return false;
}

bool seesNodes(const Facts& facts, Review& review) {
  if (!hasProvider(facts, review) || !review.sees(facts.cluster.nodes)) return false;
  if (facts.hosts.empty()) review.cannotCheck("there are no Nodes");
  return !facts.hosts.empty();
}

std::vector<Host> hostsWithMachines(const Facts& facts, Review& review) {
  if (!seesNodes(facts, review)) return {};
  std::vector<Host> hosts;
  Strings without;
  for (const Host& host : facts.hosts) {
    if (host.machine != nullptr) {
      hosts.push_back(host);
    } else {
      without.push_back(host.node.meta.name);
    }
  }
  // The Machine API that the cluster does not use hides nothing while every node has a Machine.
  if (!without.empty()) {
    review.sees(facts.cluster.openShiftMachines, facts.cluster.clusterApiMachines);
    review.cannotCheck(hosts.empty() ? "no Node has a Machine to compare with"
                                     : "no Machine is linked to " + joinSome(without));
  }
  return hosts;
}

bool seesCcm(const Facts& facts, Review& review) {
  if (!facts.ccms.empty()) return true;
  if (!hasProvider(facts, review)) return false;
  if (facts.platform.openShift) {
    if (facts.platform.gateOn) review.sees(facts.cluster.openShiftCcmDeployments);
    review.doesNotApply("OpenShift's operator writes the CCM's manifests");
  } else {
    review.cannotCheck("no CCM was found; name its manifests with --ccm PATH");
  }
  return false;
}

bool operatorOwnsCcm(const Facts& facts) {
  return facts.platform.openShift && facts.inputs.plannedCcms.empty();
}

std::string word(std::string_view text) { return shellWord(printable(text)); }

std::string commandOn(const Facts& facts, std::string_view verb, std::string_view kind,
                      const api::Meta& meta, std::string_view rest) {
  return fmt::format("{}{} {} {}{}{}", facts.platform.client(),
                     meta.ns.empty() ? "" : " -n " + word(meta.ns), verb,
                     word(fmt::format("{}/{}", kind, meta.name)), rest.empty() ? "" : " ", rest);
}

std::string editCloudConfig(const Facts& facts) {
  std::string commands = "oc -n openshift-config edit configmap/cloud-provider-config";
  // Until then the operator does not restart the CCM for a new configuration.
  if (facts.platform.gateOn && facts.platform.openShiftRelease < Release{4, 13}) {
    commands += fmt::format("\noc -n {} delete pods --all", api::kOpenShiftCcmNamespace);
  }
  return commands;
}

Strings textsOf(const std::vector<Ip>& ips) {
  Strings texts;
  for (const Ip& ip : ips) texts.push_back(ip.text());
  return texts;
}

}  // namespace ccmigrate::policy::preflight
