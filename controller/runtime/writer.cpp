#include "controller/runtime/writer.h"

namespace ccmigrate::runtime {
namespace {

using Outcome = WriteResult::Outcome;

Outcome outcomeOf(const http::Response& response) {
  if (response.ok()) return Outcome::Done;
  if (response.status == 409) return Outcome::Conflict;
  if (response.status == 404) return Outcome::NotFound;
  return response.status >= 500 ? Outcome::Unknown : Outcome::Refused;
}

// The server reads an apply body as YAML, which refuses or folds some characters that JSON leaves
// bare: DEL, the C1 controls, the line and paragraph separators, and the last two of the BMP.
std::string escapedForYaml(std::string_view json) {
  std::string text;
  text.reserve(json.size());
  for (size_t i = 0; i < json.size(); ++i) {
    const auto byte = [&](size_t n) {
      return i + n < json.size() ? static_cast<unsigned char>(json[i + n]) : 0;
    };
    const int first = static_cast<unsigned char>(json[i]);
    int code = first == 0x7F ? first : 0;
    if (first == 0xC2) code = byte(1);
    if (first == 0xE2 || first == 0xEF)
      code = (first & 0xF) << 12 | (byte(1) & 0x3F) << 6 | (byte(2) & 0x3F);
    if ((code >= 0x7F && code <= 0x9F) || code == 0x2028 || code == 0x2029 || code >= 0xFFFE) {
      text += fmt::format("\\u{:04x}", code);
      i += first == 0x7F ? 0 : first == 0xC2 ? 1 : 2;
    } else {
      text += json[i];
    }
  }
  return text;
}

}  // namespace

Write Write::create(std::string collection, JsonView object) {
  return {"POST", std::move(collection), "application/json", object.dump()};
}

Write Write::replace(std::string path, JsonView object) {
  return {"PUT", std::move(path), "application/json", object.dump()};
}

Write Write::mergePatch(std::string path, JsonView patch) {
  return {"PATCH", std::move(path), "application/merge-patch+json", patch.dump()};
}

Write Write::guardedPatch(const api::Resource& resource, const api::Meta& seen, Json patch,
                          std::string_view subresource) {
  // The server would take an empty version as leave to write over anything.
  if (seen.resourceVersion.empty()) throw std::logic_error("a guarded patch needs a version");
  patch.child("metadata").set("resourceVersion", seen.resourceVersion);
  return mergePatch(resource.path(seen.ns, seen.name).append(subresource), patch);
}

Write Write::apply(const std::string& path, JsonView object, std::string_view query) {
  return {"PATCH", fmt::format("{}?fieldManager=ccmigrate{}", path, query),
          "application/apply-patch+yaml", escapedForYaml(object.dump())};
}

Write Write::remove(std::string path) { return {"DELETE", std::move(path), "application/json"}; }

void WriteResult::require(std::string_view action) const {
  if (!done() && outcome != Outcome::DryRun) throw Error("cannot {}: {}", action, message);
}

Task<WriteResult> Writer::write(Write write) {
  WriteResult result{.outcome = Outcome::DryRun};
  if (options_.dryRun) co_return result;

  http::Request request{.method = std::move(write.method),
                        .target = std::move(write.target),
                        .body = std::move(write.body),
                        .contentType = std::move(write.contentType),
                        .mayProceed = options_.mayWrite};
  try {
    http::Response response = co_await client_.send(std::move(request));
    result.outcome = outcomeOf(response);
    result.status = response.status;
    if (!response.ok()) result.message = kube::refusalOf(response);
    result.body = std::move(response.body);
    result.warnings = std::move(response.warnings);
  } catch (const http::TransportError& error) {
    const bool sent = error.delivery == http::TransportError::Delivery::MaybeSent;
    result.outcome = sent ? Outcome::Unknown : Outcome::NotSent;
    result.message = error.what();
  }
  co_return result;
}

}  // namespace ccmigrate::runtime
