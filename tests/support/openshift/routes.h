#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>

namespace ccmigrate::testing {

enum class RouteFault {
  None,
  // Takes the request and never answers.
  Hang,
  // Closes the connection in place of an answer.
  Eof,
  // The router's own 503.
  Unavailable,
  // A 200 from some other application.
  WrongBody,
  // Signed by a CA that the cluster does not publish.
  BadCertificate,
  // No connection comes about.
  Unreachable,
};

// What the simulated router does with a request. A route's name is the first label of its host:
// "console", "oauth-openshift", "canary", or one that a test adds. Safe in any thread.
class Routes {
 public:
  static constexpr std::string_view kDomain = "apps.cluster.test";
  static std::string hostOf(std::string_view name);
  // "https://NAME.apps.cluster.test/"
  static std::string urlOf(std::string_view name);

  struct Answer {
    int status = 200;
    std::string body;
  };

  // Adds the route if it is new.
  void set(const std::string& name, RouteFault fault = RouteFault::None);
  // Ends every fault that set() has caused.
  void heal();
  // While the pod network is down the console hangs, and every other route gives Eof.
  void setNetworkDown(bool down);

  // Unreachable for a host that is no route's.
  [[nodiscard]] RouteFault faultOf(std::string_view host) const;
  // For a route whose fault lets it answer. Counts the request.
  Answer answer(std::string_view host, std::string_view path);
  [[nodiscard]] int requestsTo(const std::string& name) const;

 private:
  struct Route {
    RouteFault fault = RouteFault::None;
    int requests = 0;
  };

  mutable std::mutex mutex_;
  std::map<std::string, Route, std::less<>> byHost_;
  bool networkDown_ = false;
};

}  // namespace ccmigrate::testing
