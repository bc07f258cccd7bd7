#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "controller/base/clock.h"
#include "tests/support/api.h"
#include "tests/support/memory/target.h"

namespace ccmigrate::testing {

// An API server in memory, for tests that must be fast and repeatable. It has resource versions,
// generations, finalizers, the status, approval and eviction subresources, merge patches, selectors
// and pages. It has no schemas, admission or authorization: tests on the real server cover those.
class MemoryServer final : public Api {
 public:
  struct Change {
    // As in Target.
    std::string resource;
    // Null for an addition, and for a deletion.
    std::shared_ptr<const Json> before;
    std::shared_ptr<const Json> after;
  };

  explicit MemoryServer(Clock& clock) : clock_(clock) {}

  Reply call(Call call) override;

  // Every change so far. That at index N made the resourceVersion N + 1.
  [[nodiscard]] const std::vector<Change>& history() const { return history_; }
  // By "namespace/name".
  const std::map<std::string, std::shared_ptr<const Json>>& objects(const std::string& resource) {
    return objects_[resource];
  }
  // Notified at each change of that resource.
  Signal& changed(const std::string& resource) { return changed_[resource]; }

  // Every request for these resources gets that status: 404, 403, 503.
  std::map<std::string, int> refusals;
  // A watch from before this version gets 410.
  size_t compactedTo = 0;
  // Called after each change.
  std::function<void(const Change&)> onChange;

 private:
  Reply list(const Target& target);
  Reply insert(const Target& target, Json object);
  Reply update(const Target& target, const Json& current, const Json& wanted);
  Reply erase(const Target& target, const Json& current);
  Reply evict(const Target& target, const Json& pod, const Json& eviction);
  Reply store(const Target& target, Json object, bool deleted = false);

  Clock& clock_;
  std::map<std::string, std::map<std::string, std::shared_ptr<const Json>>> objects_;
  std::map<std::string, Signal> changed_;
  std::vector<Change> history_;
};

// A refusal, as the API server words one.
Api::Reply statusReply(int code, std::string_view message);

}  // namespace ccmigrate::testing
