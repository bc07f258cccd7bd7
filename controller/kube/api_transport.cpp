#include "controller/kube/api_transport.h"

#include "controller/base/log.h"
#include "controller/http/exchange.h"
#include "controller/kube/credentials.h"

namespace ccmigrate::kube {
namespace {

constexpr Duration kRouteLookInterval = 2s;

Task<std::shared_ptr<const http::Endpoint>> signIn(Credentials& credentials) {
  try {
    co_return co_await credentials.current();
  } catch (const Error& error) {
    throw http::TransportError(error.what(), http::TransportError::Delivery::NotSent);
  }
}

}  // namespace

struct ApiTransport::Parts {
  Parts(config::ClusterAccess access, std::shared_ptr<http::ProxyRouter> shared)
      : router(std::move(shared)), credentials(std::move(access)), pool(router) {}

  std::shared_ptr<http::ProxyRouter> router;
  Credentials credentials;
  http::Pool pool;
};

ApiTransport::ApiTransport(config::ClusterAccess access, std::shared_ptr<http::ProxyRouter> router)
    : parts_(std::make_unique<Parts>(std::move(access), std::move(router))) {}

ApiTransport::~ApiTransport() = default;

Task<http::Response> ApiTransport::send(http::Request request) {
  const auto endpoint = co_await signIn(parts_->credentials);
  http::Response response = co_await http::exchange(parts_->pool, *endpoint, request);
  if (response.status != 401) co_return response;

  // The server has done nothing with a request that it could not authenticate.
  parts_->credentials.doubt(*endpoint);
  const auto renewed = co_await signIn(parts_->credentials);
  if (*renewed == *endpoint) co_return response;
  co_return co_await http::exchange(parts_->pool, *renewed, request);
}

Task<void> ApiTransport::followRoute() {
  SystemClock clock;
  while (true) {
    co_await clock.sleep(kRouteLookInterval);
    try {
      // The kubeconfig's proxy-url may have changed.
      co_await parts_->credentials.current();
      http::Request trial{.target = "/version"};
      if (parts_->pool.unproven(route())) co_await send(std::move(trial));
    } catch (const Error& error) {
      log::debug("the route in force does not work", {{"cause", error.what()}});
    }
  }
}

const config::ClusterAccess& ApiTransport::access() const { return parts_->credentials.access(); }

Task<std::string> ApiTransport::token() {
  co_await parts_->credentials.current();
  co_return parts_->credentials.token();
}

http::Route ApiTransport::route() const {
  return parts_->router->routeTo(access().server, access().proxyUrl);
}

bool ApiTransport::fellBack() const { return parts_->pool.fellBack(); }

}  // namespace ccmigrate::kube
