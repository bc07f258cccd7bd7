#include "tests/support/api.h"

#include "controller/base/error.h"

namespace ccmigrate::testing {
namespace {

constexpr int kNotFound = 404;
constexpr int kConflict = 409;

Json accepted(const Api::Call& call, Api::Reply reply) {
  if (reply.status >= 300) {
    throw Error("{} {}: {} {}", call.method, call.path, reply.status, shorten(reply.body, 600));
  }
  return Json::parse(std::move(reply.body));
}

std::string pathOf(const std::string& collection, JsonView object) {
  return collection + "/" + urlComponent(object["metadata"]["name"].text());
}

Json withStatus(Api& api, const std::string& collection, const Json& wanted, Json stored) {
  const bool kept = stored["kind"].text() == "Node" || stored["status"] == wanted["status"];
  if (kept || !wanted["status"].exists()) return stored;
  return api.patchStatus(pathOf(collection, stored), wanted["status"]);
}

}  // namespace

Json Api::get(const std::string& path) {
  const Call request{.path = path};
  return accepted(request, call(request));
}

std::optional<Json> Api::find(const std::string& path) {
  const Call request{.path = path};
  Reply reply = call(request);
  if (reply.status == kNotFound) return std::nullopt;
  return accepted(request, std::move(reply));
}

std::vector<Json> Api::list(const std::string& collection) {
  const Json page = get(collection);
  const std::vector<JsonView> items = page["items"].items();
  return {items.begin(), items.end()};
}

Json Api::create(const std::string& collection, const Json& object) {
  const Call request{.method = "POST", .path = collection, .body = object.dump()};
  return withStatus(*this, collection, object, accepted(request, call(request)));
}

void Api::ensure(const std::string& collection, const Json& object) {
  const Call request{.method = "POST", .path = collection, .body = object.dump()};
  Reply reply = call(request);
  withStatus(*this, collection, object,
             reply.status == kConflict ? get(pathOf(collection, object))
                                       : accepted(request, std::move(reply)));
}

void Api::ensureNamespace(std::string_view name) {
  ensure("/api/v1/namespaces", Json::object({{"metadata", Json::object({{"name", name}})}}));
}

Json Api::patch(const std::string& path, const Json& change) {
  const Call request{"PATCH", path, change.dump(), "application/merge-patch+json"};
  return accepted(request, call(request));
}

Json Api::patchStatus(const std::string& path, const Json& status) {
  return patch(path + "/status", Json::object({{"status", status}}));
}

void Api::remove(const std::string& path) {
  const Call request{.method = "DELETE", .path = path};
  Reply reply = call(request);
  if (reply.status != kNotFound) accepted(request, std::move(reply));
}

}  // namespace ccmigrate::testing
