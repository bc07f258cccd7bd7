#pragma once

#include <memory>
#include <string>

#include "config/kubeconfig.h"
#include "controller/http/proxy_router.h"
#include "controller/http/transport.h"

namespace ccmigrate::kube {

// The real way to an API server. Between requests it holds nothing of the event loop, so it may
// outlive one, and serve the next.
class ApiTransport final : public http::Transport {
 public:
  // Touches no network. Throws Error.
  explicit ApiTransport(config::ClusterAccess access, std::shared_ptr<http::ProxyRouter> router =
                                                          std::make_shared<http::ProxyRouter>());
  ~ApiTransport() override;

  // After a 401 it reads its credentials again, and repeats the request once if they have changed.
  Task<http::Response> send(http::Request request) override;

  // Tries a changed route even while no request needs it, so that the watches move. Until it is
  // cancelled.
  Task<void> followRoute();

  [[nodiscard]] const config::ClusterAccess& access() const;
  // The bearer token in use, if any. Throws Error.
  Task<std::string> token();
  // The route in force, and whether it has failed so that an earlier one is in use.
  [[nodiscard]] http::Route route() const;
  [[nodiscard]] bool fellBack() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace ccmigrate::kube
