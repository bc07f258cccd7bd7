#include "controller/cli/apply/refusal.h"

namespace ccmigrate::apply {
namespace {

constexpr size_t kMostMessageBytes = 2000;
constexpr std::string_view kWithheld =
    "the server's words are withheld because they may quote the Secret";

struct Cause {
  std::string_view field;
  std::string text;
  bool mayQuoteValue = true;
};

void addStatedCauses(JsonView status, std::vector<Cause>& causes) {
  for (const JsonView stated : status["details"]["causes"].items()) {
    const std::string_view field = stated["field"].text();
    const std::string_view reason = stated["reason"].text();
    if (field.empty() || field == "patch" || field == "<nil>") continue;
    Cause cause{field, stated["message"].string()};
    if (reason == "FieldManagerConflict") {
      cause.text += "; leave the field out, or take it over with --force-conflicts";
    }
    cause.mayQuoteValue = reason != "FieldManagerConflict" && reason != "FieldValueRequired" &&
                          reason != "FieldValueForbidden" && field != "metadata.name" &&
                          field != "metadata.labels" && field != "type";
    causes.push_back(std::move(cause));
  }
}

// Server-side apply reports an object that does not fit its schema as a 500 without causes:
// "failed to create typed patch object (...): .spec.x: field not declared in schema", or several
// such fields on lines of their own.
void addSchemaCauses(std::string_view message, std::vector<Cause>& causes) {
  if (!message.starts_with("failed to create typed patch object")) return;
  for (const std::string_view line : split(message, '\n')) {
    const size_t start = line.find(" .");
    const size_t colon = line.find(": ", start);
    if (colon == std::string_view::npos) continue;
    const std::string_view field = line.substr(start + 1, colon - start - 1);
    const std::string_view text = line.substr(colon + 2);
    if (text == "field not declared in schema") {
      causes.push_back({field, "no such field; check its spelling and its indentation", false});
    } else if (text.starts_with("expected string, got")) {
      causes.push_back({field, "must be text; put a number or a boolean in quotes", false});
    } else {
      causes.push_back({field, std::string(text)});
    }
  }
}

}  // namespace

Refusal::Refusal(const runtime::WriteResult& result)
    : status_(result.status), message_(result.message) {
  try {
    body_ = Json::parse(result.body);
    if (body_["message"].isString()) message_ = body_["message"].string();
  } catch (const Error&) {
    body_ = Json::object();  // no answer, or a load balancer's page
  }
}

bool Refusal::mentions(std::string_view text) const {
  return message_.find(text) != std::string::npos;
}

bool Refusal::passing() const {
  switch (status_) {
    case 403:  // A controller has yet to fill a new namespace.
      return mentions("serviceaccount \"default\" not found") ||
             mentions("status unknown for quota");
    case 409:
      return body_["reason"].text() == "AlreadyExists" || mentions("the object has been modified");
    case 500:
      if (mentions("typed patch object") || mentions("too large")) return false;
      return !body_["message"].exists() || body_["reason"].text() == "ServerTimeout" ||
             mentions("etcdserver:") || mentions("failed calling webhook") ||
             mentions("deadline exceeded") || mentions("connection refused");
    default:
      return status_ == 0 || status_ == 408 || status_ == 429 || (status_ >= 502 && status_ <= 504);
  }
}

bool Refusal::stopsEverything() const {
  return status_ == 401 || (passing() && status_ != 403 && status_ != 409);
}

bool Refusal::namespaceMissing() const {
  return status_ == 404 && body_["details"]["kind"].text() == "namespaces";
}

std::vector<Fault> Refusal::faultsOf(const Manifest& manifest) const {
  if (namespaceMissing()) {
    return {{manifest.lineOf("/metadata/namespace"),
             fmt::format("the namespace {} does not exist; create it, or add it to the files",
                         manifest.ns())}};
  }
  const bool secret = manifest.kind() == "Secret";
  std::vector<Cause> causes;
  addStatedCauses(body_, causes);
  addSchemaCauses(message_, causes);

  std::vector<Fault> faults;
  for (const auto& [field, text, mayQuoteValue] : causes) {
    const std::string shown = secret && mayQuoteValue ? fmt::format("not valid ({})", kWithheld)
                                                      : shorten(text, kMostMessageBytes);
    faults.push_back({manifest.lineOfField(field),
                      fmt::format("{}: {}", field.substr(field.starts_with('.') ? 1 : 0), shown)});
  }
  if (!faults.empty()) return faults;
  if (!secret || status_ == 0) return {{manifest.line, shorten(message_, kMostMessageBytes)}};
  if (status_ == 403 && mentions("resource \"secrets\"")) {
    return {{manifest.line, "forbidden; this needs the rights to create and patch secrets there"}};
  }
  return {{manifest.line, fmt::format("refused with HTTP status {} ({}); kubectl apply "
                                      "--server-side --dry-run=server shows them",
                                      status_, kWithheld)}};
}

}  // namespace ccmigrate::apply
