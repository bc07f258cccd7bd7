#pragma once

#include <functional>
#include <string>

#include "controller/api/meta.h"
#include "controller/api/resource.h"
#include "controller/kube/client.h"

namespace ccmigrate::runtime {

// One change to a cluster.
struct Write {
  std::string method;
  std::string target;
  std::string contentType;
  std::string body;

  static Write create(std::string collection, JsonView object);
  static Write replace(std::string path, JsonView object);
  static Write mergePatch(std::string path, JsonView patch);
  // A merge patch that is a Conflict unless the object is still the one that `seen` describes.
  // `subresource` is "/status", say.
  static Write guardedPatch(const api::Resource& resource, const api::Meta& seen, Json patch,
                            std::string_view subresource = {});
  // Server-side apply, as the field manager "ccmigrate". `query` adds parameters: "&force=true".
  static Write apply(const std::string& path, JsonView object, std::string_view query = {});
  static Write remove(std::string path);
};

struct WriteResult {
  enum class Outcome {
    Done,
    // Nothing was sent, because this is a dry run.
    DryRun,
    // 409: read again and decide again.
    Conflict,
    NotFound,
    // The server said no, and changed nothing.
    Refused,
    // No connection, or the Lease has lapsed.
    NotSent,
    // No answer, or a 5xx: the change may or may not have been made.
    Unknown,
  };

  Outcome outcome = Outcome::Unknown;
  // 0 when no answer came.
  int status = 0;
  // The object as it is now, or the Status of a refusal.
  std::string body;
  // Why it is not Done, for a person.
  std::string message;
  Strings warnings;

  [[nodiscard]] bool done() const { return outcome == Outcome::Done; }
  [[nodiscard]] Json object() const { return Json::parse(body); }
  // Throws Error, "cannot ACTION: cause", unless the outcome is Done or DryRun.
  void require(std::string_view action) const;
};

// Every change to a cluster passes through here. It never sends a write twice on its own.
class Writer {
 public:
  struct Options {
    bool dryRun = false;
    // Asked with the connection in hand. The operator answers from its Lease.
    std::function<bool()> mayWrite;
  };

  Writer(kube::Client& client, Options options) : client_(client), options_(std::move(options)) {}

  Task<WriteResult> write(Write write);
  [[nodiscard]] bool dryRun() const { return options_.dryRun; }

 private:
  kube::Client& client_;
  Options options_;
};

}  // namespace ccmigrate::runtime
