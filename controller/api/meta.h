#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "controller/base/text.h"
#include "controller/base/time.h"

// Slim Kubernetes objects: only the fields that ccmigrate uses. Each header declares decode() for
// its structs; a .cpp file defines it, so that code which reads the structs sees no JSON.
namespace ccmigrate {
class JsonView;
}

namespace ccmigrate::api {

// Of the labels and annotations that ccmigrate defines.
inline constexpr std::string_view kOwnPrefix = "ccmigrate.io/";

struct Meta {
  std::string name;
  std::string ns;
  std::string uid;
  std::string resourceVersion;
  WallTime created;
  int64_t generation = 0;
  bool deleting = false;

  // "namespace/name", or the name of a cluster-scoped object.
  [[nodiscard]] std::string key() const { return ns.empty() ? name : ns + "/" + name; }
  bool operator==(const Meta&) const = default;
};

enum class Truth { Unknown, False, True };

struct Condition {
  std::string type;
  Truth status = Truth::Unknown;
  std::string reason;
  std::string message;
  WallTime since;

  bool operator==(const Condition&) const = default;
};
using Conditions = std::vector<Condition>;

const Condition* findCondition(const Conditions& conditions, std::string_view type);
// Unknown when the condition is missing.
Truth statusOf(const Conditions& conditions, std::string_view type);
std::string_view nameOf(Truth truth);

struct LabelSelector {
  enum class Operator { In, NotIn, Exists, DoesNotExist };
  struct Requirement {
    std::string key;
    Operator op = Operator::In;
    Strings values;

    bool operator==(const Requirement&) const = default;
  };
  std::vector<Requirement> requirements;

  // A selector without requirements matches everything.
  [[nodiscard]] bool matches(const StringMap& labels) const;
  bool operator==(const LabelSelector&) const = default;
};

// A count, or a percentage of some total.
struct CountOrPercent {
  int64_t value = 1;
  bool percent = false;

  // "3" or "25%".
  static std::optional<CountOrPercent> parse(std::string_view text);
  // Rounded down, and at least 1.
  [[nodiscard]] size_t of(size_t total) const;
  [[nodiscard]] std::string text() const;
  bool operator==(const CountOrPercent&) const = default;
};

// From the whole object.
Meta decodeMeta(JsonView object);
// From the whole object: those whose keys start with `prefix`.
StringMap decodeAnnotations(JsonView object, std::string_view prefix);
// One string field of each object in a list.
Strings fieldOfEach(JsonView list, std::string_view field);
Conditions decodeConditions(JsonView list);
LabelSelector decodeSelector(JsonView selector);
std::optional<CountOrPercent> decodeCountOrPercent(JsonView value);
// The epoch when it is missing. Throws Error when it is not RFC 3339.
WallTime decodeTime(JsonView value);

}  // namespace ccmigrate::api
