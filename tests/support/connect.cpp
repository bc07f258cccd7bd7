#include <mutex>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>

#include "config/kubeconfig.h"
#include "controller/kube/api_transport.h"
#include "tests/support/api.h"

namespace ccmigrate::testing {
namespace {

class Connection final : public Api {
 public:
  explicit Connection(const std::string& kubeconfigFile)
      : transport_(config::findCluster(kubeconfigFile, "")) {}

  Reply call(Call call) override {
    const std::scoped_lock lock(mutex_);
    http::Request request{.method = std::move(call.method),
                          .target = std::move(call.path),
                          .body = std::move(call.body),
                          .contentType = std::move(call.contentType),
                          .timeout = 2min};
    std::exception_ptr failure;
    Reply reply;
    boost::asio::co_spawn(loop_, transport_.send(std::move(request)),
                          [&](std::exception_ptr thrown, http::Response response) {
                            failure = std::move(thrown);
                            reply = {response.status, std::move(response.body)};
                            loop_.stop();
                          });
    loop_.restart();
    loop_.run();
    if (failure) std::rethrow_exception(failure);
    return reply;
  }

 private:
  std::mutex mutex_;
  boost::asio::io_context loop_;
  kube::ApiTransport transport_;
};

}  // namespace

std::unique_ptr<Api> connect(const std::string& kubeconfigFile) {
  return std::make_unique<Connection>(kubeconfigFile);
}

}  // namespace ccmigrate::testing
