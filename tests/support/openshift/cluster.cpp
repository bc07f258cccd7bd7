#include "tests/support/openshift/cluster.h"

#include <mutex>
#include <thread>

#include "controller/api/openshift.h"
#include "tests/support/openshift/release.h"
#include "tests/support/openshift/router.h"

namespace ccmigrate::testing {
namespace {

constexpr Duration kTickPause = 100ms;

WallTime wallNow() { return std::chrono::system_clock::now(); }

std::string gatePath() { return api::kFeatureGates.path({}, "cluster"); }

}  // namespace

struct OpenShift::Parts {
  ControlPlane& plane;
  Release release;
  Routes routes;
  Router router{routes};
  std::mutex mutex;
  OpenShiftModel model;
  std::jthread ticker;

  Parts(const ClusterShape& shape, ControlPlane& controlPlane)
      : plane(controlPlane),
        release(shape.platform, shape.version),
        model(
            shape, plane.admin(),
            [this](const std::string& node, const std::string& collection, const Json& object) {
              plane.as(nodeUser(node))->create(collection, object);
            },
            routes) {}

  void tickUntil(const std::stop_token& stop) {
    std::string lastFailure;
    for (; !stop.stop_requested(); std::this_thread::sleep_for(kTickPause)) {
      try {
        const std::scoped_lock lock(mutex);
        model.tick(wallNow());
      } catch (const Error& error) {
        // Expected while a test has the API server down.
        if (lastFailure != error.what()) fmt::print(stderr, "OpenShift model: {}\n", error.what());
        lastFailure = error.what();
      }
    }
  }
};

OpenShift::OpenShift(const ClusterShape& shape, ControlPlane& plane)
    : parts_(std::make_unique<Parts>(shape, plane)) {
  parts_->model.install(ingressCa(), wallNow());
  parts_->ticker = std::jthread(std::bind_front(&Parts::tickUntil, parts_.get()));
}

OpenShift::~OpenShift() = default;

ControlPlane& OpenShift::plane() { return parts_->plane; }

Routes& OpenShift::routes() { return parts_->routes; }

Ccmigrate OpenShift::ccmigrate() const {
  Ccmigrate program = parts_->plane.ccmigrate();
  program.environment = parts_->router.environment();
  return program;
}

const std::string& OpenShift::ingressCa() const { return parts_->router.ca(); }

void OpenShift::change(const std::function<void(OpenShiftModel&)>& action) {
  const std::scoped_lock lock(parts_->mutex);
  action(parts_->model);
}

ClusterRecord OpenShift::record() const {
  const std::scoped_lock lock(parts_->mutex);
  return parts_->model.record();
}

Strings OpenShift::nodeNames() const {
  const std::scoped_lock lock(parts_->mutex);
  return parts_->model.nodeNames();
}

void OpenShift::turnGateOn() {
  admin().patch(gatePath(), Json::parse(R"({"spec": {"featureSet": "CustomNoUpgrade",
      "customNoUpgrade": {"enabled": ["ExternalCloudProvider"]}}})"));
}

bool OpenShift::gateIsOn() { return parts_->release.wantsCcm(admin().get(gatePath())["spec"]); }

Strings OpenShift::pausedPools() {
  Strings names;
  for (const Json& pool : admin().list(api::kMachineConfigPools.path())) {
    if (pool["spec"]["paused"].boolean() == true)
      names.push_back(pool["metadata"]["name"].string());
  }
  return names;
}

}  // namespace ccmigrate::testing
