#include "controller/api/meta.h"

#include <algorithm>

#include "controller/base/error.h"
#include "controller/base/json.h"

namespace ccmigrate::api {
namespace {

using Operator = LabelSelector::Operator;

Truth decodeTruth(std::string_view text) {
  if (text == "True") return Truth::True;
  return text == "False" ? Truth::False : Truth::Unknown;
}

Operator decodeOperator(std::string_view text) {
  if (text == "In") return Operator::In;
  if (text == "NotIn") return Operator::NotIn;
  if (text == "Exists") return Operator::Exists;
  if (text == "DoesNotExist") return Operator::DoesNotExist;
  throw Error("a label selector has the unknown operator \"{}\"", text);
}

}  // namespace

const Condition* findCondition(const Conditions& conditions, std::string_view type) {
  const auto found = std::ranges::find(conditions, type, &Condition::type);
  return found == conditions.end() ? nullptr : &*found;
}

Truth statusOf(const Conditions& conditions, std::string_view type) {
  const Condition* condition = findCondition(conditions, type);
  return condition == nullptr ? Truth::Unknown : condition->status;
}

std::string_view nameOf(Truth truth) {
  if (truth == Truth::Unknown) return "Unknown";
  return truth == Truth::True ? "True" : "False";
}

bool LabelSelector::matches(const StringMap& labels) const {
  return std::ranges::all_of(requirements, [&](const Requirement& requirement) {
    const auto label = labels.find(requirement.key);
    const bool exists = label != labels.end();
    if (requirement.op == Operator::Exists) return exists;
    if (requirement.op == Operator::DoesNotExist) return !exists;
    const bool listed = exists && contains(requirement.values, label->second);
    return listed == (requirement.op == Operator::In);
  });
}

std::optional<CountOrPercent> CountOrPercent::parse(std::string_view text) {
  const bool percent = text.ends_with('%');
  const auto value = parseInteger(text.substr(0, text.size() - (percent ? 1 : 0)));
  if (!value || *value < 0 || (percent && *value > 100)) return std::nullopt;
  return CountOrPercent{*value, percent};
}

size_t CountOrPercent::of(size_t total) const {
  const auto amount = static_cast<size_t>(value);
  return std::max<size_t>(1, percent ? total * amount / 100 : amount);
}

std::string CountOrPercent::text() const { return std::to_string(value) + (percent ? "%" : ""); }

Meta decodeMeta(JsonView object) {
  const JsonView meta = object["metadata"];
  return {.name = meta["name"].string(),
          .ns = meta["namespace"].string(),
          .uid = meta["uid"].string(),
          .resourceVersion = meta["resourceVersion"].string(),
          .created = decodeTime(meta["creationTimestamp"]),
          .generation = meta["generation"].integer().value_or(0),
          .deleting = meta["deletionTimestamp"].exists()};
}

StringMap decodeAnnotations(JsonView object, std::string_view prefix) {
  StringMap annotations;
  for (const auto& [key, value] : object["metadata"]["annotations"].members()) {
    if (key.starts_with(prefix)) annotations.emplace(key, value.text());
  }
  return annotations;
}

Strings fieldOfEach(JsonView list, std::string_view field) {
  Strings values;
  for (const JsonView item : list.items()) values.push_back(item[field].string());
  return values;
}

Conditions decodeConditions(JsonView list) {
  Conditions conditions;
  for (const JsonView item : list.items()) {
    conditions.push_back({.type = item["type"].string(),
                          .status = decodeTruth(item["status"].text()),
                          .reason = item["reason"].string(),
                          .message = item["message"].string(),
                          .since = decodeTime(item["lastTransitionTime"])});
  }
  return conditions;
}

LabelSelector decodeSelector(JsonView selector) {
  LabelSelector result;
  for (const auto& [key, value] : selector["matchLabels"].members()) {
    result.requirements.push_back({std::string(key), Operator::In, {value.string()}});
  }
  for (const JsonView item : selector["matchExpressions"].items()) {
    result.requirements.push_back(
        {item["key"].string(), decodeOperator(item["operator"].text()), item["values"].strings()});
  }
  return result;
}

std::optional<CountOrPercent> decodeCountOrPercent(JsonView value) {
  return CountOrPercent::parse(value.isString() ? value.string() : value.dump());
}

WallTime decodeTime(JsonView value) {
  if (!value.exists() || (value.isString() && value.text().empty())) return {};
  if (const auto time = parseTime(trim(value.text()))) return *time;
  throw Error("{} is not a time in the form 2026-01-02T03:04:05Z", shorten(value.dump(), 60));
}

}  // namespace ccmigrate::api
