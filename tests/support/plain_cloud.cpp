#include "tests/support/plain_cloud.h"

#include "controller/api/core.h"
#include "controller/api/node.h"
#include "controller/api/workload.h"
#include "controller/base/error.h"

namespace ccmigrate::testing {
namespace {

constexpr int kReplicas = 2;
constexpr Duration kTickPause = 100ms;
constexpr Duration kPodStart = 700ms;

std::string imageOf(const std::string& tag) { return "registry.test/ccm:" + tag; }

std::string deploymentPath() { return api::kDeployments.path("kube-system", PlainCloud::kCcm); }

}  // namespace

PlainCloud::PlainCloud(ControlPlane& plane) : plane_(plane) {
  install();
  player_ = std::jthread(std::bind_front(&PlainCloud::playUntil, this));
}

Ccmigrate PlainCloud::ccmigrate() const {
  Ccmigrate product{plane_.kubeconfig(), router_.environment()};
  product.environment["KUBECACHEDIR"] = scratch_.path("cache");
  return product;
}

Strings PlainCloud::setImage(const std::string& tag) {
  return {"kubectl",
          "-n",
          "kube-system",
          "set",
          "image",
          std::string("deploy/") + kCcm,
          "ccm=" + imageOf(tag)};
}

void PlainCloud::install() {
  routes_.set("shop");
  for (int i = 0; i < 3; ++i) {
    addNode(admin(), hosts_.emplace_back(numberedHost(fmt::format("worker-{}", i), 10 + i, 2)));
  }
  add(admin(), api::kServices, "default", "shop", Json::parse(R"({
      "spec": {"type": "LoadBalancer", "ports": [{"port": 443}]},
      "status": {"loadBalancer": {"ingress": [{"ip": "203.0.113.80"}]}}})"));

  Json deployment = Json::parse(R"({"spec": {"selector": {"matchLabels": {"app": "ccm"}},
      "template": {"metadata": {"labels": {"app": "ccm"}}}}})");
  deployment.child("spec").set("replicas", kReplicas);
  deployment.child("spec")
      .child("template")
      .child("spec")
      .child("containers")
      .push(Json::object({{"name", "ccm"}, {"image", imageOf(kInstalled)}}));
  add(admin(), api::kDeployments, "kube-system", kCcm, deployment);
  reportPods(1, kReplicas, kReplicas);
}

void PlainCloud::playUntil(const std::stop_token& stop) {
  for (; !stop.stop_requested(); std::this_thread::sleep_for(kTickPause)) {
    try {
      const Json deployment = admin().get(deploymentPath());
      if (deployment["metadata"]["generation"] != deployment["status"]["observedGeneration"]) {
        rollOut(deployment);
      }
    } catch (const Error& error) {
      fmt::print(stderr, "simulated CCM: {}\n", error.what());
    }
  }
}

void PlainCloud::rollOut(const Json& deployment) {
  const int64_t generation = deployment["metadata"]["generation"].integer().value_or(0);
  const std::string image =
      deployment["spec"]["template"]["spec"]["containers"].at(0)["image"].string();
  reportPods(generation, 1, 1);
  for (const char* tag : {kInstalled, kHarmless, kReordering}) {
    if (image != imageOf(tag)) continue;
    std::this_thread::sleep_for(kPodStart);
    running_ = tag;
    reportPods(generation, kReplicas, kReplicas);
    publishAddresses(image == imageOf(kReordering));
  }
}

void PlainCloud::reportPods(int64_t generation, int updated, int available) {
  admin().patchStatus(deploymentPath(), Json::object({{"observedGeneration", generation},
                                                      {"replicas", kReplicas},
                                                      {"updatedReplicas", updated},
                                                      {"readyReplicas", available},
                                                      {"availableReplicas", available}}));
}

void PlainCloud::publishAddresses(bool reordered) {
  for (Host host : hosts_) {
    if (reordered) std::swap(host.addresses[0], host.addresses[1]);
    admin().patchStatus(api::kNodes.path({}, host.name),
                        Json::object({{"addresses", addressList(host.addresses)}}));
  }
  routes_.setNetworkDown(reordered);
}

}  // namespace ccmigrate::testing
