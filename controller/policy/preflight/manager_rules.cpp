// Whether the CCM can start, and will carry on as kube-controller-manager did.

#include <array>

#include "controller/policy/preflight/review.h"

namespace ccmigrate::policy::preflight {
namespace {

bool seesKcm(const Facts& facts, Review& review) {
  const api::Snapshot& cluster = facts.cluster;
  if (!review.sees(facts.platform.openShift ? cluster.openShiftKcmPods : cluster.staticPods)) {
    return false;
  }
  if (facts.kcms.empty()) review.cannotCheck("no pod of kube-controller-manager was found");
  return !facts.kcms.empty();
}

// `finding.remedy` is an edit of the CCM's manifests.
void reportCcm(const Facts& facts, const Manager& ccm, Finding finding, Review& review) {
  finding.object = ccm.object();
  if (operatorOwnsCcm(facts)) {
    finding.severity = std::max(finding.severity, Severity::Warning);
    finding.remedy = "OpenShift's operator writes this CCM and reverts changes. See what it says:";
    finding.command = "oc describe clusteroperator/cloud-controller-manager";
  } else if (facts.inputs.plannedCcms.empty() && ccm.kind != "Pod") {
    finding.command = commandOn(facts, "edit", lowerCase(ccm.kind), ccm.meta);
  }
  review.report(std::move(finding));
}

// It comes from a Secret, a ConfigMap or a shell.
bool isUnresolved(std::string_view value) { return value.find('$') != std::string_view::npos; }

void clusterNameMismatch(const Facts& facts, Review& review) {
  if (!seesCcm(facts, review) || !seesKcm(facts, review)) return;
  const auto nameIn = [](const Manager& manager) {
    return manager.flags.value("cluster-name").value_or("kubernetes");
  };
  const Cloud cloud = facts.platform.cloud;
  const bool namesBalancers = cloud == Cloud::Azure || cloud == Cloud::OpenStack;
  for (const Manager& ccm : facts.ccms) {
    const auto other = std::ranges::find_if(
        facts.kcms, [&](const Manager& kcm) { return nameIn(kcm) != nameIn(ccm); });
    if (other == facts.kcms.end()) continue;
    if (isUnresolved(nameIn(ccm)) || isUnresolved(nameIn(*other))) {
      review.cannotCheck("--cluster-name comes from a variable whose value is not in the manifest");
      continue;
    }
    reportCcm(facts, ccm,
              {.severity = namesBalancers ? Severity::Blocker : Severity::Warning,
               .message = fmt::format("its --cluster-name is \"{}\", but {} has \"{}\"",
                                      nameIn(ccm), other->object(), nameIn(*other)),
               .remedy = fmt::format("Give the CCM --cluster-name={}", word(nameIn(*other)))},
              review);
  }
}

// The CCMs of OpenStack and vSphere manage routes only when their configuration names a router.
bool hasRouter(const Facts& facts) {
  const Cloud cloud = facts.platform.cloud;
  return cloud == Cloud::Aws || cloud == Cloud::Azure || cloud == Cloud::Gcp ||
         std::ranges::any_of(facts.cloudConfigs, [](const CloudConfig& config) {
           return !config.value("", "router-id").empty() ||
                  !config.value("", "router-path").empty();
         });
}

void cloudRoutesMismatch(const Facts& facts, Review& review) {
  if (!seesCcm(facts, review) || !seesKcm(facts, review)) return;
  const Flags& kcm = facts.kcms.front().flags;
  const bool before = kcm.isOn("allocate-node-cidrs") && kcm.isOn("configure-cloud-routes", true);
  const std::string turnOn =
      fmt::format("Give the CCM --configure-cloud-routes=true --cluster-cidr={}",
                  word(kcm.value("cluster-cidr").value_or("CIDR")));
  for (const Manager& ccm : facts.ccms) {
    const bool after =
        ccm.flags.isOn("configure-cloud-routes", true) && ccm.flags.runsController("route");
    Finding finding{.severity = hasRouter(facts) ? Severity::Blocker : Severity::Warning};
    if (after && !before) {
      finding.message = "it configures cloud routes, which kube-controller-manager does not";
      finding.remedy = "Give the CCM --configure-cloud-routes=false";
    } else if (before && !after) {
      finding.message = "it configures no cloud routes, but kube-controller-manager does";
      finding.remedy = turnOn;
    } else if (after && !ccm.flags.value("cluster-cidr")) {
      finding.message = "it configures cloud routes, and has no --cluster-cidr";
      finding.remedy = turnOn;
    } else {
      continue;
    }
    reportCcm(facts, ccm, std::move(finding), review);
  }
}

void cloudCidrAllocator(const Facts& facts, Review& review) {
  if (!hasProvider(facts, review) || !seesKcm(facts, review)) return;
  for (const Manager& kcm : facts.kcms) {
    if (kcm.flags.value("cidr-allocator-type") != "CloudAllocator") continue;
    review.report({.object = kcm.object(),
                   .message = "it has --cidr-allocator-type=CloudAllocator",
                   .remedy = "Move the allocation to the CCM: give it --allocate-node-cidrs=true "
                             "--cidr-allocator-type=CloudAllocator and the same --cluster-cidr. "
                             "When kube-controller-manager turns external, take that flag from it "
                             "and add -nodeipam to its --controllers."});
  }
}

bool tolerates(const api::PodSpec& pod, const api::Taint& taint) {
  return std::ranges::any_of(pod.tolerations, [&](const api::Toleration& toleration) {
    return (toleration.effect.empty() || toleration.effect == taint.effect) &&
           (toleration.key.empty() || toleration.key == taint.key) &&
           (toleration.anyValue || toleration.value == taint.value);
  });
}

// Those of the cluster's own control plane, else the one that kubeadm sets today.
std::vector<api::Taint> controlPlaneTaints(const Facts& facts) {
  std::vector<api::Taint> taints;
  bool seen = false;
  for (const Host& host : facts.hosts) {
    seen = seen || host.node.isControlPlane();
    for (const api::Taint& taint : host.node.taints) {
      if (host.node.isControlPlane() && taint.key.starts_with("node-role.kubernetes.io/") &&
          taint.effect != "PreferNoSchedule" && !contains(taints, taint)) {
        taints.push_back(taint);
      }
    }
  }
  if (!seen) taints.push_back({"node-role.kubernetes.io/control-plane", "", "NoSchedule"});
  return taints;
}

void ccmTolerations(const Facts& facts, Review& review) {
  if (!seesCcm(facts, review)) return;
  const std::vector<api::Taint> roleTaints = controlPlaneTaints(facts);
  for (const Manager& ccm : facts.ccms) {
    // A static pod never meets the scheduler.
    if (ccm.kind == "Pod" && !ccm.pod.nodeName.empty()) continue;
    Strings keys;
    Strings entries;
    Severity severity = Severity::Warning;
    const auto need = [&](const api::Taint& taint, bool fatal) {
      if (tolerates(ccm.pod, taint)) return;
      keys.push_back(taint.key);
      entries.push_back(fmt::format("{{key: {}, operator: Exists}}", taint.key));
      if (fatal) severity = Severity::Blocker;
    };
    need({std::string(api::kUninitializedTaint), "true", "NoSchedule"}, true);
    for (const api::Taint& taint : roleTaints) need(taint, ccm.pod.wantsControlPlane);
    // It matters only once no node is Ready, which the switch does not cause.
    need({"node.kubernetes.io/not-ready", "", "NoSchedule"}, false);
    if (keys.empty()) continue;
    reportCcm(facts, ccm,
              {.severity = severity,
               .message = "it does not tolerate " + join(keys),
               .remedy = "Add to the pod's tolerations: " + join(entries)},
              review);
  }
}

void ccmHostNetwork(const Facts& facts, Review& review) {
  if (!seesCcm(facts, review)) return;
  for (const Manager& ccm : facts.ccms) {
    if (ccm.pod.hostNetwork) continue;
    reportCcm(facts, ccm,
              {.severity = Severity::Warning,
               .message = "it runs in the pod network",
               .remedy = "Set hostNetwork: true in the pod's spec."},
              review);
  }
}

bool hasProxyVariable(const Manager& manager) {
  return std::ranges::any_of(manager.container.variableNames, [](const std::string& name) {
    return lowerCase(name) == "https_proxy" || lowerCase(name) == "http_proxy";
  });
}

void ccmProxyMissing(const Facts& facts, Review& review) {
  if (!seesCcm(facts, review) || std::ranges::all_of(facts.ccms, hasProxyVariable)) return;
  const auto* proxy = facts.cluster.proxy.one();
  const bool clusterWide = proxy != nullptr && !(proxy->httpProxy + proxy->httpsProxy).empty();
  if (!clusterWide) {
    if (facts.platform.openShift) review.sees(facts.cluster.proxy);
    if (!seesKcm(facts, review) || std::ranges::none_of(facts.kcms, hasProxyVariable)) return;
  }
  const std::string_view source = clusterWide ? "the Proxy \"cluster\"" : "kube-controller-manager";
  for (const Manager& ccm : facts.ccms) {
    if (hasProxyVariable(ccm)) continue;
    if (ccm.container.importsVariables) {
      review.cannotCheck("the CCM takes its variables from envFrom");
      continue;
    }
    reportCcm(facts, ccm,
              {.message = fmt::format("it has no proxy variables, but {} has a proxy", source),
               .remedy = fmt::format("Copy HTTP_PROXY, HTTPS_PROXY and NO_PROXY from {} to the "
                                     "CCM's container.",
                                     source)},
              review);
  }
}

constexpr std::array<Rule, 6> kManagerRules{{
    {"cluster-name-mismatch", "Load balancers are created anew, or shared with another cluster.",
     "`--cluster-name` (by default `kubernetes`) differs between the two managers.",
     "blocker on Azure and OpenStack; warning elsewhere", clusterNameMismatch},
    {"cloud-routes-mismatch",
     "The CCM dies starting its route controller, or new nodes get no routes.",
     "The CCM's `--configure-cloud-routes` (by default true) differs from what "
     "kube-controller-manager does, or is on without `--cluster-cidr`.",
     "blocker; warning on OpenStack and vSphere unless the cloud configuration names a router",
     cloudRoutesMismatch},
    {"cloud-cidr-allocator", "kube-controller-manager does not start without its provider.",
     "It has `--cidr-allocator-type=CloudAllocator`.", "blocker", cloudCidrAllocator},
    {"ccm-tolerations", "The CCM's pods stay Pending on the nodes that wait for them.",
     "The CCM does not tolerate `uninitialized`, `not-ready` or the control plane's taints.",
     "blocker for `uninitialized`, and for the control plane when it must run there; else warning",
     ccmTolerations},
    {"ccm-host-network", "On a new node the CCM and the network plugin can wait for each other.",
     "The CCM's `hostNetwork` is not true.", "warning", ccmHostNetwork},
    {"ccm-proxy-missing", "The CCM cannot reach the cloud's API.",
     "kube-controller-manager or the Proxy `cluster` has a proxy, and the CCM has no such "
     "variable.",
     "blocker", ccmProxyMissing},
}};

}  // namespace

std::span<const Rule> managerRules() { return kManagerRules; }

}  // namespace ccmigrate::policy::preflight
