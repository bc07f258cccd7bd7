#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "controller/base/json.h"

namespace ccmigrate::testing {

// Blocking requests to an API server. Paths come from api::Resource: kNodes.path({}, "worker-0").
// Only call() touches the server, so an API that lives in memory overrides nothing else.
class Api {
 public:
  struct Call {
    std::string method = "GET";
    std::string path;
    std::string body;
    std::string contentType = "application/json";
  };
  struct Reply {
    int status = 0;
    std::string body;
  };

  virtual ~Api() = default;
  // Any status is a Reply. Throws Error when none comes.
  virtual Reply call(Call call) = 0;

  // These throw Error when the server refuses.
  Json get(const std::string& path);
  // Nothing on 404.
  std::optional<Json> find(const std::string& path);
  std::vector<Json> list(const std::string& collection);
  // Also writes the object's status, where the server drops that on creation.
  Json create(const std::string& collection, const Json& object);
  // As create(), but an object of that name may exist already.
  void ensure(const std::string& collection, const Json& object);
  void ensureNamespace(std::string_view name);
  // A JSON merge patch.
  Json patch(const std::string& path, const Json& change);
  // Merges `status` into the status subresource.
  Json patchStatus(const std::string& path, const Json& status);
  // Of an object or a whole collection. What is not there is no error.
  void remove(const std::string& path);
};

// Through the product's own transport. Calls from several threads take turns.
std::unique_ptr<Api> connect(const std::string& kubeconfigFile);

}  // namespace ccmigrate::testing
