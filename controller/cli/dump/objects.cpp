#include "controller/cli/dump/objects.h"

#include "controller/api/selector.h"
#include "controller/base/error.h"
#include "controller/base/spelling.h"

namespace ccmigrate::cli::dump {
namespace {

constexpr size_t kNowhere = std::string::npos;

// `kubectl cluster-info dump` prints each pod's log between its lists.
std::string withoutLogs(std::string text) {
  constexpr std::string_view kStart = "\n==== START logs for ";
  if (text.find(kStart) == kNowhere) return text;
  std::string kept;
  for (size_t at = 0; at != kNowhere;) {
    const size_t start = text.find(kStart, at);
    kept.append(text, at, start - at);
    at = text.find('\n', text.find("==== END logs for ", start));
  }
  return kept;
}

std::string_view groupOf(JsonView object) {
  const std::string_view apiVersion = object["apiVersion"].text();
  return apiVersion.find('/') == kNowhere ? "" : apiVersion.substr(0, apiVersion.find('/'));
}

Batch& batchFor(std::string_view group, std::string_view kind, std::vector<Batch>& batches) {
  if (batches.empty() || batches.back().group != group || batches.back().kind != kind) {
    batches.push_back({std::string(group), std::string(kind)});
  }
  return batches.back();
}

// False when the value is neither an object nor a list of them.
bool collect(JsonView value, std::vector<Batch>& batches) {
  const std::string_view kind = value["kind"].text();
  const bool typedList = kind.ends_with("List") && kind != "List";
  const bool isList = !kind.empty() && !value["metadata"]["name"].exists() &&
                      (kind.ends_with("List") || value["items"].isArray());
  if (!isList && !value.isArray()) {
    if (std::ranges::none_of(kind, [](unsigned char c) { return std::isalpha(c); })) return false;
    batchFor(groupOf(value), kind, batches).objects.push_back(value);
    return true;
  }
  const JsonView items = isList ? value["items"] : value;
  if (items.exists() && !items.isArray()) return false;
  if (!typedList) {
    return std::ranges::all_of(items.items(),
                               [&](JsonView item) { return collect(item, batches); });
  }
  // A NodeList tells what it holds even when it is empty, and its items need not.
  auto& objects = batchFor(groupOf(value), kind.substr(0, kind.size() - 4), batches).objects;
  for (const JsonView item : items.items()) objects.push_back(item);
  return true;
}

bool isSlipOf(std::string_view written, std::string_view word) {
  std::string letters = lowerCase(written.substr(0, 2 * word.size() + 8));
  std::erase_if(letters, [](unsigned char c) { return c <= ' ' || c > '~'; });
  return editDistance(letters, lowerCase(word)) <= 1;
}

struct FieldTerm {
  std::vector<std::string_view> path;
  std::string_view value;
  bool equal = true;

  [[nodiscard]] bool matches(JsonView object) const {
    for (const std::string_view key : path) object = object[key];
    return (object.text() == value) == equal;
  }
};

std::vector<FieldTerm> fieldTerms(std::string_view selector) {
  std::vector<FieldTerm> terms;
  for (const std::string_view term : split(selector, ',')) {
    const size_t op = term.find_first_of("!=");
    terms.push_back(
        {split(term.substr(0, op), '.'), term.substr(term.rfind('=') + 1), term[op] == '='});
  }
  return terms;
}

}  // namespace

bool Batch::isMisspelt(const api::Resource& resource) const {
  if (isOf(resource) || !isSlipOf(kind, resource.kind)) return false;
  // Other groups have kinds of the same names, but an apiVersion that is cut or missing has none.
  return isSlipOf(group, resource.group) || (group.empty() && kind == resource.kind);
}

Objects parseObjects(std::string text, std::string_view source) {
  Objects parsed{.documents = parseDocuments(withoutLogs(std::move(text)), source)};
  if (parsed.documents.empty()) throw Error("{}: it is empty", source);
  for (const Document& document : parsed.documents) {
    if (!collect(document.root, parsed.batches)) {
      throw Error("{}:{}: this is no Kubernetes object, or it is cut short: a kind is missing",
                  source, document.line);
    }
    if (document.root["kind"].text() == "ReplicationControllerList") parsed.fromClusterInfo = true;
  }
  return parsed;
}

std::vector<JsonView> select(const Batch& batch, const api::Selection& selection) {
  const std::vector<FieldTerm> fields = fieldTerms(selection.fieldSelector);
  const bool byLabel = !selection.labelSelector.empty();
  const auto labels = byLabel ? api::parseSelector(selection.labelSelector) : api::LabelSelector();
  std::vector<JsonView> chosen;
  for (const JsonView object : batch.objects) {
    const JsonView meta = object["metadata"];
    // One without a name may be the one that is wanted, and the table names it as damaged.
    const std::string_view name = meta["name"].text();
    if ((selection.ns.empty() || meta["namespace"].text() == selection.ns) &&
        (selection.name.empty() || name.empty() || name == selection.name) &&
        (!byLabel || labels.matches(meta["labels"].stringMap())) &&
        std::ranges::all_of(fields, [&](const FieldTerm& term) { return term.matches(object); })) {
      chosen.push_back(object);
    }
  }
  return chosen;
}

bool reaches(const api::Selection& selection, std::string_view ns) {
  if (!selection.ns.empty()) return selection.ns == ns;
  return !contains(split(selection.fieldSelector, ','), fmt::format("metadata.namespace!={}", ns));
}

}  // namespace ccmigrate::cli::dump
