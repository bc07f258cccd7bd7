#include "tests/support/kubeadm/cluster.h"

#include <mutex>
#include <thread>

#include "controller/base/error.h"
#include "tests/support/openshift/router.h"

namespace ccmigrate::testing {
namespace {

constexpr Duration kTickPause = 150ms;
constexpr const char* kKcmUser = "system:kube-controller-manager";

WallTime wallNow() { return std::chrono::system_clock::now(); }

}  // namespace

struct Kubeadm::Parts {
  ControlPlane& plane;
  Routes routes;
  Router router{routes};
  Ccmigrate product{plane.kubeconfig(), router.environment()};
  std::mutex mutex;
  KubeadmModel model;
  Launch kcmLaunch;
  std::unique_ptr<Process> kcm;
  std::jthread ticker;

  Parts(const KubeadmShape& shape, ControlPlane& controlPlane)
      : plane(controlPlane), model(shape, plane.admin(), routes) {
    product.environment["SSL_CERT_FILE"] = plane.scratch().write("router-ca.crt", router.ca());
    model.hooks.onCommand = [this](const Strings& command) {
      const Outcome outcome = runProgram({command, {{"KUBECONFIG", product.kubeconfig}}});
      // RBAC outlasts a test.
      if (outcome.exit != 0 && outcome.err.find("already exists") == std::string::npos)
        throw Error(outcome.text());
    };
    if (shape.playsKcm) return;
    plane.grant(kKcmUser, "system:controller:disruption-controller");
    model.hooks.onKcmStart = [this, duration = shape.leaseDuration,
                              kubeconfig = plane.kubeconfigFor({kKcmUser})](
                                 const std::string& host, const Strings& arguments) {
      if (host == "cp-0") restartKcm(kubeconfig, duration, arguments);
    };
  }

  void restartKcm(const std::string& kubeconfig, Duration lease, const Strings& arguments) {
    kcm.reset();
    kcmLaunch = {{"kube-controller-manager", "--kubeconfig=" + kubeconfig, "--secure-port=0",
                  "--controllers=disruption,serviceaccount-token",
                  "--leader-elect-lease-duration=" + formatDuration(lease),
                  "--leader-elect-renew-deadline=" + formatDuration(lease - 1s),
                  "--leader-elect-retry-period=500ms"}};
    for (const std::string& argument : arguments) {
      if (argument.starts_with("--enable-leader-migration"))
        kcmLaunch.arguments.push_back(argument);
    }
  }

  void tickUntil(const std::stop_token& stop) {
    std::string lastFailure;
    for (; !stop.stop_requested(); std::this_thread::sleep_for(kTickPause)) {
      try {
        const std::scoped_lock lock(mutex);
        model.tick(wallNow());
        // Also when it has lost its Lease on a busy machine, as a kubelet would.
        if (!kcmLaunch.arguments.empty() && !(kcm && kcm->running())) {
          kcm = std::make_unique<Process>(kcmLaunch);
        }
      } catch (const Error& error) {
        if (lastFailure != error.what()) fmt::print(stderr, "kubeadm model: {}\n", error.what());
        lastFailure = error.what();
      }
    }
  }
};

Kubeadm::Kubeadm(const KubeadmShape& shape, ControlPlane& plane)
    : parts_(std::make_unique<Parts>(shape, plane)) {
  parts_->model.install(wallNow());
  parts_->ticker = std::jthread(std::bind_front(&Parts::tickUntil, parts_.get()));
}

Kubeadm::~Kubeadm() = default;

ControlPlane& Kubeadm::plane() { return parts_->plane; }

Routes& Kubeadm::routes() { return parts_->routes; }

Ccmigrate Kubeadm::ccmigrate() const { return parts_->product; }

void Kubeadm::change(const std::function<void(KubeadmModel&)>& action) {
  const std::scoped_lock lock(parts_->mutex);
  action(parts_->model);
}

KubeadmRecord Kubeadm::record() const {
  const std::scoped_lock lock(parts_->mutex);
  return parts_->model.record();
}

}  // namespace ccmigrate::testing
